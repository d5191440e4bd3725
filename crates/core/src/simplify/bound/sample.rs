//! A subset of triangles that represents a mesh whose triangles are small compared with the limit.
//!
//! The distance to some triangles of a mesh is never less than the distance to all of them. So a subset can verify the
//! limit, and a poor subset only leaves more to be measured against the whole mesh.

use glam::Vec3A;

use super::bvh::{Bvh, Face, TrianglePositions};
use crate::chunks::CHUNK;
use crate::order;
use crate::parallel::*;

/// The side of a grid cell is this ratio of the tolerance.
const CELL: f32 = 0.4;

/// Builds a BVH over the triangles that are larger than a grid cell, and one of the smaller ones in each cell. Returns
/// `None` if those are more than `max_count`.
pub(super) fn of(
    count: usize,
    corners: &(impl Fn(u32) -> Option<TrianglePositions> + Sync),
    tolerance: f32,
    max_count: usize,
) -> Option<Bvh> {
    let side = tolerance * CELL;
    let process_chunk = |chunk: usize| {
        let mut large = Vec::new();
        let mut small: Vec<(u64, u32)> = Vec::new();
        for triangle in (chunk * CHUNK..count).take(CHUNK).map(|triangle| triangle as u32) {
            let Some(positions @ [a, b, c]) = corners(triangle) else { continue };
            let cell = cell(a / side);
            if (a.max(b).max(c) - a.min(b).min(c)).max_element() > side {
                large.push(triangle);
            } else if small.last().is_none_or(|&(last, _)| last != cell) && Face::of(&positions).is_some() {
                small.push((cell, triangle));
            }
        }
        (large, one_per_cell(small))
    };
    let chunks: Vec<_> = (0..count.div_ceil(CHUNK)).into_par_iter().map(process_chunk).collect();
    let small = one_per_cell(chunks.iter().flat_map(|(_, small)| small).copied().collect());
    let mut chosen = Vec::from_iter(small.into_iter().map(|(_, triangle)| triangle));
    chosen.extend(chunks.into_iter().flat_map(|(large, _)| large));
    if chosen.len() > max_count {
        return None;
    }
    let centre = |&triangle: &u32| corners(triangle).iter().flatten().sum::<Vec3A>().to_array();
    let curve = order::points_spatially(&chosen.par_iter().map(centre).collect::<Vec<_>>());
    let in_order = curve.sources().iter().map(|&slot| chosen[slot as usize]);
    Some(Bvh::new(in_order.filter_map(|triangle| Some((triangle, corners(triangle)?))).collect()))
}

/// Returns a key for the unit cell around a point. Cells that are two million apart may share a key.
#[inline]
fn cell(point: Vec3A) -> u64 {
    let [x, y, z] = point.as_uvec3().to_array().map(u64::from);
    x << 42 ^ y << 21 ^ z
}

fn one_per_cell(mut triangles: Vec<(u64, u32)>) -> Vec<(u64, u32)> {
    triangles.sort_unstable();
    triangles.dedup_by_key(|&mut (cell, _)| cell);
    triangles.shrink_to_fit();
    triangles
}
