//! Maps positions into their bounding cube, and onto grids over it.

use glam::{UVec3, Vec3A};

use crate::Vectors;

/// The smallest axis-aligned cube around the finite coordinates of some points.
pub(crate) struct BoundingCube {
    origin: Vec3A,
    pub(crate) side: f32,
}

impl BoundingCube {
    pub(crate) fn around(points: Vectors<3>) -> Self {
        // Multiplying by zero gives NaN only for a non-finite coordinate, and a NaN fails both comparisons.
        let widen = |[low, high]: [Vec3A; 2], point: Vec3A| {
            let point = point + point * 0.0;
            [Vec3A::select(point.cmplt(low), point, low), Vec3A::select(point.cmpgt(high), point, high)]
        };
        // Four boxes grow side by side, so that no comparison depends on the previous one.
        let points = points.packed();
        let mut boxes = [[Vec3A::MAX, Vec3A::MIN]; 4];
        let (quads, rest) = points.as_chunks::<4>();
        quads.iter().for_each(|quad| boxes = std::array::from_fn(|i| widen(boxes[i], quad[i].into())));
        let merge = |a: [Vec3A; 2], b: [Vec3A; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let [low, high] = rest.iter().map(|&point| point.into()).fold(boxes.into_iter().fold(boxes[0], merge), widen);
        Self { origin: low, side: (high - low).max_element().max(0.0) }
    }

    /// Maps a point to a space in which the cube spans 0 to `size`. The result is clamped to that range, and NaN gives
    /// 0.
    #[inline]
    pub(crate) fn locate(&self, point: [f32; 3], size: f32) -> Vec3A {
        let scaled = (Vec3A::from(point) - self.origin) / self.side.max(f32::MIN_POSITIVE) * size;
        Vec3A::select(scaled.cmpgt(Vec3A::ZERO), scaled, Vec3A::ZERO).min(Vec3A::splat(size))
    }
}

/// Returns the integer grid cell of a point whose coordinates are from 0 to 2^21. A point on a cell boundary may fall
/// on either side. Adding 1.5 * 2^23 leaves the nearest integer in the low bits, which is faster than a cast.
#[inline]
pub(crate) fn cell_at(point: Vec3A) -> UVec3 {
    UVec3::from(((point - 0.5) + 12_582_912.0).to_array().map(|value| value.to_bits() & 0x3f_ffff))
}
