//! Extracts the faces of the voxel solid and fits their vertices to the source.
//!
//! Vertices are fitted to planes as in Ju et al., "Dual Contouring of Hermite Data" (2002), which keeps sharp edges.

use glam::{UVec3, Vec3A};

use super::grid::{Grid, in_block};
use super::voxels::{SurfaceSample, Voxels};
use crate::mesh::Triangle;

/// This regularization, a ratio of the planes' weight, holds a vertex in the directions that the planes leave free.
const REGULARIZATION: f32 = 0.005;
/// A vertex moves back this fraction of the way to its corner, so that the two sides of a sheet stay apart.
const CLEARANCE: f32 = 1.0 / 256.0;
/// A sharp edge may lie this many voxels beyond the samples of its two sides.
const MAX_OVERSHOOT: f32 = 0.25;

pub(super) struct Contour {
    pub(super) triangles: Vec<Triangle>,
    pub(super) points: Vec<Vec3A>,
    /// These mark the corners that are vertices, and count the vertices before each word.
    corners: Grid,
    before: Vec<u32>,
}

impl Contour {
    pub(super) fn around(solid: &Grid, voxels: &Voxels) -> Self {
        let points = Vec::with_capacity(voxels.len() * 2);
        let triangles = Vec::with_capacity(voxels.len() * 4);
        let mut contour = Self { triangles, points, corners: Grid::new(solid.size), before: vec![0; solid.bits.len()] };
        // This holds the vertices of the current and the previous slice of corners.
        let mut recent = vec![0; (solid.size.x * solid.size.y) as usize * 2];
        let slot = |corner: UVec3| ((corner.y * solid.size.x + corner.x) * 2 + corner.z % 2) as usize;
        solid.visit_border(
            |_| u64::MAX,
            |corner, block| {
                recent[slot(corner)] = contour.add_vertex(corner, fit(corner, block, voxels));
                // The faces that have this as their highest corner lie between the block's lowest member and its
                // neighbours.
                for (member, [u, v]) in
                    [(1, [UVec3::Y, UVec3::Z]), (2, [UVec3::Z, UVec3::X]), (4, [UVec3::X, UVec3::Y])]
                {
                    if (block ^ block >> member) & 1 == 1 {
                        let [a, b, c, d] =
                            [corner, corner - u, corner - u - v, corner - v].map(|corner| recent[slot(corner)]);
                        contour.add_quad(if block & 1 == 1 { [a, b, c, d] } else { [a, d, c, b] });
                    }
                }
            },
        );
        contour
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

    /// Adds a quad, split along its shorter diagonal.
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

/// Returns the point of the source that is nearest to a voxel corner, or a point on a sharp edge or tip if there is one
/// nearby.
#[inline]
fn fit(corner: UVec3, mut block: u8, voxels: &Voxels) -> Vec3A {
    let mut sample = SurfaceSample::empty();
    let start = corner.as_vec3a();
    while block != 0 {
        sample.add(voxels.sample(in_block(corner, block.trailing_zeros())));
        block &= block - 1;
    }
    // Planes extend past a border, so the point is clamped to the samples and minimized again from there.
    let minimize = sample.planes.damped_minimizer(REGULARIZATION);
    let point = minimize(minimize(start).max(sample.low).min(sample.high))
        .max(sample.low - MAX_OVERSHOOT)
        .min(sample.high + MAX_OVERSHOOT);
    point + (start - point) * CLEARANCE
}
