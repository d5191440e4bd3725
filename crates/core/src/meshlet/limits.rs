//! The size limits of a meshlet.

use super::submeshes::SUBMESH_SIZE;
use crate::mesh::{MAX_MESHLET_TRIANGLES, MAX_MESHLET_VERTICES};

/// The largest numbers of vertices and triangles in one meshlet. The default is 64 vertices and 124 triangles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The largest number of vertices, from 3 to 256.
    pub vertices: usize,
    /// The largest number of triangles, from 1 to 512.
    pub triangles: usize,
}

impl Limits {
    /// The highest limits that are allowed.
    pub const MAX: Self = Self { vertices: MAX_MESHLET_VERTICES, triangles: MAX_MESHLET_TRIANGLES };

    /// Returns whether both limits are in range.
    pub fn is_valid(self) -> bool {
        (3..=Self::MAX.vertices).contains(&self.vertices) && (1..=Self::MAX.triangles).contains(&self.triangles)
    }

    pub(crate) fn check(self) {
        assert!(self.is_valid(), "a meshlet has 3 to 256 vertices and 1 to 512 triangles, not {self:?}");
    }

    pub(crate) fn check_minimum(self, triangles: usize) {
        self.check();
        assert!((1..=self.triangles).contains(&triangles), "a minimum of {triangles} triangles is outside {self:?}");
    }

    /// Returns how many triangles fit even if they share no vertex.
    pub(crate) fn guaranteed_triangles(self) -> usize {
        self.triangles.min(self.vertices / 3)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { vertices: 64, triangles: 124 }
    }
}

/// Returns an upper bound on the number of meshlets that any builder makes from `triangle_count` triangles. For a
/// builder with a minimum size, pass that minimum as the triangle limit.
///
/// ```
/// use gltfpack_core::meshlet::{self, Limits};
///
/// assert_eq!(meshlet::count_bound(1000, Limits::default()), 48);
/// ```
///
/// # Panics
/// Panics if the limits are out of range.
pub fn count_bound(triangle_count: usize, limits: Limits) -> usize {
    limits.check();
    // Each further submesh of a large mesh may end in a small meshlet of its own.
    triangle_count.div_ceil(limits.guaranteed_triangles()) + triangle_count / SUBMESH_SIZE
}
