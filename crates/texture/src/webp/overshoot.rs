//! Flattens chroma where a channel is 0 or 255 throughout a macroblock, as metalness and occlusion often are.
//!
//! The decoder clamps such a channel, so it may overshoot. Chroma then need not cancel the detail that luma
//! carries for the other channels.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::color::{CHROMA_PER_RGB, ColorMetric};
use super::lanes::{Blocks, array_of};
use crate::Pixels;

/// Red, green and blue may overshoot by this much before luma leaves its own range.
const LIMITS: [f32; 3] = [56.0, 28.0, 110.0];
/// The texels this far around a macroblock mix in its chroma, so they must be saturated too.
const MARGIN: usize = 2;
/// A channel counts as saturated if clamping all of it adds less distortion than this, in bits.
const MAX_DISTORTION: f32 = 15.0;
/// Its squared errors must also add up to less than this, however little the macroblock weighs.
const MAX_SQUARED_ERROR: u32 = 4096;

/// The freedom of a macroblock's chroma.
pub(super) struct Overshoot {
    /// The change in U and V for an overshoot of 1.
    direction: [f32; 2],
    /// The overshoot that a change of 1 in U and in V gives, once luma has restored the other channels.
    gauge: [f32; 2],
    limit: f32,
}

impl Overshoot {
    /// Finds the heaviest saturated channel of a macroblock, in which a squared error of 1 is worth `weight` bits.
    pub(super) fn find(pixels: &Pixels, metric: &ColorMetric, [column, row]: [usize; 2], weight: f32) -> Option<Self> {
        let [width, height] = pixels.size().map(|side| side as usize);
        let around =
            |block: usize, length: usize| (16 * block).saturating_sub(MARGIN)..length.min(16 * (block + 1) + MARGIN);
        let corner = pixels.row(16 * row)[16 * column];
        let is_saturated = |&channel: &usize| {
            let bound = if corner[channel] < 128 { 0 } else { u8::MAX };
            let error = |texel: &[u8; 4]| u32::from(texel[channel].abs_diff(bound)).pow(2);
            let mut sum = 0;
            around(row, height).all(|y| {
                sum += pixels.row(y)[around(column, width)].iter().map(error).sum::<u32>();
                sum as f32 * metric.channels[channel] * weight < MAX_DISTORTION && sum < MAX_SQUARED_ERROR
            })
        };
        // Chroma is nearly free anyway if a channel has little of the weight, or all of it.
        let candidates = (0..3).filter(|&channel| (0.1..0.99).contains(&metric.channels[channel]));
        let channel =
            candidates.filter(is_saturated).max_by(|&a, &b| metric.channels[a].total_cmp(&metric.channels[b]))?;
        let sign = if corner[channel] < 128 { -1.0 } else { 1.0 };
        Some(Self {
            direction: CHROMA_PER_RGB.map(|row| sign * row[channel]),
            gauge: metric.residual_rgb.map(|row| sign * row[channel] / (1.0 - metric.channels[channel])),
            limit: LIMITS[channel],
        })
    }

    /// Moves the `target` for U and V out to a common level of overshoot, which is at least that of a flat
    /// `prediction`.
    #[inline(always)]
    pub(super) fn flatten<S: Simd>(&self, simd: S, target: &mut [Blocks<S>; 2], prediction: [u8; 2]) {
        flatten(simd, self, target, prediction);
    }
}

#[simd]
fn flatten<S: Simd>(_simd: S, overshoot: &Overshoot, [u, v]: &mut [Blocks<S>; 2], prediction: [u8; 2]) {
    let Overshoot { direction, gauge, limit } = *overshoot;
    let levels = array_of!(index in 16 => u[index] * gauge[0] + v[index] * gauge[1]);
    let (mut lowest, mut highest) = (levels[0], levels[0]);
    for level in levels {
        (lowest, highest) = (lowest.min(level), highest.max(level));
    }
    let (lowest, highest) = (lowest.reduce_min(), highest.reduce_max());
    let predicted = f32::from(prediction[0]) * gauge[0] + f32::from(prediction[1]) * gauge[1];
    // A higher level would be flatter, but the step to the next macroblock that is not saturated would cost more.
    let level = predicted.max(lowest + 0.6 * (highest - lowest));
    for index in 0..16 {
        let amount = (-levels[index] + level).min(limit).max(0.0);
        u[index] += amount * direction[0];
        v[index] += amount * direction[1];
    }
}
