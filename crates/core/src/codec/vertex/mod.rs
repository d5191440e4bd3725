//! The codec for vertex attributes and any other fixed-size elements (mode `ATTRIBUTES`).
//!
//! Each byte is stored as its difference from the vertex before, in as few bits as its neighbours allow. So quantize
//! the vertices, and order them for locality, before encoding.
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
    /// The only one that `EXT_meshopt_compression` allows.
    V0,
    /// Smaller and as fast to decode. Needs `KHR_meshopt_compression`.
    V1,
}

/// How many of version 1's choices the encoder tries. Version 0 has none, and decoding is as fast for any effort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// Takes differences between bytes, and uses one set of bit widths.
    Fastest,
    /// Also tries the narrow set of bit widths.
    Fast,
    /// Also tries differences between 16-bit values.
    #[default]
    Default,
    /// Also tries XOR between 32-bit values, which suits floats and packed fields.
    Best,
}

/// The version that a stream claims, if it starts like one of these.
pub fn version(encoded: &[u8]) -> Option<Version> {
    [Version::V0, Version::V1].into_iter().find(|version| encoded.first() == Some(&version.header()))
}

/// The most bytes that [`encode`] returns for `count` vertices.
///
/// # Panics
///
/// If `stride` is not a multiple of 4 from 4 to 256.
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
/// If `stride` is not a multiple of 4 from 4 to 256, or `vertices` does not hold whole vertices.
pub fn encode(vertices: &[u8], stride: usize, version: Version, effort: Effort) -> Vec<u8> {
    encode_loosely(vertices, stride, version, effort, 0.0)
}

/// The `least_saving` for [`encode_loosely`] that takes most of its gain for little length.
pub const DEFAULT_LEAST_SAVING: f32 = 0.45;

/// As [`encode`], for a stream that gzip or brotli will follow. It is longer before them, shorter after, and faster to
/// decode.
///
/// They count and match whole bytes, which packing several differences into one hides from them. So the differences in
/// one byte of a block of vertices are packed only if that saves the share `least_saving` of them, from 0 to 1.
///
/// ```
/// use gltfpack_core::codec::vertex::{self, Effort, Version};
///
/// let vertices: Vec<u8> = (0..1000u32).flat_map(|at| [(at * 5) as u8, 0, 0, 0]).collect();
/// let [tight, loose] = [0.0, 0.6].map(|saving| vertex::encode_loosely(&vertices, 4, Version::V0, Effort::Fast, saving));
/// assert!(tight.len() < 700 && loose.len() > 1000);
/// ```
///
/// # Panics
///
/// As [`encode`].
pub fn encode_loosely(vertices: &[u8], stride: usize, version: Version, effort: Effort, least_saving: f32) -> Vec<u8> {
    encode::encode(vertices, format::Layout::expect(version, stride), effort, least_saving)
}

/// Decodes as many vertices of `stride` bytes as `destination` holds, from a stream of either version.
///
/// ```
/// use gltfpack_core::codec::vertex::{self, Effort, Version};
///
/// let (encoded, mut loaded) = (vertex::encode(&[1, 0, 2, 0], 4, Version::V1, Effort::Best), [[0u16; 2]]);
/// assert!(vertex::decode(bytemuck::cast_slice_mut(&mut loaded), 4, &encoded).is_ok());
/// assert_eq!(loaded, [[1, 2]]);
/// ```
///
/// # Errors
///
/// If `stride` is not a multiple of 4 from 4 to 256, `destination` does not hold whole vertices, or `encoded` is not
/// a valid stream of exactly that many.
pub fn decode(destination: &mut [u8], stride: usize, encoded: &[u8]) -> Result<(), DecodeError> {
    decode::decode(destination, stride, encoded)
}
