//! The codec for one meshlet. The format is meshoptimizer's own, that of `meshopt_encodeMeshlet`. No Khronos extension
//! uses it.
//!
//! A stream records neither its counts nor its length, so store those with it. Streams are smallest after
//! [`reorder`](crate::meshlet::reorder), with the mesh's vertices in the order in which the meshlets use them.
//!
//! ```
//! use gltfpack_core::codec::meshlet;
//!
//! let encoded = meshlet::encode(&[70u32, 71, 90, 91], &[[0, 1, 2], [2, 1, 3]]);
//!
//! let mut vertices = [0u16; 4];
//! let mut triangles = [0u32; 2];
//! meshlet::decode(&mut vertices, &mut triangles, &encoded)?;
//! assert_eq!((vertices, triangles), ([70, 71, 90, 91], [0x02_01_00, 0x03_01_02]));
//! # Ok::<(), gltfpack_core::codec::DecodeError>(())
//! ```
//!
//! # Format
//!
//! | Part | Bytes |
//! | --- | --- |
//! | Deltas between vertex references | 0 to 4 for each |
//! | Explicit corners | 0 to 3 for each triangle |
//! | Zeros | Enough to make 16 with the next two parts |
//! | Control bytes | One for four references |
//! | Codes | One for two triangles, the first in the low bits |
//!
//! A *delta* is a reference minus the successor of the previous reference, or minus 0 for the first, in little-endian
//! zigzag form. Bits `k` and `k + 4` of a control byte are the low and high bit of the length of delta `k`, except that
//! `0xff` means four bytes for each. An incomplete last group is padded with deltas that the decoder drops.
//!
//! A corner is either *explicit*, stored in a byte, or the value of a counter that starts at 0 and then increments. A
//! code below 12 uses an edge of one of the last three triangles, `a b c`. Bits 2 and 3 give that triangle's age, bit 1
//! says whether the new triangle starts with `a c` or `c b`, and bit 0 says that its last corner is explicit. Codes 12
//! to 15 give all three corners, of which the first 0 to 3 are explicit. Before the first triangle, the last three
//! triangles are all zeros.

mod decode;
mod encode;
mod format;
mod vector;

use super::DecodeError;
use crate::{Index, mesh};
pub(crate) use encode::delta_len;

/// A decoded triangle, which is either `[u8; 3]` or a `u32` with the corners in its low three bytes, first corner
/// lowest.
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

/// Returns the most bytes that [`encode`] produces for a meshlet of up to `vertex_count` vertices and `triangle_count`
/// triangles.
pub const fn encoded_size_bound(vertex_count: usize, triangle_count: usize) -> usize {
    let tail = format::Tail::new(vertex_count, triangle_count);
    tail.controls * format::WINDOW + triangle_count * 3 + tail.len()
}

/// Encodes a meshlet, or only its triangles if `vertices` is empty. A triangle may be rotated when it is decoded.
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
/// Panics if there are over 256 vertices or 512 triangles.
pub fn encode<I: Index>(vertices: &[I], triangles: &[[u8; 3]]) -> Vec<u8> {
    mesh::check_meshlet_size(vertices.len(), triangles.len());
    encode::encode(vertices, triangles)
}

/// Decodes as many vertex references and triangles as the destinations hold. Corners are not checked against the number
/// of references, because a stream may have none.
///
/// ```
/// use gltfpack_core::codec::meshlet;
///
/// let mut vertices = [0u32; 3];
/// let mut triangles = [[0u8; 3]];
/// assert!(meshlet::decode(&mut vertices, &mut triangles, &meshlet::encode(&[70u16, 71, 90], &[[0, 1, 2]])).is_ok());
/// assert_eq!((vertices, triangles), ([70, 71, 90], [[0, 1, 2]]));
/// ```
///
/// # Errors
///
/// Returns an error if `encoded` is not a valid stream with exactly those counts.
pub fn decode<I: Index, T: Triangle>(
    vertices: &mut [I],
    triangles: &mut [T],
    encoded: &[u8],
) -> Result<(), DecodeError> {
    crate::simd::run(decode::Decoding { vertices, triangles, encoded })
}
