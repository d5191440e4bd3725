//! Mesh algorithms and codecs on slices. The crate knows nothing of glTF and does no I/O.
//!
//! Large inputs are split by their size, never by the thread count, and run on the current rayon pool, so every
//! result is the same on any machine.

pub mod analyze;
pub mod bounds;
pub mod cluster_lod;
pub mod codec;
pub mod filter;
pub mod lod;
pub mod meshlet;
pub mod order;
pub mod partition;
pub mod quantize;
pub mod shading;
pub mod simplify;
pub mod weld;

mod bits;
mod fifo;
mod groups;
mod mesh;
mod numbering;
mod remap;
mod repeats;
mod runs;
mod simd;
mod stream;
mod warm;

pub use remap::Remap;
pub use stream::VertexStream;
