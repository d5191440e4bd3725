//! Fits a line, which is two endpoints and a weight for each texel, to sixteen blocks at once.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Effort;
use super::modes::{EndpointRange, SPACING_BIAS};
use super::moments::{Moments, Scatter};
use crate::basis::lanes::{Best, Floats, Plane, TEXELS, array_of, blend, splat, square, sum};

/// The error after transcoding to BC7, which is what desktop GPUs sample, has this weight in the total error.
const BC7_ERROR_WEIGHT: f32 = 0.3;
/// The estimated squared error that BC7 adds to a line through one subset or one plane of a block.
const BC7_ADDED_ERROR: f32 = 4.0;

pub(super) type Endpoints<S, const C: usize> = [[Floats<S>; C]; 2];

/// The quantization of weights and endpoints in a mode.
#[derive(Clone, Copy)]
pub(super) struct Quantization<S: Simd> {
    /// The largest quantized weight.
    pub(super) max_weight: Floats<S>,
    pub(super) spacing: Floats<S>,
    /// The index of the last value in the lower half of the endpoint range.
    pub(super) last_index: Floats<S>,
}

impl<S: Simd> Quantization<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, range: &EndpointRange, max_weight: u8) -> Self {
        let last_index = splat(simd, (range.count() / 2 - 1) as f32);
        Self { max_weight: splat(simd, max_weight.into()), spacing: splat(simd, range.spacing), last_index }
    }

    /// Returns the nearest value that an endpoint channel can have.
    #[inline(always)]
    pub(super) fn quantize_endpoint(&self, value: Floats<S>) -> Floats<S> {
        let folded = value.min(255.0 - value).max(0.0);
        let rank = (folded / self.spacing).floor().min(self.last_index - 1.0);
        let [below, above] = array_of!(step in 2 => ((rank + step as f32) * self.spacing + SPACING_BIAS).floor());
        let nearest = (folded + folded).simd_gt(below + above).select(above, below);
        value.simd_gt(127.5).select(255.0 - nearest, nearest)
    }

    /// Dequantizes weights to interpolation factors from 0 to 64.
    #[inline(always)]
    pub(super) fn fractions(&self, weights: &Plane<S>) -> Plane<S> {
        let step = 64.001 / self.max_weight;
        array_of!(texel in TEXELS => {
            let fraction = (weights[texel] * step).floor();
            fraction.simd_gt(32.0).select(fraction + 1.0, fraction).min(64.0)
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Line<S: Simd, const C: usize> {
    pub(super) endpoints: Endpoints<S, C>,
    pub(super) weights: Plane<S>,
    /// The squared error, blended between decoding as ASTC and decoding as BC7.
    pub(super) error: Floats<S>,
}

impl<S: Simd, const C: usize> Line<S, C> {
    #[inline(always)]
    fn keep_better(&mut self, other: &Self) {
        let is_better = other.error.simd_lt(self.error);
        blend(is_better, self.endpoints.as_flattened_mut(), other.endpoints.as_flattened());
        blend(is_better, &mut self.weights, &other.weights);
        self.error = self.error.min(other.error);
    }
}

/// Decodes one channel as ASTC does, which interpolates in 16 bits and keeps the upper 8.
#[inline(always)]
pub(super) fn interpolated<S: Simd>(low: Floats<S>, high: Floats<S>, fraction: Floats<S>) -> Floats<S> {
    const SCALE: f32 = 257.0 / 16384.0;
    ((high - low) * SCALE).mul_add(fraction, low * (64.0 * SCALE) + 32.0 / 16384.0).floor()
}

/// The part of a block that one line covers: all of it, one subset of its texels, or the channels of one weight plane.
pub(super) struct Part<S: Simd, const C: usize> {
    /// Texels and channels outside the part are zero.
    pub(super) texels: [Plane<S>; C],
    /// This is one for each texel of the part, and zero for the others.
    pub(super) members: Plane<S>,
    /// The part has all texels and all channels.
    is_whole: bool,
    /// The reciprocal of the number of texels in the part.
    inverse_count: Floats<S>,
    pub(super) mean: [Floats<S>; C],
    pub(super) scatter: Scatter<S, C>,
    /// The projection of each texel onto the principal axis, relative to the mean.
    pub(super) projections: Plane<S>,
    /// The colours on the principal axis at the smallest and the largest projection.
    extremes: Endpoints<S, C>,
}

impl<S: Simd, const C: usize> Part<S, C> {
    /// Selects a part of `block`. Each element of `members` and `channels` is one or zero.
    #[simd]
    pub(super) fn new(simd: S, block: &[Plane<S>; C], members: &Plane<S>, channels: &[Floats<S>; C]) -> Self {
        let texels =
            array_of!(channel in C => array_of!(i in TEXELS => block[channel][i] * members[i] * channels[channel]));
        let inverse_count = sum!(i in TEXELS => members[i]).recip();
        let (mean, scatter) = Moments::of(simd, &texels, u16::MAX).centred(inverse_count);
        let axis = scatter.axis();
        let centre = sum!(channel in C => mean[channel] * axis[channel]);
        let projections =
            array_of!(i in TEXELS => (sum!(channel in C => texels[channel][i] * axis[channel]) - centre) * members[i]);
        let mut range = [splat(simd, 0.0); 2];
        for projection in projections {
            range = [range[0].min(projection), range[1].max(projection)];
        }
        let extremes =
            array_of!(endpoint in 2 => array_of!(channel in C => mean[channel] + axis[channel] * range[endpoint]));
        let is_whole =
            (sum!(channel in C => channels[channel]) / inverse_count).simd_eq((C * TEXELS) as f32).all_true();
        Self { texels, members: *members, is_whole, inverse_count, mean, scatter, projections, extremes }
    }

    /// Alternates between fitting endpoints and choosing weights, and returns the best line that it has seen.
    #[simd]
    pub(super) fn fit(&self, simd: S, quantization: &Quantization<S>, effort: Effort) -> Line<S, C> {
        let mut endpoints = array_of!(endpoint in 2 => array_of!(channel in C => quantization.quantize_endpoint(self.extremes[endpoint][channel])));
        let mut best =
            self.line(simd, quantization, endpoints, self.nearest_weights(&endpoints, quantization.max_weight));
        let mut weights = best.weights;
        for _ in 0..effort.refits {
            endpoints = self.solve_endpoints(&quantization.fractions(&weights), &[*quantization; C]);
            weights = self.nearest_weights(&endpoints, quantization.max_weight);
            best.keep_better(&self.line(simd, quantization, endpoints, weights));
        }
        for _ in 0..effort.refinements {
            weights = self.refined_weights(quantization, &best);
            endpoints = self.refined_endpoints(quantization, &best.endpoints, &quantization.fractions(&weights));
            best.keep_better(&self.line(simd, quantization, endpoints, weights));
        }
        best
    }

    /// Returns the best line that has the given weights.
    #[simd]
    pub(super) fn fit_to_weights(&self, simd: S, quantization: &Quantization<S>, weights: &Plane<S>) -> Line<S, C> {
        self.line(
            simd,
            quantization,
            self.solve_endpoints(&quantization.fractions(weights), &[*quantization; C]),
            *weights,
        )
    }

    #[simd]
    fn line(&self, _: S, quantization: &Quantization<S>, endpoints: Endpoints<S, C>, weights: Plane<S>) -> Line<S, C> {
        let error = self.error(&endpoints, &quantization.fractions(&weights));
        let in_bc7 = if self.is_whole {
            self.error_in_bc7(&endpoints, &weights, quantization.max_weight)
        } else {
            error + BC7_ADDED_ERROR
        };
        Line { endpoints, weights, error: error + (in_bc7 - error) * BC7_ERROR_WEIGHT }
    }

    /// Tries the adjacent values of each weight, because projection ignores the decoder's rounding.
    #[inline(always)]
    fn refined_weights(&self, quantization: &Quantization<S>, line: &Line<S, C>) -> Plane<S> {
        let [low, high] = &line.endpoints;
        let mut best = [Best::new(line.error.token()); TEXELS];
        for step in [0.0, -1.0, 1.0] {
            let weights = array_of!(i in TEXELS => (line.weights[i] + step).max(0.0).min(quantization.max_weight) * self.members[i]);
            let fractions = quantization.fractions(&weights);
            for i in 0..TEXELS {
                let error = sum!(channel in C => {
                    square(interpolated(low[channel], high[channel], fractions[i]) - self.texels[channel][i])
                });
                best[i].consider(error, [weights[i]]);
            }
        }
        array_of!(i in TEXELS => best[i].values[0])
    }

    /// Tries the adjacent values of both endpoints, one channel at a time.
    #[inline(always)]
    fn refined_endpoints(
        &self,
        quantization: &Quantization<S>,
        endpoints: &Endpoints<S, C>,
        fractions: &Plane<S>,
    ) -> Endpoints<S, C> {
        let mut refined = *endpoints;
        for (channel, texels) in self.texels.iter().enumerate() {
            let [lows, highs] = array_of!(endpoint in 2 => array_of!(step in 3 => {
                quantization.quantize_endpoint(endpoints[endpoint][channel] + quantization.spacing * [0.0, -1.05, 1.05][step])
            }));
            let mut best = Best::new(self.inverse_count.token());
            for low in lows {
                for high in highs {
                    let error = sum!(i in TEXELS => {
                        square(interpolated(low, high, fractions[i]) - texels[i]) * self.members[i]
                    });
                    best.consider(error, [low, high]);
                }
            }
            [refined[0][channel], refined[1][channel]] = best.values;
        }
        refined
    }

    /// Returns the error of a line through a whole block after transcoding to BC7. There, the channels of an endpoint
    /// share a p-bit, weights have four bits, and texels are rounded to nearest.
    #[inline(always)]
    fn error_in_bc7(&self, endpoints: &Endpoints<S, C>, weights: &Plane<S>, max_weight: Floats<S>) -> Floats<S> {
        let [low, high] = array_of!(endpoint in 2 => {
            let parities = array_of!(channel in C => endpoints[endpoint][channel] - (endpoints[endpoint][channel] * 0.5).floor() * 2.0);
            let p_bit = (sum!(channel in C => parities[channel]) * 0.3).round_ties_even().min(1.0);
            array_of!(channel in C => (endpoints[endpoint][channel] + (parities[channel] - p_bit).abs()).min(p_bit + 254.0))
        });
        let scale = 15.0 / max_weight;
        sum!(i in TEXELS => {
            let fraction = ((weights[i] * scale).round_ties_even() * (64.0 / 15.0)).round_ties_even() * (1.0 / 64.0);
            sum!(channel in C => {
                let decoded = (high[channel] - low[channel]).mul_add(fraction, low[channel] + 0.5).floor();
                square(decoded - self.texels[channel][i])
            })
        })
    }

    /// Returns the nearest weight for each texel, and zero for texels outside the part.
    #[inline(always)]
    pub(super) fn nearest_weights(&self, [low, high]: &Endpoints<S, C>, max_weight: Floats<S>) -> Plane<S> {
        let span = array_of!(channel in C => high[channel] - low[channel]);
        let scale = max_weight / sum!(channel in C => square(span[channel])).max(1.0);
        // The decoder rounds dark values down and bright ones up.
        let rounding_bias = array_of!(channel in C => (low[channel] + high[channel]) * (0.5 / 256.0) - 0.5);
        let start = sum!(channel in C => span[channel] * (low[channel] + rounding_bias[channel]));
        array_of!(i in TEXELS => {
            let mut projection = span[0] * self.texels[0][i];
            for channel in 1..C {
                projection = span[channel].mul_add(self.texels[channel][i], projection);
            }
            ((projection - start) * scale).round_ties_even().max(0.0).min(max_weight) * self.members[i]
        })
    }

    /// Solves for the endpoints by least squares. The second endpoint compensates for the quantization of the first.
    /// `fractions` must be zero outside the part.
    #[inline(always)]
    pub(super) fn solve_endpoints(
        &self,
        fractions: &Plane<S>,
        quantizations: &[Quantization<S>; C],
    ) -> Endpoints<S, C> {
        let zero = splat(self.inverse_count.token(), 0.0);
        let mut total = zero;
        let mut squares = zero;
        let mut products = [zero; C];
        for (i, &fraction) in fractions.iter().enumerate() {
            total += fraction;
            squares = fraction.mul_add(fraction, squares);
            products = array_of!(channel in C => fraction.mul_add(self.texels[channel][i], products[channel]));
        }
        let middle = total * self.inverse_count;
        let inverse_variance = (squares - total * middle).max(1.0).recip();
        let inverse_squares = squares.max(1.0).recip();
        let mut endpoints = [[zero; C]; 2];
        for channel in 0..C {
            let slope = (products[channel] - total * self.mean[channel]) * inverse_variance;
            let low = quantizations[channel].quantize_endpoint(self.mean[channel] - slope * middle);
            let span = (products[channel] - total * low) * inverse_squares * 64.0;
            endpoints[0][channel] = low;
            endpoints[1][channel] = quantizations[channel].quantize_endpoint(low + span);
        }
        endpoints
    }

    #[inline(always)]
    pub(super) fn error(&self, [low, high]: &Endpoints<S, C>, fractions: &Plane<S>) -> Floats<S> {
        let mut error = splat(self.inverse_count.token(), 0.0);
        for i in 0..TEXELS {
            let residual = array_of!(channel in C => {
                interpolated(low[channel], high[channel], fractions[i]) - self.texels[channel][i]
            });
            let mut texel_error = square(residual[0]);
            for &residual in &residual[1..] {
                texel_error = residual.mul_add(residual, texel_error);
            }
            error = texel_error.mul_add(self.members[i], error);
        }
        error
    }
}
