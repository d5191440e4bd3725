//! The integers of the index codecs, which are zigzag deltas in unsigned LEB128.

use super::DecodeError;

pub(super) const MAX_LEN: usize = 5;
pub(super) const CONTINUATION: u8 = 0x80;

/// Maps the wrapped deltas 0, -1, 1, -2 and so on to 0, 1, 2, 3.
#[inline]
pub(super) fn zigzag(difference: u32) -> u32 {
    difference << 1 ^ (difference as i32 >> 31) as u32
}

#[inline]
pub(super) fn unzigzag(code: u32) -> u32 {
    code >> 1 ^ (code & 1).wrapping_neg()
}

/// Returns the most bytes that a delta between two indices takes, with `tag_bits` more bits below it.
pub(super) fn difference_len_bound(vertex_count: usize, tag_bits: u32) -> usize {
    let index_bits = usize::BITS - vertex_count.saturating_sub(1).leading_zeros();
    MAX_LEN.min((index_bits + 1 + tag_bits).div_ceil(7) as usize)
}

#[inline(always)]
pub(super) fn write(mut value: u32, mut emit: impl FnMut(u8)) {
    while value >= u32::from(CONTINUATION) {
        emit(value as u8 | CONTINUATION);
        value >>= 7;
    }
    emit(value as u8);
}

/// Reads an integer from the front of `input`. Both codecs end in a tail, so any valid stream has five bytes left.
#[inline(always)]
pub(super) fn read(input: &mut &[u8]) -> Result<u32, DecodeError> {
    let bytes = input.first_chunk::<MAX_LEN>().ok_or(DecodeError::Truncated)?;
    let mut value = 0;
    for (index, byte) in bytes.iter().enumerate() {
        value |= u32::from(byte & !CONTINUATION) << (7 * index);
        if byte & CONTINUATION == 0 {
            *input = &input[index + 1..];
            return Ok(value);
        }
    }
    Err(DecodeError::Malformed)
}
