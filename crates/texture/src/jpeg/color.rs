//! Carries the weights of red, green and blue into the components of JFIF.
//!
//! The axes of YCbCr are not orthogonal under these weights, so one component can make up for a part of another's
//! error. The components are therefore quantized one after the other, and each error is fed into the later ones. This
//! is the nearest-plane method of Babai, "On Lovász' lattice reduction and the nearest lattice point problem", 1986.

use std::array::from_fn;

use rayon::prelude::*;

use super::plane::Plane;
use crate::Pixels;

pub(super) const Y: usize = 0;
pub(super) const CB: usize = 1;
pub(super) const CR: usize = 2;

/// The parts of red, green and blue in each component.
pub(super) const FROM_RGB: [[f32; 3]; 3] =
    [[0.299, 0.587, 0.114], [-0.168_736, -0.331_264, 0.5], [0.5, -0.418_688, -0.081_312]];

/// This keeps the weight matrix invertible.
const MIN_WEIGHT: f32 = 1e-4;
/// The component of the weakest channel goes first. Luma is favoured as a later one, because it has the most
/// coefficients to make up for errors with.
const LUMA_PREFERENCE: f32 = 3.0;

/// The quantization of one component.
pub(super) struct Stage {
    pub(super) component: usize,
    /// The weight of the error that is left after the later components have made up for what they can.
    pub(super) weight: f32,
    /// The multiple of this component's error that is added to each later component.
    pub(super) feedback: [f32; 3],
}

/// Returns the stages in their order for the weights of red, green and blue.
pub(super) fn stages(channels: [f32; 3]) -> [Stage; 3] {
    let channels = channels.map(|weight| weight.max(MIN_WEIGHT));
    let [red, green, blue] = channels;
    let ranks = [LUMA_PREFERENCE * green, blue, red];
    let mut order = [CB, CR, Y];
    order.sort_by(|&a, &b| ranks[a].total_cmp(&ranks[b]));

    // The stages are the LDLᵀ decomposition of the inverse of the components' weight matrix.
    let parts = FROM_RGB.map(|parts| parts.map(f64::from));
    let entry = |a: usize, b: usize| (0..3).map(|at| parts[a][at] * parts[b][at] / f64::from(channels[at])).sum();
    let mut inverse: [[f64; 3]; 3] = from_fn(|a| from_fn(|b| entry(a, b)));
    order.map(|component| {
        let row = inverse[component];
        let feedback = row.map(|value| value / row[component]);
        inverse = from_fn(|a| from_fn(|b| inverse[a][b] - feedback[a] * row[b]));
        Stage { component, weight: (1.0 / row[component]) as f32, feedback: feedback.map(|value| value as f32) }
    })
}

/// Returns the level-shifted mix of red, green and blue. The `parts` add up to 1 for luma and to 0 for chroma.
pub(super) fn plane(pixels: &Pixels, parts: [f32; 3]) -> Plane {
    Plane::from_strips(pixels.size().map(|side| side as usize), 1, |y, row| {
        for (sample, &texel) in row.iter_mut().zip(pixels.row(y)) {
            let [red, green, blue] = shifted(texel);
            *sample = parts[0] * red + parts[1] * green + parts[2] * blue;
        }
    })
}

/// Returns the level-shifted colour. The compiler vectorizes shifts of a word better than loads of its bytes.
#[inline(always)]
fn shifted(texel: [u8; 4]) -> [f32; 3] {
    let word = i32::from_le_bytes(texel);
    [(word & 255) as f32 - 128.0, (word >> 8 & 255) as f32 - 128.0, (word >> 16 & 255) as f32 - 128.0]
}

/// Returns the sum of `error` over the texels, each multiplied by the weight of its block.
pub(super) fn weighted_sum(pixels: &Pixels, blocks: &[f32], error: impl Fn([f32; 3]) -> f32 + Sync) -> f32 {
    let [width, height] = pixels.size().map(|side| side as usize);
    let of_row = |y: usize| -> f32 {
        let errors = Vec::from_iter(pixels.row(y).iter().map(|&texel| error(shifted(texel))));
        let weights = &blocks[y / 8 * width.div_ceil(8)..];
        errors.chunks(8).zip(weights).map(|(errors, weight)| weight * errors.iter().sum::<f32>()).sum()
    };
    (0..height).into_par_iter().map(of_row).collect::<Vec<_>>().into_iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_and_its_feedback_cost_the_weight_of_their_stage() {
        for channels in [[0.48, 0.48, 0.04], [0.1, 0.6, 0.3], [0.5, 0.01, 0.49]] {
            for stage in stages(channels) {
                let [y, cb, cr] = stage.feedback;
                let errors = [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb];
                let cost: f32 = errors.iter().zip(channels).map(|(error, weight)| weight * error * error).sum();
                assert!((cost - stage.weight).abs() < 1e-4, "{channels:?}: {cost} {}", stage.weight);
            }
        }
    }
}
