//! Encodes the `ALPH` chunk: alpha is quantized, and then compressed without further loss.

use super::lossless;
use crate::{Pixels, Result};

/// The chunk's first byte says that a lossless stream follows, with no filter.
const LOSSLESS: u8 = 1;
/// A lossless file has this many bytes before the stream: the RIFF header, the chunk header and the image's size.
const HEADER_BYTES: usize = 12 + 8 + 5;
/// With fewer steps than this, a gradient turns into visible bands at any distance.
const MIN_STEPS: u32 = 7;

/// Returns the payload of the chunk, or `None` if the image is opaque or the `weight` of its alpha is zero.
pub(super) fn encode(pixels: &Pixels, weight: f32, lambda: f32) -> Result<Option<Vec<u8>>> {
    if weight <= 0.0 || pixels.is_opaque() {
        return Ok(None);
    }
    let levels = levels(2.5 * (lambda / weight).sqrt());
    let values = Vec::from_iter(pixels.texels().iter().map(|texel| levels[usize::from(texel[3])]));
    let file = lossless::encode_green(&values, pixels.size())?;
    Ok(Some([&[LOSSLESS], &file[HEADER_BYTES..]].concat()))
}

/// Maps each value to the nearest of some levels that are about `step` apart, and include 0 and 255.
fn levels(step: f32) -> [u8; 256] {
    // With an odd number of steps no value crosses one half, which is the usual cutoff of a mask.
    let steps = ((255.0 / step) as u32).clamp(MIN_STEPS, 255) | 1;
    std::array::from_fn(|value| (((value as u32 * steps + 127) / 255 * 255 + steps / 2) / steps) as u8)
}
