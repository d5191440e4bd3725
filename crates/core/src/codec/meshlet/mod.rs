//! The codec for one meshlet, with the bytes of meshoptimizer's `meshopt_encodeMeshlet`. No glTF extension uses it.
//!
//! A stream records neither its counts nor its length, so store those beside it. It is smallest after
//! [`reorder`](crate::meshlet::reorder), with the mesh's vertices in the order in which the meshlets use them.
//!
//! ```
//! use gltfpack_core::codec::meshlet;
//!
//! let encoded = meshlet::encode(&[70u32, 71, 90, 91], &[[0, 1, 2], [2, 1, 3]]);
//!
//! let (mut vertices, mut triangles) = ([0u16; 4], [0u32; 2]);
//! meshlet::decode(&mut vertices, &mut triangles, &encoded)?;
//! assert_eq!((vertices, triangles), ([70, 71, 90, 91], [0x02_01_00, 0x03_01_02]));
//! # Ok::<(), gltfpack_core::codec::DecodeError>(())
//! ```
//!
//! # Format
//!
//! | Part | Bytes |
//! | --- | --- |
//! | Steps between vertex references | 0 to 4 for each |
//! | Spelled-out corners | 0 to 3 for each triangle |
//! | Zeros | Enough to make 16 with the next two parts |
//! | Controls | One for four references |
//! | Codes | One for two triangles, the first in the low bits |
//!
//! A *step* is how far a reference is from the one after the previous, or from 0 at first, in little-endian zigzag
//! form. Bits `k` and `k + 4` of a control are the low and the high bit of the length of its step `k`, but `0xff`
//! means four bytes for each. A short last group is filled up with steps that are dropped.
//!
//! A corner is either *spelled out* in a byte, or is the value of a counter that starts at 0 and then goes up by one.
//! A code below 12 builds on one of the last three triangles, `a b c`: bits 2 and 3 say how many lie between, bit 1
//! whether the new one starts with `a c` or `c b`, and bit 0 that its last corner is spelled out. Codes 12 to 15 give
//! all three corners, and spell out the first 0 to 3 of them. Before the first triangle, the last three are zeros.

mod decode;
mod encode;
mod format;
mod vector;

use super::DecodeError;
use crate::Index;
use crate::meshlet::Limits;
pub(crate) use encode::step_len;

/// A decoded triangle: `[u8; 3]`, or a `u32` with the corners in its low three bytes, first lowest.
pub trait Triangle: sealed::Triangle {}
impl Triangle for [u8; 3] {}
impl Triangle for u32 {}

mod sealed {
    pub trait Triangle: bytemuck::Pod {
        fn from_low_bytes(word: u32) -> Self;
    }

    impl Triangle for [u8; 3] {
        #[inline]
        fn from_low_bytes(word: u32) -> Self {
            [word as u8, (word >> 8) as u8, (word >> 16) as u8]
        }
    }

    impl Triangle for u32 {
        #[inline]
        fn from_low_bytes(word: u32) -> Self {
            word
        }
    }
}

/// The most bytes that [`encode`] returns for a meshlet of up to so many vertices and triangles.
pub const fn encoded_size_bound(vertex_count: usize, triangle_count: usize) -> usize {
    let tail = format::Tail::new(vertex_count, triangle_count);
    tail.controls * format::WINDOW + triangle_count * 3 + tail.len()
}

/// Encodes a meshlet, or with no `vertices` only its triangles. A triangle may come back rotated.
///
/// meshoptimizer decodes up to 256 triangles.
///
/// ```
/// use gltfpack_core::codec::meshlet;
///
/// assert!(meshlet::encode(&[70u16, 71, 90], &[[0, 1, 2]]).len() <= meshlet::encoded_size_bound(3, 1));
/// ```
///
/// # Panics
///
/// If there are over 256 vertices or 512 triangles.
pub fn encode<I: Index>(vertices: &[I], triangles: &[[u8; 3]]) -> Vec<u8> {
    Limits::check_contents(vertices.len(), triangles.len());
    encode::encode(vertices, triangles)
}

/// Decodes as many references and triangles as the destinations hold. Corners are not checked against the count of
/// references, since a stream may have none.
///
/// ```
/// use gltfpack_core::codec::meshlet;
///
/// let (mut vertices, mut triangles) = ([0u32; 3], [[0u8; 3]]);
/// assert!(meshlet::decode(&mut vertices, &mut triangles, &meshlet::encode(&[70u16, 71, 90], &[[0, 1, 2]])).is_ok());
/// assert_eq!((vertices, triangles), ([70, 71, 90], [[0, 1, 2]]));
/// ```
///
/// # Errors
///
/// If `encoded` is not a valid stream of exactly that many.
pub fn decode<I: Index, T: Triangle>(
    vertices: &mut [I],
    triangles: &mut [T],
    encoded: &[u8],
) -> Result<(), DecodeError> {
    crate::simd::run(decode::Decoding { vertices, triangles, encoded })
}
