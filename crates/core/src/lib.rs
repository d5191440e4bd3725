//! Mesh algorithms and codecs on slices: what an engine uses meshoptimizer for, in pure Rust. The crate knows nothing
//! of glTF and does no I/O.
//!
//! ```
//! use gltfpack_core::codec::triangles::{self, Version};
//! use gltfpack_core::{Vectors, VertexStream, order, weld};
//!
//! #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
//! #[repr(C)]
//! struct Vertex {
//!     position: [f32; 3],
//!     uv: [f32; 2],
//! }
//!
//! let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
//! let soup = corners.map(|[u, v]| Vertex { position: [u, v, 0.0], uv: [u, v] });
//!
//! let welded = weld::exact(&[VertexStream::new(&soup)]);
//! let (vertices, mut indices) = (welded.apply_to_vertices(&soup), welded.table().to_vec());
//! order::for_vertex_cache(&mut indices, vertices.len());
//! order::for_overdraw(&mut indices, Vectors::field(&vertices, |vertex| &vertex.position), 1.05);
//! let vertices = order::for_vertex_fetch(&mut indices, vertices.len()).apply_to_vertices(&vertices);
//!
//! let encoded = triangles::encode(&indices, Version::V1);
//! assert_eq!((vertices.len(), encoded.len()), (4, 19));
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Index a mesh and order it for the GPU | [`weld`], [`order`], [`analyze`] |
//! | Store it | [`quantize`], [`filter`], [`codec`], [`strip`] |
//! | Make levels of detail | [`simplify`], [`remesh`], [`lod`], [`cluster_lod`] |
//! | Feed mesh shaders and ray tracing | [`meshlet`], [`bounds`], [`partition`], [`micromap`] |
//! | Add what other passes need | [`indices`], [`shading`] |
//!
//! # Conventions
//!
//! - Arguments come as indices, vertices, options. Targets and limits count triangles, not indices.
//! - Indices are `u16` or `u32` ([`Index`]), and lists over the same vertices come back in the same type.
//! - Positions, normals and UVs are anything that converts to [`Vectors`]: a slice of arrays, a field of your own
//!   vertex type, or bytes with a stride. Values that are only compared or copied are a [`VertexStream`].
//! - A function that only reorders works in place. The others return what they make, and need no size bounds.
//! - Misuse, such as an index out of range or a part of a triangle, panics as each function states. Bad bytes give a
//!   decoder's error. Empty meshes and coordinates that are not finite are no misuse.
//! - Memory comes from the global allocator, and no function needs more than 32 KB of stack in an optimized build.
//!
//! # Threads
//!
//! With the default feature `rayon`, large inputs run on the current rayon pool. They are split by their size, never by
//! the thread count, so every result is the same on any pool and without the feature. Turn it off for WebAssembly.

#![cfg_attr(
    not(any(target_arch = "x86_64", target_arch = "aarch64")),
    allow(dead_code, reason = "no backend runs the vector kernels")
)]

pub mod analyze;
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
pub mod remesh;
pub mod shading;
pub mod simplify;
pub mod strip;
pub mod weld;

mod bits;
mod buckets;
mod corners;
mod fifo;
mod groups;
mod index;
mod mesh;
mod numbering;
mod parallel;
mod quadric;
mod remap;
mod repeats;
mod runs;
mod simd;
mod stream;
mod twins;
mod vectors;
mod warm;

pub use index::Index;
pub use remap::Remap;
pub use stream::VertexStream;
pub use vectors::Vectors;
