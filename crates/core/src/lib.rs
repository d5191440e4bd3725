#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]
//!
//! # Modules
//!
//! | Task | Modules |
//! | --- | --- |
//! | Index a mesh and order it for the GPU | [`weld`], [`order`], [`analyze`] |
//! | Quantize and compress a mesh | [`quantize`], [`filter`], [`codec`], [`strip`] |
//! | Make levels of detail | [`simplify`], [`remesh`], [`lod`], [`cluster_lod`] |
//! | Prepare data for mesh shaders and ray tracing | [`meshlet`], [`bounds`], [`partition`], [`micromap`] |
//! | Unwrap a mesh, pack an atlas and cast rays, as baking needs | [`atlas`], [`raycast`] |
//! | Generate extra index buffers, normals and tangents | [`indices`], [`shading`] |
//!
//! # Conventions
//!
//! - Arguments come in the order indices, vertices, options. Targets and limits count triangles, not indices.
//! - Indices are `u16` or `u32` ([`Index`]), and index lists over the same vertices are returned in the same type.
//! - Positions, normals and UVs can be anything that converts to [`Vectors`]: a slice of arrays, a field of your own
//!   vertex type, or bytes with a stride. Values that are only compared or copied are passed as a [`VertexStream`].
//! - A function that only reorders works in place. The others return their result, so you need not size a buffer.
//! - Misuse, such as an index out of range or an incomplete triangle, panics as each function documents. Decoders
//!   return an error for invalid data. Empty meshes and non-finite coordinates are valid input.
//! - Memory comes from the global allocator, and no function needs more than 32 KB of stack in an optimized build.
#![cfg_attr(
    not(any(target_arch = "x86_64", target_arch = "aarch64")),
    allow(dead_code, reason = "either the vector kernels or the scalar ones never run")
)]

pub mod analyze;
pub mod atlas;
pub mod bounds;
pub mod cluster_lod;
pub mod codec;
pub mod filter;
pub mod indices;
pub mod lod;
pub mod meshlet;
pub mod micromap;
pub mod order;
pub mod partition;
pub mod quantize;
pub mod raycast;
pub mod remesh;
pub mod shading;
pub mod simplify;
pub mod strip;
pub mod weld;

mod bits;
mod bounding_cube;
mod buckets;
mod chunks;
mod corners;
mod duplicates;
mod fifo;
mod groups;
mod index;
mod mesh;
mod numbering;
mod opposite_edges;
mod parallel;
mod prefetch;
mod quadric;
mod remap;
mod simd;
mod stream;
mod unfused;
mod vectors;

pub use index::Index;
pub use remap::Remap;
pub use stream::VertexStream;
pub use vectors::Vectors;
