//! Generates extra index buffers over the same vertices, for passes and shader stages that need more than a triangle
//! list.
//!
//! Each buffer keeps the order of the triangles, so generate them last.

mod opposite;
mod patches;
mod provoking;
mod shadow;

pub use patches::{adjacency, tessellation};
pub use provoking::{Provoking, provoking};
pub use shadow::shadow;
