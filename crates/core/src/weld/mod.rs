//! Merges equal vertices, and removes degenerate and duplicate triangles.
//!
//! A weld numbers the merged vertices in order of their first occurrence, so a mesh without equal vertices gets the
//! identity remap.

mod equal;
mod nearby;
mod triangles;

pub use equal::{by_position, exact, leaders_by_position};
pub(crate) use equal::{representatives, representatives_by_key};
pub use nearby::within;
pub use triangles::{remove_degenerate_triangles, remove_duplicate_triangles, remove_redundant_triangles};
