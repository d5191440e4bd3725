//! Splits an image into blocks of 4×4 texels.

use fearless_simd::prelude::*;

use super::lanes::{LANES, Plane, TEXELS, array_of, from_bytes};
use crate::Pixels;

/// The texels of one block, stored channel by channel.
pub(super) type Texels<const C: usize> = [[u8; TEXELS]; C];

/// Returns the number of block columns and block rows.
pub(super) fn counts(pixels: &Pixels) -> [usize; 2] {
    pixels.size().map(|side| side.div_ceil(4) as usize)
}

/// Returns the block at `index`, in row-major order. A block that extends past the image repeats its edge texels.
#[inline]
pub(super) fn texels(pixels: &Pixels, index: usize) -> Texels<4> {
    let [width, height] = pixels.size().map(|side| side as usize);
    let [columns, _] = counts(pixels);
    let left = index % columns * 4;
    let top = index / columns * 4;
    let rows: [[[u8; 4]; 4]; 4] = std::array::from_fn(|y| {
        let row = &pixels.row((top + y).min(height - 1))[left..];
        row.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|x| row[x.min(width - left - 1)]))
    });
    // Shifts vectorize where loads of single bytes do not.
    let words = array_of!(texel in TEXELS => u32::from_le_bytes(rows[texel / 4][texel % 4]));
    array_of!(channel in 4 => array_of!(texel in TEXELS => (words[texel] >> (8 * channel)) as u8))
}

/// Loads the first `C` channels of up to sixteen blocks, one block in each lane. The last block fills any remaining
/// lanes.
#[inline(always)]
pub(super) fn load_lanes<S: Simd, const C: usize, const N: usize>(simd: S, blocks: &[Texels<N>]) -> [Plane<S>; C] {
    array_of!(channel in C => {
        let rows = transposed(simd, array_of!(lane in LANES => blocks[lane.min(blocks.len() - 1)][channel]));
        array_of!(texel in TEXELS => from_bytes(simd, &rows[texel]))
    })
}

/// Transposes a 16×16 byte matrix with four rounds of a perfect shuffle.
#[inline(always)]
pub(super) fn transposed<S: Simd>(simd: S, rows: [[u8; 16]; 16]) -> [[u8; 16]; 16] {
    let mut rows = array_of!(row in 16 => fearless_simd::u8x16::load_array(simd, rows[row]));
    for _ in 0..4 {
        let pairs = array_of!(row in 8 => [rows[row].zip_low(rows[row + 8]), rows[row].zip_high(rows[row + 8])]);
        rows = array_of!(row in 16 => pairs[row / 2][row % 2]);
    }
    array_of!(row in 16 => rows[row].to_array())
}
