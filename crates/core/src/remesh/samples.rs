//! Samples points on the source triangles, in voxel space.

use glam::{DVec3, UVec3, Vec3, Vec3A};

use super::Place;
use crate::mesh::Triangle;
use crate::unfused::Unfused;

/// At this spacing, every point of a triangle is within half a voxel of a sample, so no path through the faces of empty
/// voxels crosses the triangle.
const WATERTIGHT_SPACING: f32 = 0.7;
/// This spacing gives a vertex enough texture samples for a stable mean.
const COLOR_SPACING: f32 = 0.4;
/// This is the smallest barycentric weight of a sample. Exactly on an edge, a repeating texture would show its other
/// side.
const INSET: f32 = 1e-4;
/// This margin, in voxels, keeps the source out of the empty layer around the grid despite rounding.
const MARGIN: f64 = 1.0 / 64.0;

pub(super) struct Sampler<'a> {
    triangles: &'a [Triangle],
    points: Vec<Vec3A>,
    origin: DVec3,
    voxel: f64,
    spacing: f32,
    /// The size is in voxels, and includes an empty layer on each side.
    pub(super) size: UVec3,
}

impl<'a> Sampler<'a> {
    /// Creates a sampler, or returns `None` if the triangles have no extent.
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
            .filter(|point| point.is_finite())
            .fold([Vec3A::MAX, Vec3A::MIN], |[low, high], point| [low.min(point), high.max(point)]);
        let [low, high] = bounds.map(|bound| bound.as_dvec3());
        let voxel =
            Some((high - low).max_element() / (f64::from(resolution) - 2.0 * MARGIN)).filter(|&voxel| voxel > 0.0)?;
        let size = ((high - low) / voxel + MARGIN).as_uvec3() + 3;
        let origin = low.midpoint(high) - size.as_dvec3() * voxel / 2.0;
        let points = positions
            .iter()
            .map(|&point| ((Vec3::from(point).as_dvec3() - origin) * voxel.recip()).as_vec3a())
            .collect();
        Some(Self {
            triangles,
            points,
            origin,
            voxel,
            spacing: if is_fine { COLOR_SPACING } else { WATERTIGHT_SPACING },
            size,
        })
    }

    pub(super) fn position(&self, point: Vec3A) -> [f32; 3] {
        (self.origin + point.as_dvec3() * self.voxel).as_vec3().clamp(Vec3::MIN, Vec3::MAX).into()
    }

    /// Iterates over the triangles that have an area.
    #[inline]
    pub(super) fn faces(&self) -> impl Iterator<Item = Face> {
        (0..).zip(self.triangles).filter_map(|(number, triangle)| {
            let [a, b, c] = triangle.map(|vertex| self.points[vertex as usize]);
            let normal = (b - a).unfused_cross(c - a);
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
    /// This is twice the area of the triangle.
    area: f32,
    spacing: f32,
}

impl Face {
    /// Returns whether one sample at the centroid represents the whole triangle.
    #[inline]
    pub(super) fn is_tiny(&self) -> bool {
        self.edges().iter().all(|edge| edge.length_squared() <= self.spacing * self.spacing)
    }

    #[inline]
    fn edges(&self) -> [Vec3A; 3] {
        let [a, b, c] = self.corners;
        [b - a, c - b, a - c]
    }

    /// Returns roughly the area that each sample represents.
    #[inline]
    pub(super) fn weight(&self) -> f32 {
        self.area.min(self.spacing * self.spacing * 2.0)
    }

    /// Visits points along the edges, and in rows parallel to the longest edge.
    #[inline]
    pub(super) fn sample(&self, mut visit: impl FnMut(Vec3A)) {
        let [a, b, c] = self.corners;
        if self.is_tiny() {
            return visit((a + b + c) / 3.0);
        }
        let lengths = self.edges().map(|edge| edge.length() / self.spacing);
        let mut line = |from: Vec3A, to: Vec3A, length: f32, first: i32| {
            let count = length as i32 + 1;
            let step = (to - from) / count as f32;
            (first..count).for_each(|i| visit(from + step * i as f32));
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
        for fraction in (1..rows).map(|row| row as f32 / rows as f32) {
            line(apex + (from - apex) * fraction, apex + (to - apex) * fraction, base * fraction, 1);
        }
    }

    pub(super) fn surface_point(&self, point: Vec3A) -> Place {
        let [a, b, c] = self.corners.map(|corner| corner - point);
        let areas = Vec3::from(
            [(b, c), (c, a), (a, b)].map(|(from, to)| from.unfused_cross(to).dot(self.normal).max(self.area * INSET)),
        );
        Place { triangle: self.number, weights: (areas / areas.element_sum()).into() }
    }
}
