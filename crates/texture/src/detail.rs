//! Finds the resolution that holds no detail.

use std::ops::Range;

use rayon::prelude::*;

use crate::{Codec, Importance, Pixels, Usage, halve, mips};

/// No side is halved to fewer texels than this, since so small an image has few bytes to save.
const MIN_SIDE: u32 = 64;
/// Errors are measured in blocks with this many texels per side.
const BLOCK_SIDE: usize = 8;
/// This many rows of blocks are halved before the whole image is.
const PROBED_ROWS: usize = 6;
/// A codec leaves a mean squared error of about 0.7 lambda in an image that is full of detail. Halving may add this
/// many times lambda to the whole image, and the second figure to its worst block, so that a small label stays sharp.
const MAX_MEAN_ERROR: f32 = 0.3;
const MAX_BLOCK_ERROR: f32 = 5.0;
/// Halving leaves a smooth image at most these mean squared errors, on average and in its worst block. They are PSNRs of
/// 38 and 24 dB.
const MAX_SMOOTH_ERRORS: [f32; 2] = [10.3, 259.0];
const SMOOTH_BLOCK_SIDE: usize = 32;

/// Returns the image at half its size, if enlarging that again loses much less than `codec` does at `lambda`.
pub(crate) fn halved_without_loss(
    pixels: &Pixels,
    codec: Codec,
    lambda: f32,
    usage: &Usage,
    importance: &Importance,
) -> Option<Pixels> {
    let multiple = if codec.is_ktx2() { 8 } else { 2 };
    let can_halve = pixels.size().iter().all(|&side| side >= 2 * MIN_SIDE && side % multiple == 0);
    if !can_halve || usage.is_pixelated || codec.is_lossless() {
        return None;
    }
    let halved = |pixels: &Pixels| mips::resized(pixels, pixels.size().map(|side| side / 2), usage);
    let weights = importance.of_blocks(pixels.size(), BLOCK_SIDE as u32);
    let rows = Vec::from_iter(weights.chunks((pixels.size()[0] as usize).div_ceil(BLOCK_SIDE)));
    let error_of_row = |pixels: &Pixels, half: &Pixels, row: usize, weights: &[f32]| {
        let mut sum = 0.0;
        for (column, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            let error = weight * block_error(pixels, half, [column, row], importance.channels());
            sum += Some(error).filter(|&error| error <= MAX_BLOCK_ERROR * lambda)?;
        }
        Some(sum)
    };
    // Most images have detail in many places, so a few rows of blocks tell that. The filter also reads the rows beside them.
    for row in (1..=PROBED_ROWS).map(|probe| probe * (rows.len() - 1) / (PROBED_ROWS + 1)) {
        let strip = pixels.rows((row - 1) * BLOCK_SIDE..(row + 2) * BLOCK_SIDE);
        error_of_row(&strip, &halved(&strip), 1, rows[row])?;
    }
    let half = halved(pixels);
    let errors = rows.par_iter().enumerate().map(|(row, weights)| error_of_row(pixels, &half, row, weights));
    let errors: Vec<f32> = errors.collect::<Option<_>>()?;
    (errors.iter().sum::<f32>() <= MAX_MEAN_ERROR * lambda * weights.iter().sum::<f32>()).then_some(half)
}

/// Returns whether an image looks nearly the same where a GPU magnifies its second mip level in place of its first.
pub fn is_smooth(pixels: &Pixels, is_srgb: bool) -> bool {
    let half = halve(pixels, is_srgb);
    let [columns, rows] = half.size().map(|side| 2 * side as usize / SMOOTH_BLOCK_SIDE);
    let of_block = |block: usize| {
        let [left, top] = [block % columns, block / columns].map(|start| start * SMOOTH_BLOCK_SIDE);
        let sums = squared_errors(pixels, &half, left..left + SMOOTH_BLOCK_SIDE, top..top + SMOOTH_BLOCK_SIDE);
        sums.into_iter().fold(0, u32::max) as f32 / SMOOTH_BLOCK_SIDE.pow(2) as f32
    };
    let errors: Vec<f32> = (0..columns * rows).into_par_iter().map(of_block).collect();
    let [max_mean, max_block] = MAX_SMOOTH_ERRORS;
    errors.iter().sum::<f32>() < max_mean * errors.len() as f32 && errors.iter().all(|&error| error <= max_block)
}

/// Returns the sum of each channel's squared errors in a rectangle, after the bilinear enlargement of `half`.
fn squared_errors(pixels: &Pixels, half: &Pixels, columns: Range<usize>, rows: Range<usize>) -> [u32; 4] {
    let mut sums = [0u32; 4];
    for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
        let [exact, enlarged] = [pixels.row(y)[x], half.doubled_at(x, y)];
        sums =
            std::array::from_fn(|channel| sums[channel] + u32::from(exact[channel].abs_diff(enlarged[channel])).pow(2));
    }
    sums
}

/// Returns the mean squared error of one block after the bilinear enlargement of `half`.
fn block_error(pixels: &Pixels, half: &Pixels, block: [usize; 2], channel_weights: [f32; 4]) -> f32 {
    let [columns, rows] =
        [0, 1].map(|axis| block[axis] * BLOCK_SIDE..(pixels.size()[axis] as usize).min((block[axis] + 1) * BLOCK_SIDE));
    let sums = squared_errors(pixels, half, columns.clone(), rows.clone());
    let weighted: f32 = sums.into_iter().zip(channel_weights).map(|(sum, weight)| sum as f32 * weight).sum();
    weighted / (columns.len() * rows.len()) as f32
}
