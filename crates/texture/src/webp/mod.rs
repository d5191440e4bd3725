//! Encodes WebP. The lossy encoder writes a VP8 key frame that minimizes `D + λ·bits` for an image's [`Importance`].
//!
//! Chroma is coded first, for the whole image. Luma is then fitted to the chroma that the decoder will see, so it makes
//! up for a part of chroma's error. Every prediction mode is quantized by a trellis, one in each SIMD lane, and the
//! cheapest is kept. All costs are in bits: a distortion is divided by λ.
//!
//! - Bankoski et al., "VP8 Data Format and Decoding Guide", RFC 6386, 2011. Section numbers refer to it.
//! - Zern, Massimino and Alakuijala, "WebP Image Format", RFC 9649, 2024.

mod alpha;
mod bool_coder;
mod chroma;
mod color;
mod container;
mod frame;
mod inheritance;
mod lanes;
#[cfg_attr(not(feature = "libwebp"), path = "../fallback/webp.rs")]
mod lossless;
mod luma;
mod modes;
mod overshoot;
mod predict;
mod quantizer;
mod rates;
mod segments;
mod tables;
#[cfg(test)]
mod tests;
mod tokens;
mod transform;
mod trellis;
mod wavefront;
mod weights;

use color::ColorMetric;
use frame::Frame;
pub(crate) use lossless::encode as encode_lossless;
use modes::ModeBudget;
use segments::Segments;
use weights::Weights;

use crate::basis::lanes::InstructionSet;
use crate::{Error, Importance, Pixels, Result};

/// The frame header has 14 bits for the width and for the height.
const MAX_SIDE: u32 = (1 << 14) - 1;

/// Encodes a lossy WebP that minimizes `D + lambda·bits`, with the distortion `D` that `importance` defines.
///
/// The colour of transparent texels is preserved. A channel of weight zero may come out with any values.
pub(crate) fn encode(pixels: &Pixels, importance: &Importance, lambda: f32) -> Result<Vec<u8>> {
    if pixels.size().iter().any(|&side| side > MAX_SIDE) {
        return Err(Error::Encoder(format!("a side of a lossy WebP has at most {MAX_SIDE} pixels")));
    }
    let lambda = lambda.clamp(1e-3, 1e6);
    let (frame, alpha) = rayon::join(
        || code_frame(InstructionSet::new(), pixels, importance, lambda).write(),
        || alpha::encode(pixels, importance.channels()[3], lambda),
    );
    Ok(container::write(pixels.size(), &frame?, alpha?.as_deref()))
}

/// What both passes know about the image before they start.
struct Plan {
    simd: InstructionSet,
    /// The number of macroblocks in a row and in a column.
    grid: [usize; 2],
    metric: ColorMetric,
    weights: Weights,
    segments: Segments,
}

fn code_frame(simd: InstructionSet, pixels: &Pixels, importance: &Importance, lambda: f32) -> Frame {
    let size = pixels.size();
    let grid = size.map(|side| side.div_ceil(16) as usize);
    let budget = ModeBudget::new(grid[0] * grid[1]);
    let metric = ColorMetric::new(importance.channels());
    let weights = Weights::new(pixels, importance, &metric, lambda);
    let segments = Segments::new(pixels, &metric, &weights, budget.has_flags);
    let plan = Plan { simd, grid, metric, weights, segments };

    let chroma = chroma::code(&plan, pixels, color::chroma_planes(pixels, importance.levels()[0]), budget);
    let target = color::luma_plane(pixels, &plan.metric, |plane, x, y| &chroma[y / 8][x].samples[plane][y % 8]);
    let luma = luma::code(&plan, target, &chroma, budget);
    Frame { size, segments: plan.segments, has_skip_flags: budget.has_flags, luma, chroma }
}
