//! Welds vertices, and reorders triangles and vertices for the GPU and for compression.

use std::sync::atomic::{AtomicUsize, Ordering};

use gltfpack_core::{Remap, VertexStream, order, weld};
use gltfpack_document::{Document, Geometry, Mode, Pin, Primitive, Stream};
use rayon::prelude::*;

use super::smallest_order::{self, Alternatives};
use crate::analysis;
use crate::support::for_each_geometry;
use crate::{Level, Options};

const MIN_FIFO_SIZE: usize = 3;

/// Welds each primitive, drops its degenerate and duplicate triangles, and reorders the rest. `progress` receives the
/// completed ratio, from 0 to 1.
pub(crate) fn optimize(document: &mut Document, options: &Options, progress: &(dyn Fn(f32) + Sync)) {
    let total: usize = document.primitives().map(|primitive| primitive.geometry.element_count()).sum();
    let done = AtomicUsize::new(0);
    let plan = |document: &Document, _, _, primitive: &Primitive| {
        let may_reorder = !primitive.meta.pinned(Pin::ORDER) && primitive.geometry.positions().is_some();
        (may_reorder && (primitive.geometry.element_count() > 0 || !primitive.geometry.levels.is_empty()))
            .then(|| primitive.is_blended(&document.materials))
    };
    let compares_orders =
        options.tries_encodings(total) && options.mesh.fifo_size.is_none() && options.mesh.overdraw_threshold.is_none();
    let alternatives = for_each_geometry(document, plan, |geometry, &blended| {
        let elements = geometry.element_count();
        let mut source = None;
        match geometry.mode {
            Mode::Points if blended => {}
            Mode::Points => sort_points(geometry),
            mode => {
                weld_equal_vertices(geometry);
                edit_triangles(geometry, |geometry, indices| drop_invisible_triangles(geometry, indices, blended));
                if !blended {
                    let has_one_list = mode == Mode::Triangles && geometry.levels.is_empty();
                    source = (compares_orders && has_one_list).then(|| geometry.clone());
                    edit_triangles(geometry, |geometry, indices| order_triangles(geometry, indices, options));
                }
                order_vertices(geometry);
            }
        }
        let alternatives = source.map(|source| Alternatives::new(&source, geometry, options.effort));
        progress((done.fetch_add(elements, Ordering::Relaxed) + elements) as f32 / total as f32);
        alternatives
    });
    smallest_order::choose(document, alternatives);
}

/// Allows the writer to rotate the indices within each triangle, so that it can use the triangle codec even on
/// primitives that are otherwise unchanged.
pub(crate) fn allow_triangle_rotation(document: &mut Document) {
    for Primitive { geometry, meta, .. } in document.primitives_mut() {
        geometry.can_rotate_triangles = !meta.pinned(Pin::ORDER) && geometry.opacity_maps.is_none();
    }
}

fn sort_points(geometry: &mut Geometry) {
    if let Some(remap) = geometry.positions().map(|positions| order::points_spatially(&positions.vectors())) {
        remap_vertices(geometry, &remap);
        geometry.levels.iter_mut().for_each(|level| level.edit_indices(|points| points.sort_unstable()));
        order_vertices(geometry);
    }
}

/// Merges the vertices that have the same bits in every stream.
pub(crate) fn weld_equal_vertices(geometry: &mut Geometry) {
    let welded = weld::exact(&Vec::from_iter(geometry.streams().map(|(_, stream)| stream.view())));
    if !welded.is_identity() {
        remap_vertices(geometry, &welded);
    }
}

/// Edits the triangle list of each level of detail.
fn edit_triangles(geometry: &mut Geometry, edit: impl Fn(&Geometry, &mut Vec<u32>)) {
    let mut finest = geometry.indices.take();
    let mut levels = std::mem::take(&mut geometry.levels);
    for list in finest.iter_mut().chain(&mut levels).filter(|list| geometry.mode == Mode::Triangles && list.count() > 0)
    {
        list.edit_indices(|indices| edit(geometry, indices));
    }
    geometry.indices = finest;
    geometry.levels = levels;
}

/// Orders vertices by first use, starting from the coarsest level of detail, and drops the unused ones.
pub(crate) fn order_vertices(geometry: &mut Geometry) {
    let count = geometry.vertex_count();
    let remap = match &mut geometry.indices {
        None if geometry.levels.is_empty() => return,
        Some(list) if geometry.levels.is_empty() => {
            let remap = list.edit_indices(|indices| order::for_vertex_fetch(indices, count));
            return remap_streams(geometry, &remap);
        }
        finest => {
            let mut uses: Vec<u32> =
                geometry.levels.iter().rev().chain(&*finest).flat_map(Stream::indices).copied().collect();
            uses.extend((0..count as u32).filter(|_| finest.is_none()));
            order::for_vertex_fetch(&mut uses, count)
        }
    };
    remap_vertices(geometry, &remap);
}

fn drop_invisible_triangles(geometry: &Geometry, indices: &mut Vec<u32>, blended: bool) {
    let first: Vec<u32> = indices[..3].to_vec();
    let keys: Vec<VertexStream> = analysis::placing_streams(geometry).map(Stream::view).collect();
    weld::remove_degenerate_triangles(indices, &keys);
    // A duplicate of a blended triangle is visible, since it adds opacity.
    if !blended {
        weld::remove_duplicate_triangles(indices, geometry.vertex_count());
    }
    // A primitive cannot be empty.
    if indices.is_empty() {
        *indices = first;
    }
}

fn order_triangles(geometry: &Geometry, indices: &mut [u32], options: &Options) {
    let Some(positions) = geometry.positions() else { return };
    match (options.mesh.fifo_size, options.compression.level) {
        (Some(size), _) => order::for_fifo(indices, positions.count(), size.max(MIN_FIFO_SIZE)),
        (None, Level::High) => order::for_compression(indices, positions.view()),
        (None, _) => order::for_vertex_cache(indices, positions.count()),
    }
    if let Some(threshold) = options.mesh.overdraw_threshold {
        order::for_overdraw(indices, &positions.vectors(), threshold);
    }
}

fn remap_vertices(geometry: &mut Geometry, remap: &Remap) {
    let lists = geometry.indices.iter_mut().chain(&mut geometry.levels);
    lists.for_each(|list| list.edit_indices(|indices| remap.apply_to_indices(indices)));
    remap_streams(geometry, remap);
}

fn remap_streams(geometry: &mut Geometry, remap: &Remap) {
    let streams: Vec<&mut Stream> = geometry.streams_mut().map(|(_, stream)| stream).collect();
    streams.into_par_iter().for_each(|stream| stream.remap(remap));
}
