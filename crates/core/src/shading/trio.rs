//! Arithmetic on the three corners of a triangle at once.

use std::f32::consts::PI;

use glam::{Mat3A, Vec3A, Vec3Swizzles};

use crate::Vectors;
use crate::mesh::Cube;

/// A vector for each corner, as their `x`, their `y` and their `z`.
#[derive(Clone, Copy)]
pub(super) struct Trio([Vec3A; 3]);

impl Trio {
    #[inline]
    pub(super) fn new(vectors: [Vec3A; 3]) -> Self {
        Self(transposed(vectors))
    }

    #[inline]
    pub(super) fn vectors(self) -> [Vec3A; 3] {
        transposed(self.0)
    }

    /// From each corner to the next.
    #[inline]
    pub(super) fn sides(self) -> Self {
        Self(self.0.map(|axis| axis.yzx() - axis))
    }

    /// Gives each corner the vector of the one before it.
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

    /// What is left of each across a unit vector.
    #[inline]
    pub(super) fn across(self, units: Self) -> Self {
        let along = units.scaled(self.dot(units));
        Self([0, 1, 2].map(|axis| self.0[axis] - along.0[axis]))
    }

    /// Zero for those that have no length.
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

/// The angles with these cosines, by a polynomial, since `acos` rounds differently from one system to the next.
/// Abramowitz and Stegun, formula 4.4.46.
#[inline]
pub(super) fn angles(cosines: Vec3A) -> Vec3A {
    const TERMS: [f32; 8] =
        [-0.001262491, 0.00667009, -0.017088126, 0.03089188, -0.050174305, 0.08897899, -0.2145988, PI / 2.0];
    let sizes = cosines.abs().min(Vec3A::ONE);
    let acute = (1.0 - sizes).map(f32::sqrt) * TERMS.iter().fold(Vec3A::ZERO, |sum, &term| sum * sizes + term);
    Vec3A::select(cosines.cmplt(Vec3A::ZERO), PI - acute, acute)
}

/// A power of two that brings the extent of some positions to about 2^16, where fourth powers of all lengths that
/// matter fit a float. It changes no digit.
pub(super) fn safe_scale(positions: Vectors<3>) -> f32 {
    let exponent = Cube::around(positions).side.to_bits() >> 23;
    f32::from_bits((270 - exponent).min(254) << 23)
}
