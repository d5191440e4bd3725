//! Sums of squared distances to planes.

use std::ops::{Add, AddAssign, Mul};

use bytemuck::Zeroable;
use glam::{Mat3A, Vec3A, Vec3Swizzles, Vec4};

/// `d·Ad + 2b·d + c`, for an offset `d` from the point that owns it.
///
/// Measured from a common origin, the terms would be large and cancel, and floats could not tell apart errors below a
/// three-thousandth of the mesh.
#[derive(Clone, Copy, Default, Zeroable)]
pub(crate) struct Quadric {
    /// `xx`, `yy` and `zz` of `A`.
    diagonal: Vec3A,
    /// `xy`, `yz` and `zx`.
    mixed: Vec3A,
    /// `b` and `c`.
    pub(crate) lower: Vec4,
}

impl Quadric {
    /// The square of `normal·d`.
    #[inline]
    pub(crate) fn plane(normal: Vec3A) -> Self {
        Self { diagonal: normal * normal, mixed: normal * normal.yzx(), ..Self::default() }
    }

    /// The square of `normal·(d - point)`.
    #[inline]
    pub(crate) fn plane_through(normal: Vec3A, point: Vec3A) -> Self {
        let offset = -normal.dot(point);
        Self { lower: normal.extend(offset) * offset, ..Self::plane(normal) }
    }

    /// The sum of four planes, given as their `x`, `y` and `z`.
    #[inline]
    pub(crate) fn planes([x, y, z]: [Vec4; 3]) -> Self {
        Self { diagonal: sums([x * x, y * y, z * z]), mixed: sums([x * y, y * z, z * x]), ..Self::default() }
    }

    /// The square of the length of `d`, times `weight`.
    pub(crate) fn point(weight: f32) -> Self {
        Self { diagonal: Vec3A::splat(weight), ..Self::default() }
    }

    /// The sum of the weights of its planes.
    #[inline]
    pub(crate) fn weight(&self) -> f32 {
        self.diagonal.element_sum()
    }

    #[inline]
    fn linear(&self) -> Vec3A {
        Vec3A::from_vec4(self.lower)
    }

    #[inline]
    fn times(&self, d: Vec3A) -> Vec3A {
        self.diagonal * d + self.mixed * d.yzx() + self.mixed.zxy() * d.zxy()
    }

    #[inline]
    pub(crate) fn at(&self, d: Vec3A) -> f32 {
        let half = self.mixed * d.yzx() + self.linear();
        d.dot(self.diagonal * d + half + half) + self.lower.w
    }

    /// The same function, for offsets from the point at `d`.
    #[inline]
    pub(crate) fn seen_from(&self, d: Vec3A) -> Self {
        let linear = self.linear() + self.times(d);
        Self { lower: linear.extend(d.dot(linear + self.linear()) + self.lower.w), ..*self }
    }

    /// Takes an offset to the least value, while a spring of `stiffness` times the planes' weight holds it back.
    #[inline]
    pub(crate) fn settler(&self, stiffness: f32) -> impl Fn(Vec3A) -> Vec3A {
        let own = *self * self.weight().recip();
        let diagonal = own.diagonal + stiffness;
        let mixed = own.mixed;
        let adjugate = Self {
            diagonal: diagonal.yzx() * diagonal.zxy() - mixed.yzx() * mixed.yzx(),
            mixed: mixed.yzx() * mixed.zxy() - mixed * diagonal.zxy(),
            lower: Vec4::ZERO,
        };
        let determinant = diagonal.x * adjugate.diagonal.x + mixed.x * adjugate.mixed.x + mixed.z * adjugate.mixed.z;
        let inverse = adjugate * determinant.recip();
        move |d| d - inverse.times(own.times(d) + own.linear())
    }

    /// The offset with the least value, if there is just one.
    pub(crate) fn minimum(&self) -> Option<Vec3A> {
        let size = self.diagonal.max_element();
        let [x, y, z] = Vec3A::AXES.map(|axis| self.times(axis) / size);
        let matrix = Mat3A::from_cols(x, y, z);
        (matrix.determinant() > 0.0).then(|| matrix.inverse() * -self.linear() / size).filter(|d| d.is_finite())
    }
}

/// In a fixed order, so that every processor rounds alike.
#[inline]
pub(crate) fn sum(lanes: Vec4) -> f32 {
    (lanes.x + lanes.z) + (lanes.y + lanes.w)
}

/// The [`sum`] of each.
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
            mixed: self.mixed + other.mixed,
            lower: self.lower + other.lower,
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
        Self { diagonal: self.diagonal * factor, mixed: self.mixed * factor, lower: self.lower * factor }
    }
}
