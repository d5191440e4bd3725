//! Further index buffers over the same vertices, for passes and shader stages that need more than the triangles.
//!
//! Each keeps the order of the triangles, so make them last.

mod opposite;
mod patches;
mod provoking;
mod shadow;

pub use patches::{adjacency, tessellation};
pub use provoking::{Provoking, provoking};
pub use shadow::shadow;
