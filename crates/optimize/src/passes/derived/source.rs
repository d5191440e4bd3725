//! The source's own derived data: meshlets, cluster LOD, extra indices and opacity maps. A pass could invalidate it, so
//! it is rebuilt with the source's settings.

use gltfpack_document::{Document, Error, Geometry, Result};

use super::opacity_settings;
use crate::{ExtraIndices, MeshletOptions, Options};

/// Returns `options` with a request to rebuild the source's derived data, unless that is kept unchanged or dropped.
pub(crate) fn inherit_settings(document: &Document, options: &Options) -> Result<Options> {
    let mut options = options.clone();
    if options.drop_derived {
        return Ok(options);
    }
    let geometries = || document.primitives().map(|primitive| &primitive.geometry);

    let clusters = Vec::from_iter(geometries().filter_map(|geometry| geometry.clusters.as_deref()));
    if let Some(source) = MeshletOptions::of_source(&clusters).filter(|_| !options.drop_meshlets) {
        match &mut options.meshlets {
            Some(requested) => requested.cluster_lod |= source.cluster_lod,
            None => options.meshlets = (!options.keep.data).then_some(source),
        }
    }
    if !options.keep.data || options.extra_indices != ExtraIndices::default() {
        geometries().filter_map(|geometry| geometry.extra_indices.as_deref()).for_each(|lists| {
            options.extra_indices.include(lists);
        });
    }
    if options.opacity_maps.is_none() && (!options.keep.data || options.textures.may_change_images()) {
        options.opacity_maps =
            opacity_settings::of_source(geometries().filter_map(|geometry| geometry.opacity_maps.as_deref()));
    }
    if let Some((data, reason)) = options.draco_obstacle().filter(|_| options.compression.draco) {
        if options.viewers.is_empty() {
            return Err(Error::input(format_args!(
                "--draco cannot keep its {data}: {reason}; --drop-derived drops them"
            )));
        }
        options.compression.draco = false;
    }
    Ok(options)
}

/// Removes the source's derived data, except for data that no pass will invalidate or rebuild.
pub(crate) fn drop_outdated(document: &mut Document, options: &Options) {
    let may_keep = options.keep.data && !options.drop_derived;
    for primitive in document.primitives_mut() {
        let Geometry { clusters, extra_indices, opacity_maps, .. } = &mut primitive.geometry;
        clusters.take_if(|_| !may_keep || options.drop_meshlets || options.meshlets.is_some());
        extra_indices.take_if(|_| !may_keep || options.extra_indices != ExtraIndices::default());
        opacity_maps.take_if(|_| !may_keep || options.opacity_maps.is_some());
    }
}
