//! Orders along a space-filling curve.

use rayon::prelude::*;

use crate::Remap;
use crate::mesh::{self, Cube};
use crate::runs::RUN;

/// Bits of each coordinate in a key of 64 bits.
const BITS: u32 = 21;

/// Orders points along a Morton curve, so that neighbours in memory are close in space and a cloud compresses well.
pub fn points_spatially(positions: &[[f32; 3]]) -> Remap {
    let cube = Cube::around(positions.iter().copied());
    Remap::from_order(along_curve(positions.len(), &cube, |point| positions[point]))
}

/// Orders triangles along a Morton curve through their centroids.
///
/// # Panics
/// If `indices` is not a triangle list over `positions`.
pub fn triangles_spatially(indices: &mut [u32], positions: &[[f32; 3]]) {
    let triangles = mesh::triangles_mut(indices);
    let cube = Cube::around(positions.iter().copied());
    let centroid = |triangle: usize| mesh::centroid(triangles[triangle].map(|vertex| positions[vertex as usize]));
    let order = along_curve(triangles.len(), &cube, centroid);
    let sorted: Vec<_> = order.par_iter().with_min_len(RUN).map(|&triangle| triangles[triangle as usize]).collect();
    triangles.copy_from_slice(&sorted);
}

fn along_curve(count: usize, cube: &Cube, point: impl Fn(usize) -> [f32; 3] + Sync) -> Vec<u32> {
    sorted_keys(count, cube, point).iter().map(|&(_, item)| item).collect()
}

/// The key and the number of each item. Keys that start alike are in one cell of a binary tree over the cube.
pub(crate) fn sorted_keys(count: usize, cube: &Cube, point: impl Fn(usize) -> [f32; 3] + Sync) -> Vec<(u64, u32)> {
    mesh::check_count(count);
    let last_cell = (1 << BITS) - 1;
    let entry = |item: usize| {
        let [x, y, z] = cube.locate(point(item), last_cell as f32).map(|value| spread((value as u64).min(last_cell)));
        (x | y << 1 | z << 2, item as u32)
    };
    let mut entries: Vec<(u64, u32)> = (0..count).into_par_iter().with_min_len(RUN).map(entry).collect();
    entries.par_sort_unstable();
    entries
}

/// Moves bit `n` to bit `3 * n`.
fn spread(mut bits: u64) -> u64 {
    bits = (bits | bits << 32) & 0x001f_0000_0000_ffff;
    bits = (bits | bits << 16) & 0x001f_0000_ff00_00ff;
    bits = (bits | bits << 8) & 0x100f_00f0_0f00_f00f;
    bits = (bits | bits << 4) & 0x10c3_0c30_c30c_30c3;
    (bits | bits << 2) & 0x1249_2492_4924_9249
}
