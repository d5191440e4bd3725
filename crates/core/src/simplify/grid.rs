//! Finds the finest clustering grid that leaves few enough triangles.

use glam::Vec3A;

use super::Obstacle;
use super::surface::SIDE;
use crate::bounding_cube::cell_at;
use crate::chunks::{self, CHUNK};
use crate::mesh::{self, Triangle};
use crate::parallel::*;

/// These are the smallest and largest numbers of cells along the side of the mesh.
const COARSEST: f32 = 0.5;
const FINEST: f32 = (1 << 20) as f32;
/// The search ends when it reaches this ratio of the target.
const NEAR_ENOUGH: f32 = 0.94;
/// The search also ends when the two grids that bracket the target are within this factor.
const SAME_GRID: f32 = 1.005;

pub(super) struct Grid<'a> {
    pub(super) triangles: &'a [Triangle],
    pub(super) points: &'a [Vec3A],
    /// These are the locked vertices, each with the index of its position, which gets a cell of its own.
    pub(super) locked: Vec<[u32; 2]>,
}

impl Grid<'_> {
    /// Returns a key for the cell of each vertex, and the obstacle to report if no grid meets the target.
    ///
    /// The triangle count of a surface grows with the square of the cells along a side, which guides the first guesses.
    /// Bisection takes over wherever those do not converge.
    pub(super) fn search(&self, target: usize, limit: f32) -> (Vec<u64>, Obstacle) {
        let min_density = (3f32.sqrt() / limit).clamp(COARSEST, FINEST);
        let obstacle = if min_density > COARSEST { Obstacle::Limit } else { Obstacle::Locks };
        let mut coarse = min_density;
        let mut fine = FINEST;
        let mut best = None;
        let target_count = target as f32 * (1.0 + NEAR_ENOUGH) / 2.0;
        let mut last = None;
        let mut guess = if self.triangles.len() <= target { FINEST } else { (target_count / 4.0).sqrt() };
        for step in 0.. {
            let density = if step < 6 && guess > coarse && guess <= fine { guess } else { (coarse * fine).sqrt() };
            let keys = self.keys(density);
            let count = self.survivors(&keys);
            if count > target {
                fine = density;
            } else {
                coarse = density;
                best = Some((keys, count));
            }
            if (count <= target && count as f32 >= target as f32 * NEAR_ENOUGH) || fine <= coarse * SAME_GRID {
                break;
            }
            let root = (count as f32).sqrt();
            let (from, from_root) = last.replace((density, root)).unwrap_or((0.0, 0.0));
            guess = density + (target_count.sqrt() - root) * (density - from) / (root - from_root);
        }
        let (keys, count) = best.unwrap_or_else(|| {
            let keys = self.keys(coarse);
            let count = self.survivors(&keys);
            (keys, count)
        });
        if count == 0 { (self.keys(fine), Obstacle::Shape) } else { (keys, obstacle) }
    }

    fn keys(&self, density: f32) -> Vec<u64> {
        let mut keys = chunks::map_chunks(self.points, |points, keys| {
            for (key, point) in keys.iter_mut().zip(points) {
                let [x, y, z] = cell_at(point * (density / SIDE)).to_array().map(u64::from);
                *key = x | y << 21 | z << 42;
            }
        });
        self.locked.iter().for_each(|&[vertex, point]| keys[vertex as usize] = 1 << 63 | u64::from(point));
        keys
    }

    fn survivors(&self, keys: &[u64]) -> usize {
        self.triangles
            .par_chunks(CHUNK)
            .map(|chunk| chunk.iter().filter(|triangle| survives(keys, triangle)).count())
            .sum()
    }
}

#[inline]
pub(super) fn survives(keys: &[u64], triangle: &Triangle) -> bool {
    mesh::all_distinct(triangle.map(|vertex| keys[vertex as usize]))
}
