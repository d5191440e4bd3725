//! How large a meshlet may be.

use super::pieces::PIECE;

/// The most that one meshlet holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// From 3 to 256.
    pub vertices: usize,
    /// From 1 to 512.
    pub triangles: usize,
}

impl Limits {
    /// The highest there are.
    pub const MAX: Self = Self { vertices: 256, triangles: 512 };

    /// Whether both are in range.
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

    /// Checks the counts of one meshlet, which may be empty.
    pub(crate) fn check_contents(vertices: usize, triangles: usize) {
        let fits = vertices <= Self::MAX.vertices && triangles <= Self::MAX.triangles;
        assert!(fits, "a meshlet has at most 256 vertices and 512 triangles, not {vertices} and {triangles}");
    }

    /// So many triangles fit even if they share no vertex.
    pub(crate) fn sure_triangles(self) -> usize {
        self.triangles.min(self.vertices / 3)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { vertices: 64, triangles: 124 }
    }
}

/// No builder makes more meshlets of `triangle_count` triangles. For a builder with a minimum size, pass that as the
/// limit on triangles.
///
/// ```
/// use gltfpack_core::meshlet::{self, Limits};
///
/// assert_eq!(meshlet::count_bound(1000, Limits::default()), 48);
/// ```
///
/// # Panics
/// If the limits are out of range.
pub fn count_bound(triangle_count: usize, limits: Limits) -> usize {
    limits.check();
    // Each further piece of a large mesh may end in a small meshlet of its own.
    triangle_count.div_ceil(limits.sure_triangles()) + triangle_count / PIECE
}
