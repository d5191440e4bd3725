//! Arithmetic on the three corners of a triangle at once.

use std::f32::consts::PI;

use glam::{Mat3A, Vec3A, Vec3Swizzles};

use crate::Vectors;
use crate::bounding_cube::BoundingCube;

/// One vector for each corner of a triangle, stored as their `x`, `y` and `z` components.
#[derive(Clone, Copy)]
pub(super) struct CornerVectors([Vec3A; 3]);

impl CornerVectors {
    #[inline]
    pub(super) fn new(vectors: [Vec3A; 3]) -> Self {
        Self(transposed(vectors))
    }

    #[inline]
    pub(super) fn vectors(self) -> [Vec3A; 3] {
        transposed(self.0)
    }

    /// Returns the vectors from each corner to the next.
    #[inline]
    pub(super) fn sides(self) -> Self {
        Self(self.0.map(|axis| axis.yzx() - axis))
    }

    /// Gives each corner the vector of the previous corner.
    #[inline]
    pub(super) fn previous(self) -> Self {
        Self(self.0.map(Vec3A::zxy))
    }

    #[inline]
    pub(super) fn dot(self, other: Self) -> Vec3A {
        self.0[0] * other.0[0] + self.0[1] * other.0[1] + self.0[2] * other.0[2]
    }

    #[inline]
    pub(super) fn scaled(self, factors: Vec3A) -> Self {
        Self(self.0.map(|axis| axis * factors))
    }

    /// Removes from each vector its component along the corresponding unit vector.
    #[inline]
    pub(super) fn reject_from(self, units: Self) -> Self {
        let along = units.scaled(self.dot(units));
        Self([0, 1, 2].map(|axis| self.0[axis] - along.0[axis]))
    }

    /// Returns the inverse length of each vector, or zero if it has no length.
    #[inline]
    pub(super) fn inverse_lengths(self) -> Vec3A {
        let squares = self.dot(self);
        Vec3A::select(squares.cmpgt(Vec3A::splat(f32::MIN_POSITIVE)), squares.map(f32::sqrt).recip(), Vec3A::ZERO)
    }
}

#[inline]
fn transposed([a, b, c]: [Vec3A; 3]) -> [Vec3A; 3] {
    let Mat3A { x_axis, y_axis, z_axis } = Mat3A::from_cols(a, b, c).transpose();
    [x_axis, y_axis, z_axis]
}

/// Returns the angles with these cosines. It uses formula 4.4.46 of Abramowitz and Stegun, because `acos` rounds
/// differently from one system to the next.
#[inline]
pub(super) fn angles(cosines: Vec3A) -> Vec3A {
    const TERMS: [f32; 8] =
        [-0.001262491, 0.00667009, -0.017088126, 0.03089188, -0.050174305, 0.08897899, -0.2145988, PI / 2.0];
    let sizes = cosines.abs().min(Vec3A::ONE);
    let acute = (1.0 - sizes).map(f32::sqrt) * TERMS.iter().fold(Vec3A::ZERO, |sum, &term| sum * sizes + term);
    Vec3A::select(cosines.cmplt(Vec3A::ZERO), PI - acute, acute)
}

/// Returns a power of two that scales the extent of some positions to about 2^16, where the fourth powers of all
/// relevant lengths fit a float. Scaling by it is exact.
pub(super) fn safe_scale(positions: Vectors<3>) -> f32 {
    let exponent = BoundingCube::around(positions).side.to_bits() >> 23;
    f32::from_bits((270 - exponent).min(254) << 23)
}
