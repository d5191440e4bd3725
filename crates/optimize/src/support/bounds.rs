//! Axis-aligned bounding boxes.

use glam::{DMat4, DVec3, Vec3};
use rayon::prelude::*;

/// An axis-aligned bounding box. It uses doubles, so that the extent of any set of floats is finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub(crate) min: DVec3,
    pub(crate) max: DVec3,
}

impl Bounds {
    pub(crate) const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub(crate) fn at(point: DVec3) -> Self {
        Self { min: point, max: point }
    }

    pub(crate) fn of(points: &[[f32; 3]]) -> Self {
        const CHUNK: usize = 1 << 16;
        let chunk_bounds = |points: &[[f32; 3]]| {
            let grow = |(min, max): (Vec3, Vec3), &point: &[f32; 3]| (min.min(point.into()), max.max(point.into()));
            let (min, max) = points.iter().fold((Vec3::INFINITY, Vec3::NEG_INFINITY), grow);
            Self { min: min.as_dvec3(), max: max.as_dvec3() }
        };
        match points.len() {
            0..=CHUNK => chunk_bounds(points),
            _ => points.par_chunks(CHUNK).map(chunk_bounds).reduce(|| Self::EMPTY, Self::union),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Returns the length of the longest side, which is zero for an empty box.
    pub(crate) fn extent(&self) -> f64 {
        (self.max - self.min).max_element().max(0.0)
    }

    pub(crate) fn centre(&self) -> DVec3 {
        if self.is_empty() { DVec3::ZERO } else { (self.min + self.max) / 2.0 }
    }

    /// Returns the distance from the origin to the farthest corner.
    pub(crate) fn radius(&self) -> f64 {
        if self.is_empty() { 0.0 } else { self.min.abs().max(self.max.abs()).length() }
    }

    /// Returns the bounds of this box after an affine transform.
    pub(crate) fn transformed(&self, matrix: &DMat4) -> Self {
        if self.is_empty() {
            return *self;
        }
        let centre = matrix.transform_point3(self.centre());
        let half = (self.max - self.min) / 2.0;
        let half_extent = matrix.abs().transform_vector3(half);
        Self { min: centre - half_extent, max: centre + half_extent }
    }
}

impl FromIterator<Self> for Bounds {
    fn from_iter<I: IntoIterator<Item = Self>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}
