//! Drops the covered triangles where opaque primitives lie on each other, as the joined copies in a scene may.
//!
//! A viewer shows only one of two such triangles. But every border of one primitive would be a seam in the others, and
//! so few edges could collapse.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashSet;
use gltfpack_document::{Geometry, Stream};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::analysis::placing_streams;
use crate::passes::mesh::order_vertices;
use crate::support::position_key;

/// Triangles are dropped if this ratio of them are covered. Fewer hardly hinder the simplifier.
const MIN_COVERED_RATIO: f64 = 0.25;
/// The first bits of its hash put each triangle into one of this many shards. One of them gives an estimate of the ratio.
const SHARDS: u64 = 16;

/// Drops each triangle that has the corners and the winding of one in a later primitive, which is drawn over it.
///
/// A primitive that is covered entirely stays, since an application may swap it for the one above it.
pub(super) fn drop_covered(geometries: &mut [Geometry]) {
    let is_rigid = |geometry: &Geometry| placing_streams(geometry).count() == 1;
    if geometries.len() < 2 || !geometries.iter().all(is_rigid) {
        return;
    }
    let hashes: Vec<Vec<u64>> = geometries.par_iter().map(triangle_hashes).collect();
    let are_covered =
        Vec::from_iter(hashes.iter().map(|own| Vec::from_iter(own.iter().map(|_| AtomicBool::new(false)))));
    let mark_covered = |shard: u64| {
        let mut seen = HashSet::default();
        let mut count = 0usize;
        let triangles = hashes.iter().zip(&are_covered).rev().flat_map(|(hashes, flags)| hashes.iter().zip(flags));
        triangles.filter(|(hash, _)| *hash >> (u64::BITS - SHARDS.ilog2()) == shard).for_each(|(&hash, is_covered)| {
            is_covered.store(!seen.insert(hash), Relaxed);
            count += 1;
        });
        (count - seen.len()) as f64 / count.max(1) as f64
    };
    if mark_covered(0) < MIN_COVERED_RATIO {
        return;
    }
    (1..SHARDS).into_par_iter().for_each(|shard| _ = mark_covered(shard));
    geometries.par_iter_mut().zip(are_covered).for_each(|(geometry, are_covered)| {
        let triangles = geometry.index_list().as_chunks::<3>().0.iter().zip(are_covered);
        let visible = Vec::from_iter(
            triangles.filter_map(|(&triangle, is_covered)| (!is_covered.into_inner()).then_some(triangle)),
        );
        if let Some(list) = geometry.indices.as_mut().filter(|_| !visible.is_empty()) {
            list.set(Stream::from_indices(visible.into_flattened()));
            order_vertices(geometry);
        }
    });
}

/// Returns a hash of the positions of each triangle's corners. It depends on the winding, but not on the first corner.
fn triangle_hashes(geometry: &Geometry) -> Vec<u64> {
    let positions = geometry.positions().map(Stream::vectors).unwrap_or_default();
    let hashes = Vec::from_iter(positions.iter().map(|&it| xxh3_64(bytemuck::bytes_of(&position_key(it)))));
    let hash = |&[a, b, c]: &[u32; 3]| {
        let [a, b, c] = [hashes[a as usize], hashes[b as usize], hashes[c as usize]];
        let edge = |from: u64, to: u64| from.wrapping_mul(to.rotate_left(32));
        edge(a, b).wrapping_add(edge(b, c)).wrapping_add(edge(c, a))
    };
    geometry.index_list().as_chunks().0.iter().map(hash).collect()
}
