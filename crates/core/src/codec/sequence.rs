//! The codec for indices that are not a triangle list (mode `INDICES`).
//!
//! Each index is stored as its difference from one of two baselines, which it then replaces. Two baselines follow
//! two interleaved runs, as strips and line lists have.

use super::{DecodeError, Index, expect_tail, varint};

const HEADER: u8 = 0xd1;
/// Streams from before the specification differ only in this byte.
const OLD_HEADER: u8 = 0xd0;
const TAIL: [u8; 4] = [0; 4];
/// Zigzag differences below this fit in one byte with the baseline's bit.
const NEAR: u32 = 64;

/// The most bytes that [`encode`] returns for indices below `vertex_count`.
pub fn encoded_size_bound(index_count: usize, vertex_count: usize) -> usize {
    1 + index_count * varint::difference_len_bound(vertex_count, 1) + TAIL.len()
}

/// Encodes any sequence of indices.
///
/// # Panics
///
/// If two indices are 2^30 or more apart and the format cannot bridge them. Indices below 2^30 never are.
pub fn encode<I: Index>(indices: &[I]) -> Vec<u8> {
    let mut output = Vec::with_capacity(1 + indices.len() + indices.len() / 2 + TAIL.len());
    output.push(HEADER);

    let (mut recent, mut older, mut baseline) = (0u32, 0u32, 0);
    for &index in indices {
        let index: u32 = index.into();
        let mut difference = varint::zigzag(index.wrapping_sub(recent));
        // A jump moves the older baseline, so that the run it leaves can be taken up again.
        if difference >= NEAR {
            let from_older = varint::zigzag(index.wrapping_sub(older));
            if from_older < 1 << 31 {
                (difference, older, baseline) = (from_older, recent, baseline ^ 1);
            }
            assert!(difference < 1 << 31, "an index is too far from those before it");
        }
        varint::write(&mut output, difference << 1 | baseline);
        recent = index;
    }

    output.extend(TAIL);
    output
}

/// Decodes as many indices as `destination` holds.
///
/// # Errors
///
/// If `encoded` is not a valid stream of exactly that many indices.
pub fn decode<I: Index>(destination: &mut [I], encoded: &[u8]) -> Result<(), DecodeError> {
    let (&header, mut input) = encoded.split_first().ok_or(DecodeError::Truncated)?;
    if header != HEADER && header != OLD_HEADER {
        return Err(DecodeError::UnknownHeader);
    }

    let mut baselines = [0u32; 2];
    for index in destination {
        let code = varint::read(&mut input)?;
        let baseline = &mut baselines[code as usize & 1];
        *baseline = baseline.wrapping_add(varint::unzigzag(code >> 1));
        *index = I::truncate(*baseline);
    }
    expect_tail(input.len(), TAIL.len())
}
