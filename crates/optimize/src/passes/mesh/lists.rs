//! Converts primitives to the list topologies that the other passes work on.

use foldhash::HashMap;
use gltfpack_document::{Document, Geometry, Mode, Pin, Stream};
use rayon::prelude::*;

use crate::Report;
use crate::analysis::{corners_per_element, unroll};
use crate::support::for_each_geometry;

/// A primitive with this many times more vertices than indices is compacted through a hash map, so that the cost
/// depends on its indices and not on the size of a shared vertex buffer.
const SPARSE_USE_FACTOR: usize = 16;

/// Converts every primitive to an indexed triangle or line list, or to an unindexed point list, and drops the vertices
/// that it does not draw.
pub(crate) fn make_lists(document: &mut Document, report: &mut Report) {
    let outcomes = for_each_geometry(
        document,
        |_, _, _, primitive| {
            (!primitive.meta.pinned(Pin::ORDER) && primitive.geometry.positions().is_some()).then_some(())
        },
        |geometry, ()| {
            let had_incomplete = unroll(geometry);
            drop_unused_vertices(geometry);
            let had_non_finite = drop_non_finite_elements(geometry);
            if let Some(order) = geometry.indices.take_if(|_| geometry.mode == Mode::Points)
                && !order.indices().iter().copied().eq(0..geometry.vertex_count() as u32)
            {
                geometry.streams_mut().for_each(|(_, stream)| stream.select(order.indices()));
            }
            (had_incomplete, had_non_finite)
        },
    );
    for (owner, (had_incomplete, had_non_finite)) in outcomes {
        if had_incomplete {
            report
                .warnings
                .add("incomplete-element", format_args!("{owner}: its last line or triangle was incomplete; dropped"));
        }
        if had_non_finite {
            report.warnings.add(
                "position-not-finite",
                format_args!("{owner}: elements at NaN or infinite positions were dropped"),
            );
        }
    }
}

/// Drops the vertices that no index refers to.
fn drop_unused_vertices(geometry: &mut Geometry) {
    let vertex_count = geometry.vertex_count();
    let Some(stream) = &mut geometry.indices else { return };
    let mut used = Vec::new();
    if stream.count() * SPARSE_USE_FACTOR < vertex_count {
        let mut remap = HashMap::default();
        let mut new_index = |vertex: u32| {
            *remap.entry(vertex).or_insert_with(|| {
                used.push(vertex);
                used.len() as u32 - 1
            })
        };
        stream.edit_indices(|indices| indices.iter_mut().for_each(|index| *index = new_index(*index)));
    } else {
        let marks = used_vertices(stream.indices(), vertex_count);
        if marks.iter().map(|word| word.count_ones() as usize).sum::<usize>() == vertex_count {
            return;
        }
        let is_used = (0..vertex_count).map(|vertex| marks[vertex / 64] >> (vertex % 64) & 1 == 1);
        let mut remap = Vec::with_capacity(vertex_count);
        for (vertex, is_used) in (0..).zip(is_used) {
            remap.push(used.len() as u32);
            used.extend(is_used.then_some::<u32>(vertex));
        }
        stream.edit_indices(|indices| indices.iter_mut().for_each(|index| *index = remap[*index as usize]));
    }
    geometry.streams_mut().for_each(|(_, stream)| stream.select(&used));
}

/// Returns a bit set of the used vertices. One bit per vertex keeps each thread's copy in its cache.
fn used_vertices(indices: &[u32], vertex_count: usize) -> Vec<u64> {
    let mark = |chunk: &[u32]| {
        let mut marks = vec![0u64; vertex_count.div_ceil(64)];
        chunk.iter().for_each(|&vertex| marks[vertex as usize / 64] |= 1 << (vertex % 64));
        marks
    };
    let union = |a: Vec<u64>, b: Vec<u64>| a.into_iter().zip(b).map(|(a, b)| a | b).collect();
    let chunks = indices.par_chunks((vertex_count / 2).max(1 << 18));
    chunks.map(mark).reduce_with(union).unwrap_or_default()
}

/// Returns whether a stream holds a NaN or an infinity.
pub(crate) fn has_non_finite(stream: &Stream) -> bool {
    // There is no early exit within a chunk, so that the loop is vectorized.
    let in_chunk = |chunk: &[f32]| chunk.iter().fold(false, |found, value| found | !value.is_finite());
    stream.format().is_float() && stream.values().par_chunks(1 << 18).any(in_chunk)
}

/// Drops the elements with a NaN or infinite position, which a GPU would not draw. Returns whether there were any.
fn drop_non_finite_elements(geometry: &mut Geometry) -> bool {
    let Some(positions) = geometry.positions().filter(|positions| has_non_finite(positions)) else { return false };
    let is_finite: Vec<bool> =
        positions.vectors::<3>().iter().map(|point| point.iter().all(|value| value.is_finite())).collect();
    let corners = corners_per_element(geometry.mode);
    if let Some(stream) = &mut geometry.indices {
        let elements = stream.indices().chunks_exact(corners);
        let finite = elements.filter(|element| element.iter().all(|&vertex| is_finite[vertex as usize]));
        stream.set(Stream::from_indices(finite.flatten().copied().collect()));
    }
    drop_unused_vertices(geometry);
    true
}
