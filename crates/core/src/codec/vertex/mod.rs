//! meshoptimizer's codec for vertex attributes and other fixed-size elements (mode `ATTRIBUTES`).
//!
//! Each byte is stored as a delta from the previous vertex, in as few bits as the neighbouring deltas allow. So before
//! encoding, quantize the vertices and order them for locality.
//!
//! ```
//! use gltfpack_core::codec::vertex::{self, Effort, Version};
//!
//! let vertices: Vec<u8> = (0..1000u32).flat_map(u32::to_le_bytes).collect();
//! let encoded = vertex::encode(&vertices, 4, Version::V1, Effort::Default);
//! assert!(encoded.len() < vertices.len() / 4);
//!
//! let mut decoded = vec![0; vertices.len()];
//! vertex::decode(&mut decoded, 4, &encoded)?;
//! assert_eq!(decoded, vertices);
//! # Ok::<(), gltfpack_core::codec::DecodeError>(())
//! ```

mod decode;
mod encode;
mod format;
mod kernel;
mod plan;

use super::DecodeError;

/// The version of the bitstream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// Version 0 is the only one that `EXT_meshopt_compression` allows.
    V0,
    /// Version 1 is smaller and decodes as fast. It needs `KHR_meshopt_compression`.
    V1,
}

/// The compression level, which decides how many of version 1's modes the encoder tries. It has no effect on version 0
/// or on decoding speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// The encoder uses byte deltas and one set of bit widths.
    Fastest,
    /// The encoder also tries the narrow set of bit widths.
    Fast,
    /// The encoder also tries 16-bit deltas.
    #[default]
    Default,
    /// The encoder also tries 32-bit XOR deltas, which suit floats and packed fields.
    Best,
}

/// Returns the version in a stream's header, or `None` if it is not a vertex stream.
pub fn version(encoded: &[u8]) -> Option<Version> {
    [Version::V0, Version::V1].into_iter().find(|version| encoded.first() == Some(&version.header()))
}

/// Returns the most bytes that [`encode`] produces for `count` vertices of `stride` bytes.
///
/// # Panics
///
/// Panics if `stride` is not a multiple of 4 from 4 to 256.
pub fn encoded_size_bound(count: usize, stride: usize) -> usize {
    let bound = |version| format::Layout::expect(version, stride).stream_bound(count);
    bound(Version::V0).max(bound(Version::V1))
}

/// Encodes vertices of `stride` bytes each. Padding bytes are stored too, so they should be zero.
///
/// ```
/// use gltfpack_core::codec::vertex::{self, Effort, Version};
///
/// let encoded = vertex::encode(&[7; 800], 8, Version::V0, Effort::Default);
/// assert!(encoded.len() <= vertex::encoded_size_bound(100, 8));
/// assert_eq!(vertex::version(&encoded), Some(Version::V0));
/// ```
///
/// # Panics
///
/// Panics if `stride` is not a multiple of 4 from 4 to 256, or `vertices` does not hold whole vertices.
pub fn encode(vertices: &[u8], stride: usize, version: Version, effort: Effort) -> Vec<u8> {
    encode_loosely(vertices, stride, version, effort, 0.0)
}

/// A `min_saving` for [`encode_loosely`] that gets most of the gain after brotli for a small increase before it.
pub const DEFAULT_LEAST_SAVING: f32 = 0.45;

/// Encodes vertices like [`encode`], for a stream that gzip or brotli will compress again. The stream is larger before
/// that step, smaller after it, and faster to decode.
///
/// Those compressors model whole bytes, and packing several deltas into a byte hides patterns from them. So the deltas
/// of one byte position in a block of vertices are bit-packed only if that saves at least the fraction `min_saving` of
/// their size, from 0 to 1.
///
/// ```
/// use gltfpack_core::codec::vertex::{self, Effort, Version};
///
/// let vertices: Vec<u8> = (0..1000u32).flat_map(|at| [(at * 5) as u8, 0, 0, 0]).collect();
/// let encode = |min_saving| vertex::encode_loosely(&vertices, 4, Version::V0, Effort::Fast, min_saving);
/// let [tight, loose] = [0.0, 0.6].map(encode);
/// assert!(tight.len() < 700 && loose.len() > 1000);
/// ```
///
/// # Panics
///
/// Panics in the same cases as [`encode`].
pub fn encode_loosely(vertices: &[u8], stride: usize, version: Version, effort: Effort, min_saving: f32) -> Vec<u8> {
    encode::encode(vertices, format::Layout::expect(version, stride), effort, min_saving)
}

/// Decodes as many vertices of `stride` bytes as `destination` holds, from a stream of either version.
///
/// ```
/// use gltfpack_core::codec::vertex::{self, Effort, Version};
///
/// let encoded = vertex::encode(&[1, 0, 2, 0], 4, Version::V1, Effort::Best);
/// let mut loaded = [[0u16; 2]];
/// assert!(vertex::decode(bytemuck::cast_slice_mut(&mut loaded), 4, &encoded).is_ok());
/// assert_eq!(loaded, [[1, 2]]);
/// ```
///
/// # Errors
///
/// Returns an error if `stride` is not a multiple of 4 from 4 to 256, `destination` does not hold whole vertices, or
/// `encoded` is not a valid stream of exactly that many vertices.
pub fn decode(destination: &mut [u8], stride: usize, encoded: &[u8]) -> Result<(), DecodeError> {
    decode::decode(destination, stride, encoded)
}
