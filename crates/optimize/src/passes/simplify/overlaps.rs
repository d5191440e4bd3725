//! Drops the covered triangles where opaque primitives lie on each other, as the joined copies in a scene may.
//!
//! A viewer shows only one of two such triangles. But every border of one primitive would be a seam in the others, and
//! so few edges could collapse.

use std::borrow::Cow;

use foldhash::HashSet;
use gltfpack_core::{VertexStream, weld};
use gltfpack_document::{Geometry, Stream};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::analysis::placing_streams;
use crate::passes::mesh::order_vertices;
use crate::support::position_key;

/// Triangles are dropped if this ratio of them are covered. Fewer hardly hinder the simplifier.
const MIN_COINCIDENT_RATIO: f64 = 0.25;
/// The ratio is estimated from the triangles whose hash starts with this many zero bits.
const SAMPLE_BITS: u32 = 4;

/// Drops each triangle that has the corners and the winding of one in a later primitive, which is drawn over it.
///
/// A primitive that is covered entirely stays, since an application may swap it for the one above it.
pub(super) fn drop_covered(geometries: &mut [Geometry]) {
    let is_rigid = |geometry: &Geometry| placing_streams(geometry).count() == 1;
    if geometries.len() < 2 || !geometries.iter().all(is_rigid) || coincident_ratio(geometries) < MIN_COINCIDENT_RATIO {
        return;
    }
    let (mut positions, mut indices, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
    for geometry in geometries.iter().rev() {
        let start = positions.len() as u32;
        indices.extend(geometry.index_list().iter().map(|index| index + start));
        positions.extend(positions_of(geometry).iter().copied().map(position_key));
        ranges.push(start..positions.len() as u32);
    }
    weld::remove_redundant_triangles(&mut indices, &[VertexStream::new(&positions)]);
    geometries.par_iter_mut().rev().zip(ranges).for_each(|(geometry, range)| {
        let [first, end] = [range.start, range.end].map(|bound| indices.partition_point(|&index| index < bound));
        if let Some(list) = geometry.indices.as_mut().filter(|_| first < end) {
            list.set(Stream::from_indices(indices[first..end].iter().map(|index| index - range.start).collect()));
            order_vertices(geometry);
        }
    });
}

fn positions_of(geometry: &Geometry) -> Cow<'_, [[f32; 3]]> {
    geometry.positions().map(Stream::vectors).unwrap_or_default()
}

/// Estimates the ratio of triangles that have the corners and the winding of an earlier one.
fn coincident_ratio(geometries: &[Geometry]) -> f64 {
    let sample = |geometry: &Geometry| {
        let positions = positions_of(geometry);
        let hashes = Vec::from_iter(positions.iter().map(|&it| xxh3_64(bytemuck::bytes_of(&position_key(it)))));
        let hash = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| hashes[vertex as usize]);
            let edge = |from: u64, to: u64| from.wrapping_mul(to.rotate_left(32));
            edge(a, b).wrapping_add(edge(b, c)).wrapping_add(edge(c, a))
        };
        let triangles = geometry.index_list().as_chunks().0.iter();
        Vec::from_iter(triangles.map(hash).filter(|hash| hash.leading_zeros() >= SAMPLE_BITS))
    };
    let hashes = geometries.par_iter().map(sample).collect::<Vec<_>>().concat();
    1.0 - HashSet::from_iter(&hashes).len() as f64 / hashes.len().max(1) as f64
}
