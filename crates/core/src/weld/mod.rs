//! Merging of equal vertices, and removal of triangles that draw nothing new.
//!
//! A weld numbers the merged vertices in the order of their first member, so a mesh without equal vertices gets the
//! identity.

mod equal;
mod nearby;
mod triangles;

pub use equal::{by_position, exact};
pub(crate) use equal::{leaders, leaders_by_position};
pub use nearby::with;
pub use triangles::{remove_degenerate_triangles, remove_duplicate_triangles};
