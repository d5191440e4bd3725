//! Bringing primitives into the one form that other passes work on.

use foldhash::HashMap;
use gltfpack_document::{Document, Geometry, Mode, Pin, Stream};
use rayon::prelude::*;

use crate::Report;
use crate::analysis::{corners_per_element, unroll};
use crate::support::for_each_geometry;

/// Below this share of a vertex buffer, a primitive's cost must follow its own indices and not the buffer.
const SPARSE_USE: usize = 16;

/// Makes every primitive a list of triangles or lines with indices, or of points without, and drops the vertices
/// that it does not draw.
pub(crate) fn make_lists(document: &mut Document, report: &mut Report) {
    let outcomes = for_each_geometry(
        document,
        |_, _, _, primitive| {
            (!primitive.meta.pinned(Pin::ORDER) && primitive.geometry.positions().is_some()).then_some(())
        },
        |geometry, ()| {
            let had_tail = unroll(geometry);
            trim(geometry);
            let had_holes = drop_elements_at_infinity(geometry);
            if let Some(order) = geometry.indices.take_if(|_| geometry.mode == Mode::Points)
                && !order.indices().iter().copied().eq(0..geometry.vertex_count() as u32)
            {
                geometry.streams_mut().for_each(|(_, stream)| stream.select(order.indices()));
            }
            (had_tail, had_holes)
        },
    );
    for (place, (had_tail, had_holes)) in outcomes {
        if had_tail {
            report
                .warnings
                .add("incomplete-element", format_args!("{place}: its last line or triangle was incomplete; dropped"));
        }
        if had_holes {
            report.warnings.add(
                "position-not-finite",
                format_args!("{place}: elements at NaN or infinite positions were dropped"),
            );
        }
    }
}

/// Drops the vertices that no index names.
fn trim(geometry: &mut Geometry) {
    let vertex_count = geometry.vertex_count();
    let Some(stream) = &mut geometry.indices else { return };
    let mut used = Vec::new();
    if stream.count() * SPARSE_USE < vertex_count {
        let mut numbers = HashMap::default();
        let mut number = |vertex: u32| {
            *numbers.entry(vertex).or_insert_with(|| {
                used.push(vertex);
                used.len() as u32 - 1
            })
        };
        stream.edit_indices(|indices| indices.iter_mut().for_each(|index| *index = number(*index)));
    } else {
        let marks = used_vertices(stream.indices(), vertex_count);
        if marks.iter().map(|word| word.count_ones() as usize).sum::<usize>() == vertex_count {
            return;
        }
        let is_used = (0..vertex_count).map(|vertex| marks[vertex / 64] >> (vertex % 64) & 1 == 1);
        let mut numbers = Vec::with_capacity(vertex_count);
        for (vertex, is_used) in (0..).zip(is_used) {
            numbers.push(used.len() as u32);
            used.extend(is_used.then_some::<u32>(vertex));
        }
        stream.edit_indices(|indices| indices.iter_mut().for_each(|index| *index = numbers[*index as usize]));
    }
    geometry.streams_mut().for_each(|(_, stream)| stream.select(&used));
}

/// A bit for each vertex, so that each core's copy stays in its cache.
fn used_vertices(indices: &[u32], vertex_count: usize) -> Vec<u64> {
    let mark = |share: &[u32]| {
        let mut marks = vec![0u64; vertex_count.div_ceil(64)];
        share.iter().for_each(|&vertex| marks[vertex as usize / 64] |= 1 << (vertex % 64));
        marks
    };
    let unite = |a: Vec<u64>, b: Vec<u64>| a.into_iter().zip(b).map(|(a, b)| a | b).collect();
    let shares = indices.par_chunks((vertex_count / 2).max(1 << 18));
    shares.map(mark).reduce_with(unite).unwrap_or_default()
}

pub(crate) fn has_non_finite(stream: &Stream) -> bool {
    // No early exit inside a run, so that the loop is vectorized.
    let in_run = |run: &[f32]| run.iter().fold(false, |found, value| found | !value.is_finite());
    stream.format().is_float() && stream.values().par_chunks(1 << 18).any(in_run)
}

/// A GPU draws nothing for them either. Returns whether there were any.
fn drop_elements_at_infinity(geometry: &mut Geometry) -> bool {
    let Some(positions) = geometry.positions().filter(|positions| has_non_finite(positions)) else { return false };
    let is_sound: Vec<bool> =
        positions.vectors::<3>().iter().map(|point| point.iter().all(|value| value.is_finite())).collect();
    let corners = corners_per_element(geometry.mode);
    if let Some(stream) = &mut geometry.indices {
        let elements = stream.indices().chunks_exact(corners);
        let sound = elements.filter(|element| element.iter().all(|&vertex| is_sound[vertex as usize]));
        stream.set(Stream::from_indices(sound.flatten().copied().collect()));
    }
    trim(geometry);
    true
}
