//! Error quadrics: sums of squared distances to planes.
//!
//! See Garland and Heckbert, "Surface Simplification Using Quadric Error Metrics" (1997).

use std::ops::{Add, AddAssign, Mul};

use bytemuck::Zeroable;
use glam::{Mat3, Vec3A, Vec3Swizzles, Vec4};

/// The function `d·Ad + 2b·d + c` of an offset `d` from the point that owns the quadric.
///
/// Each quadric has its own origin. With a common origin the terms would be large and cancel, and `f32` could not
/// resolve errors below 1/3000 of the mesh's extent.
#[derive(Clone, Copy, Default, Zeroable)]
pub(crate) struct Quadric {
    /// These are the elements `xx`, `yy` and `zz` of `A`.
    diagonal: Vec3A,
    /// These are the elements `xy`, `yz` and `zx` of `A`.
    off_diagonal: Vec3A,
    /// This holds `b` in `xyz` and `c` in `w`.
    pub(crate) linear_and_constant: Vec4,
}

impl Quadric {
    /// Returns the quadric `(normal·d)²`.
    #[inline]
    pub(crate) fn plane(normal: Vec3A) -> Self {
        Self { diagonal: normal * normal, off_diagonal: normal * normal.yzx(), ..Self::default() }
    }

    /// Returns the quadric `(normal·(d - point))²`.
    #[inline]
    pub(crate) fn plane_through(normal: Vec3A, point: Vec3A) -> Self {
        let offset = -normal.dot(point);
        Self { linear_and_constant: normal.extend(offset) * offset, ..Self::plane(normal) }
    }

    /// Returns the sum of four planes through the origin, given the `x`, `y` and `z` components of their normals.
    #[inline]
    pub(crate) fn planes([x, y, z]: [Vec4; 3]) -> Self {
        Self { diagonal: sums([x * x, y * y, z * z]), off_diagonal: sums([x * y, y * z, z * x]), ..Self::default() }
    }

    /// Returns the quadric `weight * |d|²`.
    pub(crate) fn point(weight: f32) -> Self {
        Self { diagonal: Vec3A::splat(weight), ..Self::default() }
    }

    /// Returns the sum of the weights of the planes.
    #[inline]
    pub(crate) fn weight(&self) -> f32 {
        self.diagonal.element_sum()
    }

    #[inline]
    fn linear(&self) -> Vec3A {
        Vec3A::from_vec4(self.linear_and_constant)
    }

    #[inline]
    fn times(&self, d: Vec3A) -> Vec3A {
        self.diagonal * d + self.off_diagonal * d.yzx() + self.off_diagonal.zxy() * d.zxy()
    }

    #[inline]
    pub(crate) fn at(&self, d: Vec3A) -> f32 {
        let half = self.off_diagonal * d.yzx() + self.linear();
        d.dot(self.diagonal * d + half + half) + self.linear_and_constant.w
    }

    /// Returns the same function with its origin moved to `d`.
    #[inline]
    pub(crate) fn translated(&self, d: Vec3A) -> Self {
        let linear = self.linear() + self.times(d);
        Self { linear_and_constant: linear.extend(d.dot(linear + self.linear()) + self.linear_and_constant.w), ..*self }
    }

    /// Returns a function that moves an offset towards the minimum. A spring of `stiffness` times the planes' weight
    /// ties the result to the starting offset.
    #[inline]
    pub(crate) fn damped_minimizer(&self, stiffness: f32) -> impl Fn(Vec3A) -> Vec3A {
        let normalized = *self * self.weight().recip();
        let diagonal = normalized.diagonal + stiffness;
        let off_diagonal = normalized.off_diagonal;
        let adjugate = Self {
            diagonal: diagonal.yzx() * diagonal.zxy() - off_diagonal.yzx() * off_diagonal.yzx(),
            off_diagonal: off_diagonal.yzx() * off_diagonal.zxy() - off_diagonal * diagonal.zxy(),
            linear_and_constant: Vec4::ZERO,
        };
        let determinant = diagonal.x * adjugate.diagonal.x
            + off_diagonal.x * adjugate.off_diagonal.x
            + off_diagonal.z * adjugate.off_diagonal.z;
        let inverse = adjugate * determinant.recip();
        move |d| d - inverse.times(normalized.times(d) + normalized.linear())
    }

    /// Returns the offset that minimizes the quadric, if it is unique.
    pub(crate) fn minimum(&self) -> Option<Vec3A> {
        let size = self.diagonal.max_element();
        let [x, y, z] = Vec3A::AXES.map(|axis| (self.times(axis) / size).into());
        let matrix = Mat3::from_cols(x, y, z);
        (matrix.determinant() > 0.0).then(|| matrix.inverse() * -self.linear() / size).filter(|d| d.is_finite())
    }
}

/// Adds the lanes in a fixed order, so that every processor rounds alike.
#[inline]
pub(crate) fn sum(lanes: Vec4) -> f32 {
    (lanes.x + lanes.z) + (lanes.y + lanes.w)
}

/// Returns the [`sum`] of each of three vectors.
#[inline]
pub(crate) fn sums([x, y, z]: [Vec4; 3]) -> Vec3A {
    let lanes = glam::Mat4::from_cols(x, y, z, z).transpose();
    Vec3A::from_vec4((lanes.x_axis + lanes.z_axis) + (lanes.y_axis + lanes.w_axis))
}

impl Add for Quadric {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            diagonal: self.diagonal + other.diagonal,
            off_diagonal: self.off_diagonal + other.off_diagonal,
            linear_and_constant: self.linear_and_constant + other.linear_and_constant,
        }
    }
}

impl AddAssign for Quadric {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f32> for Quadric {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f32) -> Self {
        Self {
            diagonal: self.diagonal * factor,
            off_diagonal: self.off_diagonal * factor,
            linear_and_constant: self.linear_and_constant * factor,
        }
    }
}
