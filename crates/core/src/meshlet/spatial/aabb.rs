//! Axis-aligned bounding boxes.

use glam::{Vec3, Vec3A, Vec3Swizzles};

#[derive(Clone, Copy)]
pub(super) struct Aabb {
    low: Vec3A,
    high: Vec3A,
}

impl Aabb {
    pub(super) const EMPTY: Self = Self { low: Vec3A::MAX, high: Vec3A::MIN };

    pub(super) fn around(corners: [Vec3; 3]) -> Self {
        let [a, b, c] = corners.map(Vec3A::from);
        Self { low: a.min(b).min(c), high: a.max(b).max(c) }
    }

    #[inline]
    pub(super) fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub(super) fn centre(self) -> Vec3A {
        self.low.midpoint(self.high)
    }

    /// Returns half the surface area, or zero if the box is empty.
    #[inline]
    pub(super) fn area(self) -> f32 {
        let size = (self.high - self.low).max(Vec3A::ZERO);
        let [x, y, z] = (size * size.yzx()).to_array();
        x + y + z
    }
}
