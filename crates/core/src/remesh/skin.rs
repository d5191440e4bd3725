//! The faces of the solid, drawn tight onto the source.
//!
//! Vertices are fitted to planes as in Ju and others, "Dual Contouring of Hermite Data" (2002), which keeps sharp
//! edges.

use glam::{UVec3, Vec3A};

use super::grid::{Grid, in_block};
use super::voxels::{Patch, Voxels};
use crate::mesh::Triangle;

/// How firmly a vertex is held where the planes leave it free, as a share of their weight.
const ANCHOR: f32 = 0.005;
/// A vertex keeps this share of the way back to its corner, so that the two sides of a sheet stay apart.
const CLEARANCE: f32 = 1.0 / 256.0;
/// In voxels. How far a sharp edge may lie beyond the samples of its two sides.
const REACH: f32 = 0.25;

pub(super) struct Skin {
    pub(super) triangles: Vec<Triangle>,
    pub(super) points: Vec<Vec3A>,
    /// The corners that are vertices, and how many come before each word.
    corners: Grid,
    before: Vec<u32>,
}

impl Skin {
    pub(super) fn around(solid: &Grid, voxels: &Voxels) -> Self {
        let points = Vec::with_capacity(voxels.len() * 2);
        let triangles = Vec::with_capacity(voxels.len() * 4);
        let mut skin = Self { triangles, points, corners: Grid::new(solid.size), before: vec![0; solid.bits.len()] };
        // The vertices of this slice of corners and of the last.
        let mut recent = vec![0; (solid.size.x * solid.size.y) as usize * 2];
        let slot = |corner: UVec3| ((corner.y * solid.size.x + corner.x) * 2 + corner.z % 2) as usize;
        solid.visit_border(
            |_| u64::MAX,
            |corner, block| {
                recent[slot(corner)] = skin.add_vertex(corner, fit(corner, block, voxels));
                // The faces whose highest corner this is lie between the block's lowest member and its neighbours.
                for (member, [u, v]) in
                    [(1, [UVec3::Y, UVec3::Z]), (2, [UVec3::Z, UVec3::X]), (4, [UVec3::X, UVec3::Y])]
                {
                    if (block ^ block >> member) & 1 == 1 {
                        let [a, b, c, d] = [corner, corner - u, corner - u - v, corner - v].map(|at| recent[slot(at)]);
                        skin.add_quad(if block & 1 == 1 { [a, b, c, d] } else { [a, d, c, b] });
                    }
                }
            },
        );
        skin
    }

    #[inline]
    fn add_vertex(&mut self, corner: UVec3, point: Vec3A) -> u32 {
        let word = self.corners.word(corner);
        let vertex = self.points.len() as u32;
        self.before[word] = if self.corners.bits[word] == 0 { vertex } else { self.before[word] };
        self.corners.set(corner);
        self.points.push(point);
        vertex
    }

    /// Splits it along the shorter diagonal.
    #[inline]
    fn add_quad(&mut self, [a, b, c, d]: [u32; 4]) {
        let length = |from: u32, to: u32| self.points[from as usize].distance_squared(self.points[to as usize]);
        let [a, b, c, d] = std::hint::select_unpredictable(length(a, c) <= length(b, d), [a, b, c, d], [b, c, d, a]);
        self.triangles.extend([[a, b, c], [a, c, d]]);
    }

    pub(super) fn vertex_at(&self, corner: UVec3) -> Option<usize> {
        let word = self.corners.word(corner);
        let earlier = || (self.corners.bits[word] & ((1 << (corner.x % 64)) - 1)).count_ones();
        self.corners.get(corner).then(|| (self.before[word] + earlier()) as usize)
    }
}

/// The place on the source around a corner that is nearest to it, but on an edge or a tip if there is one.
#[inline]
fn fit(corner: UVec3, mut block: u8, voxels: &Voxels) -> Vec3A {
    let mut patch = Patch::empty();
    let start = corner.as_vec3a();
    while block != 0 {
        patch.add(voxels.patch(in_block(corner, block.trailing_zeros())));
        block &= block - 1;
    }
    // Planes go on past a border, so the point is brought back to the samples and settles from there.
    let settle = patch.planes.settler(ANCHOR);
    let point = settle(settle(start).max(patch.low).min(patch.high)).max(patch.low - REACH).min(patch.high + REACH);
    point + (start - point) * CLEARANCE
}
