//! Operations that glam fuses on AArch64, where they would give other bits than on other processors.

use glam::{Vec3A, Vec3Swizzles};

pub(crate) trait Unfused {
    fn unfused_cross(self, other: Self) -> Self;
}

impl Unfused for Vec3A {
    #[inline(always)]
    fn unfused_cross(self, other: Self) -> Self {
        (self.zxy() * other - other.zxy() * self).zxy()
    }
}
