//! Points on the triangles, in the space of the voxels.

use glam::{DVec3, UVec3, Vec3, Vec3A};

use super::Place;
use crate::mesh::Triangle;

/// No place on a triangle is then half a voxel from a sample, so no path through the faces of empty voxels crosses it.
const SEALING_SPACING: f32 = 0.7;
/// Gives a vertex enough samples of a texture for their mean to be steady.
const PAINTING_SPACING: f32 = 0.4;
/// The least weight of a corner in a place. On the very edge, a texture that repeats would show its other side.
const INSET: f32 = 1e-4;
/// In voxels. Keeps the source clear of the empty layer around the grid, however it is rounded.
const MARGIN: f64 = 1.0 / 64.0;

pub(super) struct Sampler<'a> {
    triangles: &'a [Triangle],
    points: Vec<Vec3A>,
    origin: DVec3,
    voxel: f64,
    spacing: f32,
    /// In voxels, with an empty one on each side.
    pub(super) size: UVec3,
}

impl<'a> Sampler<'a> {
    /// None if the triangles have no extent.
    pub(super) fn new(
        triangles: &'a [Triangle],
        positions: &[[f32; 3]],
        resolution: u32,
        is_fine: bool,
    ) -> Option<Self> {
        let mut is_used = vec![false; positions.len()];
        triangles.as_flattened().iter().for_each(|&vertex| is_used[vertex as usize] = true);
        let used =
            positions.iter().zip(is_used).filter_map(|(&position, is_used)| is_used.then_some(Vec3A::from(position)));
        let bounds = used
            .filter(|at| at.is_finite())
            .fold([Vec3A::MAX, Vec3A::MIN], |[low, high], at| [low.min(at), high.max(at)]);
        let [low, high] = bounds.map(|bound| bound.as_dvec3());
        let voxel =
            Some((high - low).max_element() / (f64::from(resolution) - 2.0 * MARGIN)).filter(|&voxel| voxel > 0.0)?;
        let size = ((high - low) / voxel + MARGIN).as_uvec3() + 3;
        let origin = low.midpoint(high) - size.as_dvec3() * voxel / 2.0;
        let points =
            positions.iter().map(|&at| ((Vec3::from(at).as_dvec3() - origin) * voxel.recip()).as_vec3a()).collect();
        Some(Self {
            triangles,
            points,
            origin,
            voxel,
            spacing: if is_fine { PAINTING_SPACING } else { SEALING_SPACING },
            size,
        })
    }

    pub(super) fn position(&self, point: Vec3A) -> [f32; 3] {
        (self.origin + point.as_dvec3() * self.voxel).as_vec3().clamp(Vec3::MIN, Vec3::MAX).into()
    }

    /// The triangles that have an area.
    #[inline]
    pub(super) fn faces(&self) -> impl Iterator<Item = Face> {
        (0..).zip(self.triangles).filter_map(|(number, triangle)| {
            let [a, b, c] = triangle.map(|vertex| self.points[vertex as usize]);
            let normal = (b - a).cross(c - a);
            let area = normal.length();
            (area > 1e-15 && area < f32::MAX).then(|| Face {
                number,
                corners: [a, b, c],
                normal: normal / area,
                area,
                spacing: self.spacing,
            })
        })
    }
}

pub(super) struct Face {
    number: u32,
    pub(super) corners: [Vec3A; 3],
    pub(super) normal: Vec3A,
    /// Twice the triangle's.
    area: f32,
    spacing: f32,
}

impl Face {
    /// Whether one sample in the middle stands for all of it.
    #[inline]
    pub(super) fn is_tiny(&self) -> bool {
        self.sides().iter().all(|side| side.length_squared() <= self.spacing * self.spacing)
    }

    #[inline]
    fn sides(&self) -> [Vec3A; 3] {
        let [a, b, c] = self.corners;
        [b - a, c - b, a - c]
    }

    /// About the area that each sample stands for.
    #[inline]
    pub(super) fn weight(&self) -> f32 {
        self.area.min(self.spacing * self.spacing * 2.0)
    }

    /// Visits points along the edges, and in rows parallel to the longest.
    #[inline]
    pub(super) fn sample(&self, mut visit: impl FnMut(Vec3A)) {
        let [a, b, c] = self.corners;
        if self.is_tiny() {
            return visit((a + b + c) / 3.0);
        }
        let lengths = self.sides().map(|side| side.length() / self.spacing);
        let mut line = |from: Vec3A, to: Vec3A, length: f32, first: i32| {
            let count = length as i32 + 1;
            let step = (to - from) / count as f32;
            (first..count).for_each(|at| visit(from + step * at as f32));
        };
        line(a, b, lengths[0], 0);
        line(b, c, lengths[1], 0);
        line(c, a, lengths[2], 0);
        let base = lengths[0].max(lengths[1]).max(lengths[2]);
        let rows = (self.area / (base * self.spacing * self.spacing)) as i32 + 1;
        let [from, to, apex] = if base == lengths[0] {
            [a, b, c]
        } else if base == lengths[1] {
            [b, c, a]
        } else {
            [c, a, b]
        };
        for share in (1..rows).map(|row| row as f32 / rows as f32) {
            line(apex + (from - apex) * share, apex + (to - apex) * share, base * share, 1);
        }
    }

    pub(super) fn place(&self, point: Vec3A) -> Place {
        let [a, b, c] = self.corners.map(|corner| corner - point);
        let shares = Vec3::from(
            [(b, c), (c, a), (a, b)].map(|(from, to)| from.cross(to).dot(self.normal).max(self.area * INSET)),
        );
        Place { triangle: self.number, weights: (shares / shares.element_sum()).into() }
    }
}
