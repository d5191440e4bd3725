//! Merging of equal vertices, and removal of triangles that draw nothing new.
//!
//! A weld numbers the merged vertices in the order of their first member, so a mesh without equal vertices gets the
//! identity.

mod equal;
mod nearby;
mod triangles;

pub use equal::{by_position, exact, leaders_by_position};
pub(crate) use equal::{leaders, leaders_by_words};
pub use nearby::within;
pub use triangles::{remove_degenerate_triangles, remove_duplicate_triangles, remove_redundant_triangles};
