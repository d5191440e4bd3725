//! An image as blocks of 4 by 4 texels.

use fearless_simd::prelude::*;

use super::lanes::{LANES, Plane, TEXELS, each, from_bytes};
use crate::Pixels;

/// The texels of a block, a channel at a time.
pub(super) type Texels<const C: usize> = [[u8; TEXELS]; C];

/// Across and down.
pub(super) fn counts(pixels: &Pixels) -> [usize; 2] {
    pixels.size().map(|side| side.div_ceil(4) as usize)
}

/// The block at `index`, counted row by row. One that hangs over an edge repeats the edge.
#[inline]
pub(super) fn texels(pixels: &Pixels, index: usize) -> Texels<4> {
    let [width, height] = pixels.size().map(|side| side as usize);
    let [across, _] = counts(pixels);
    let left = index % across * 4;
    let top = index / across * 4;
    let rows: [[[u8; 4]; 4]; 4] = std::array::from_fn(|y| {
        let row = &pixels.row((top + y).min(height - 1))[left..];
        row.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|x| row[x.min(width - left - 1)]))
    });
    each!(channel in 4 => each!(texel in TEXELS => rows[texel / 4][texel % 4][channel]))
}

/// The first `C` channels of up to sixteen blocks, one in each lane. The last block fills the lanes that are left.
#[inline(always)]
pub(super) fn side_by_side<S: Simd, const C: usize, const N: usize>(simd: S, blocks: &[Texels<N>]) -> [Plane<S>; C] {
    each!(channel in C => {
        let rows = transposed(simd, each!(lane in LANES => blocks[lane.min(blocks.len() - 1)][channel]));
        each!(texel in TEXELS => from_bytes(simd, &rows[texel]))
    })
}

/// Four rounds of a perfect shuffle exchange rows and columns.
#[inline(always)]
pub(super) fn transposed<S: Simd>(simd: S, rows: [[u8; 16]; 16]) -> [[u8; 16]; 16] {
    let mut rows = each!(row in 16 => fearless_simd::u8x16::load_array(simd, rows[row]));
    for _ in 0..4 {
        let pairs = each!(row in 8 => [rows[row].zip_low(rows[row + 8]), rows[row].zip_high(rows[row + 8])]);
        rows = each!(row in 16 => pairs[row / 2][row % 2]);
    }
    each!(row in 16 => rows[row].to_array())
}
