//! The lossless codecs of `KHR_meshopt_compression` and `EXT_meshopt_compression`, and a codec for meshlets. All of
//! these formats were designed for meshoptimizer, which reads and writes the same streams.
//!
//! The output is byte-oriented, so that gzip or brotli can compress it further. A stream does not record its element
//! count, so a decoder takes the count from the length of its destination.
//!
//! Decoders do not allocate and never read their destination. Invalid data gives an error, after which the destination
//! holds unspecified values. Index streams do not depend on the index type, and decoding to `u16` keeps the low bits.

pub mod meshlet;
pub mod sequence;
pub mod triangles;
mod varint;
pub mod vertex;

use std::fmt;

/// The reason why a stream could not be decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeError {
    /// The vertex stride is not a multiple of 4 from 4 to 256.
    InvalidStride,
    /// The destination does not hold a whole number of vertices or triangles.
    InvalidLength,
    /// The first byte identifies another codec or an unknown version.
    UnknownHeader,
    /// The stream ends before the destination is full.
    Truncated,
    /// The stream has data left after the destination is full.
    TrailingBytes,
    /// The stream holds a value that the format forbids.
    Malformed,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::InvalidStride => "the stride is not a multiple of 4 from 4 to 256",
            Self::InvalidLength => "the decoded length is not a whole number of vertices or triangles",
            Self::UnknownHeader => "the compressed data is of another mode or an unknown version",
            Self::Truncated => "the compressed data ends too early",
            Self::TrailingBytes => "the compressed data is longer than its element count needs",
            Self::Malformed => "the compressed data is malformed",
        })
    }
}

impl std::error::Error for DecodeError {}

/// Checks that reading stopped exactly where a stream's tail begins.
fn expect_tail(unread: usize, tail: usize) -> Result<(), DecodeError> {
    match unread.cmp(&tail) {
        std::cmp::Ordering::Less => Err(DecodeError::Truncated),
        std::cmp::Ordering::Equal => Ok(()),
        std::cmp::Ordering::Greater => Err(DecodeError::TrailingBytes),
    }
}
