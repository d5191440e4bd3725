//! Operations for which glam gives other bits on AArch64 than elsewhere.

use std::ops::{Add, Mul, Sub};

use glam::{DVec4, Vec4};

/// Interpolates linearly, without a fused multiplication.
#[inline(always)]
pub fn lerp<V: Copy + Add<Output = V> + Sub<Output = V> + Mul<f32, Output = V>>(from: V, to: V, t: f32) -> V {
    from + (to - from) * t
}

/// Normalizes a quaternion. One without a direction becomes the identity.
#[inline]
pub fn unit_quaternion(quaternion: impl Into<Vec4>) -> Vec4 {
    quaternion.into().as_dvec4().normalize_or(DVec4::W).as_vec4()
}
