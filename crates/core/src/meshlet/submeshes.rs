//! Splits a large mesh into compact submeshes, which are built in parallel and each fit the CPU cache.

use glam::Vec3;

use super::Meshlets;
use crate::chunks::CHUNK;
use crate::groups::Groups;
use crate::mesh::{self, Triangle};
use crate::numbering::Numbering;
use crate::parallel::*;

/// A mesh gets one submesh per this many triangles, rounded up. Each submesh ends in a meshlet that is not full.
pub(super) const SUBMESH_SIZE: usize = 1 << 16;
/// This many triangles per submesh are sampled to place the splits.
const SAMPLES: usize = 256;

/// Some triangles with their own vertex numbering, so that no table has the size of the whole vertex array.
pub(super) struct Submesh {
    pub(super) triangles: Vec<Triangle>,
    /// Coordinates are scaled to at most 1, and non-finite positions are zero, so that no cost overflows or is NaN.
    pub(super) positions: Vec<Vec3>,
    /// This maps each local vertex to the mesh's vertex.
    vertices: Vec<u32>,
}

impl Submesh {
    fn new(mut triangles: Vec<Triangle>, positions: &[[f32; 3]]) -> Self {
        let mut numbering = Numbering::new(triangles.len() * 3, positions.len());
        triangles.as_flattened_mut().iter_mut().for_each(|vertex| *vertex = numbering.add(*vertex));
        let mut positions: Vec<Vec3> =
            numbering.items.iter().map(|&vertex| finite(positions[vertex as usize].into())).collect();
        let extent = positions.iter().fold(Vec3::splat(f32::MIN_POSITIVE), |extent, point| extent.max(point.abs()));
        let scale = extent.max_element().recip();
        positions.iter_mut().for_each(|point| *point *= scale);
        Self { triangles, positions, vertices: numbering.items }
    }

    #[inline]
    pub(super) fn corners(&self, [a, b, c]: Triangle) -> [Vec3; 3] {
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }
}

fn finite(point: Vec3) -> Vec3 {
    if point.is_finite() { point } else { Vec3::ZERO }
}

/// Calls `build` on each submesh of a mesh, and concatenates the meshlets.
pub(super) fn build(indices: &[u32], positions: &[[f32; 3]], build: impl Fn(&Submesh) -> Meshlets + Sync) -> Meshlets {
    let build = |triangles: Vec<Triangle>| {
        if triangles.is_empty() {
            return Meshlets::default();
        }
        let submesh = Submesh::new(triangles, positions);
        let mut meshlets = build(&submesh);
        meshlets.vertices.iter_mut().for_each(|vertex| *vertex = submesh.vertices[*vertex as usize]);
        meshlets
    };
    let triangles = mesh::triangles(indices);
    let count = triangles.len().div_ceil(SUBMESH_SIZE);
    if count <= 1 {
        return build(triangles.to_vec());
    }

    let location = |number: usize| {
        let [a, b, c] = triangles[number].map(|vertex| Vec3::from(positions[vertex as usize]));
        Location { point: finite(a.min(b).min(c)), number: number as u32 }
    };
    let step = triangles.len() / (count * SAMPLES);
    let mut splits = Splits(vec![(0, 0); count]);
    splits.place_splits(&mut (0..count * SAMPLES).map(|sample| location(sample * step)).collect::<Vec<_>>(), 0);
    let sort_chunk = |(number, chunk): (usize, &[Triangle])| {
        let labels: Vec<u32> = (number * CHUNK..).take(chunk.len()).map(|i| splits.submesh_of(location(i))).collect();
        Groups::new(labels.iter().copied().zip(chunk.iter().copied()), count)
    };
    let chunks: Vec<Groups<Triangle>> = triangles.par_chunks(CHUNK).enumerate().map(sort_chunk).collect();
    let gather = |submesh: u32| chunks.iter().map(|chunk| &chunk[submesh]).collect::<Vec<_>>().concat();
    Meshlets::concat((0..count as u32).into_par_iter().with_max_len(1).map(|submesh| build(gather(submesh))).collect())
}

/// The location of a triangle. Its minimum coordinates give a smoother split than its centre would.
#[derive(Clone, Copy)]
struct Location {
    point: Vec3,
    number: u32,
}

impl Location {
    /// Returns a sort key along an axis. The index breaks ties, so that coincident triangles can be split too.
    #[inline]
    fn key(&self, axis: usize) -> u64 {
        u64::from(sortable(self.point[axis])) << 32 | u64::from(self.number)
    }
}

/// Maps a float to an integer that sorts in the same order.
#[inline]
pub(super) fn sortable(value: f32) -> u32 {
    value.to_bits() ^ ((value.to_bits() as i32 >> 31) as u32 | 1 << 31)
}

/// A k-d tree that holds, for each submesh but the first, the axis and the key of the split before it.
struct Splits(Vec<(usize, u64)>);

impl Splits {
    fn place_splits(&mut self, samples: &mut [Location], first: usize) {
        let half = samples.len() / SAMPLES / 2;
        if half == 0 {
            return;
        }
        let points = samples.iter().map(|location| location.point);
        let axis = (points.clone().fold(Vec3::MIN, Vec3::max) - points.fold(Vec3::MAX, Vec3::min)).max_position();
        samples.select_nth_unstable_by_key(half * SAMPLES, |location| location.key(axis));
        let (below, above) = samples.split_at_mut(half * SAMPLES);
        self.0[first + half] = (axis, above[0].key(axis));
        self.place_splits(below, first);
        self.place_splits(above, first + half);
    }

    #[inline]
    fn submesh_of(&self, location: Location) -> u32 {
        let mut first = 0;
        let mut count = self.0.len();
        while count > 1 {
            let half = count / 2;
            let (axis, key) = self.0[first + half];
            (first, count) = if location.key(axis) < key { (first, half) } else { (first + half, count - half) };
        }
        first as u32
    }
}
