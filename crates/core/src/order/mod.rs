//! Reorders triangles and vertices so that they draw faster or compress better.
//!
//! Choose one triangle order, optionally refine it with [`for_overdraw`], and finish with [`for_vertex_fetch`].
//! Triangle orders keep the winding but may rotate the corners.

mod cache;
mod compression;
mod deltas;
mod fans;
mod fetch;
mod fifo;
mod overdraw;
mod patches;
mod radix;
mod seams;
mod spatial;

pub use cache::for_vertex_cache;
pub use compression::for_compression;
pub use deltas::for_small_deltas;
pub use fetch::for_vertex_fetch;
pub use fifo::for_fifo;
pub use overdraw::{DEFAULT_OVERDRAW_THRESHOLD, for_overdraw};
pub(crate) use spatial::morton_order;
pub use spatial::{points_spatially, triangles_spatially};

pub use crate::fifo::DEFAULT_FIFO_SIZE;
