//! Interpolates linearly. glam's `lerp` is fused on AArch64, where it would give other bits than elsewhere.

use std::ops::{Add, Mul, Sub};

#[inline(always)]
pub(crate) fn mix<V: Copy + Add<Output = V> + Sub<Output = V> + Mul<f32, Output = V>>(from: V, to: V, share: f32) -> V {
    from + (to - from) * share
}
