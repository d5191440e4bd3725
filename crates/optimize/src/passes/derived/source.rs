//! The data of our own extensions, which is derived from the geometry: meshlets, cluster LOD, extra indices and opacity
//! maps. A pass could make it wrong, so what the source has is built again with the source's settings.

use gltfpack_document::{Document, Geometry};

use super::opacity_settings;
use crate::{ExtraIndices, MeshletOptions, Options};

/// Returns `options` with a request for whatever the source has that can neither stay nor be dropped.
pub(crate) fn inherit_settings(document: &Document, options: &Options) -> Options {
    let mut options = options.clone();
    if options.drop_derived {
        return options;
    }
    let geometries = || document.primitives().map(|primitive| &primitive.geometry);

    let clusters = Vec::from_iter(geometries().filter_map(|geometry| geometry.clusters.as_deref()));
    if let Some(source) = MeshletOptions::of_source(&clusters).filter(|_| !options.drop_meshlets) {
        match &mut options.meshlets {
            Some(wanted) => wanted.cluster_lod |= source.cluster_lod,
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
    options
}

/// Removes the source's derived data, but for what no pass can make wrong and none will build again.
pub(crate) fn drop_outdated(document: &mut Document, options: &Options) {
    let may_stay = options.keep.data && !options.drop_derived;
    for primitive in document.primitives_mut() {
        let Geometry { clusters, extra_indices, opacity_maps, .. } = &mut primitive.geometry;
        clusters.take_if(|_| !may_stay || options.drop_meshlets || options.meshlets.is_some());
        extra_indices.take_if(|_| !may_stay || options.extra_indices != ExtraIndices::default());
        opacity_maps.take_if(|_| !may_stay || options.opacity_maps.is_some());
    }
}
