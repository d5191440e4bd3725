//! Fitting two endpoints and a weight for each texel, to sixteen blocks at once.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Breadth;
use super::modes::{Range, SPACING_BIAS};
use super::moments::{Moments, Scatter};
use crate::basis::lanes::{Cheapest, Floats, Plane, TEXELS, all, blend, each, square, sum};

/// How much the error after transcoding to BC7 counts, which is what desktops sample.
const BC7_SHARE: f32 = 0.3;
/// About what BC7 adds to the error of a line through a part of a block.
const BC7_DRIFT: f32 = 4.0;

pub(super) type Ends<S, const C: usize> = [[Floats<S>; C]; 2];

/// What a mode can store of a line.
#[derive(Clone, Copy)]
pub(super) struct Precision<S: Simd> {
    /// The greatest weight.
    pub(super) top: Floats<S>,
    pub(super) spacing: Floats<S>,
    /// Of the last value in the lower half of the range.
    pub(super) last_rank: Floats<S>,
}

impl<S: Simd> Precision<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, range: &Range, top: u8) -> Self {
        let last_rank = all(simd, (range.count() / 2 - 1) as f32);
        Self { top: all(simd, top.into()), spacing: all(simd, range.spacing), last_rank }
    }

    /// The nearest value that an endpoint can have.
    #[inline(always)]
    pub(super) fn snapped(&self, value: Floats<S>) -> Floats<S> {
        let folded = value.min(255.0 - value).max(0.0);
        let rank = (folded / self.spacing).floor().min(self.last_rank - 1.0);
        let [below, above] = each!(step in 2 => ((rank + step as f32) * self.spacing + SPACING_BIAS).floor());
        let nearest = (folded + folded).simd_gt(below + above).select(above, below);
        value.simd_gt(127.5).select(255.0 - nearest, nearest)
    }

    /// The 64ths of the way that each weight stands for.
    #[inline(always)]
    pub(super) fn fractions(&self, weights: &Plane<S>) -> Plane<S> {
        let step = 64.001 / self.top;
        each!(texel in TEXELS => {
            let fraction = (weights[texel] * step).floor();
            fraction.simd_gt(32.0).select(fraction + 1.0, fraction).min(64.0)
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Line<S: Simd, const C: usize> {
    pub(super) ends: Ends<S, C>,
    pub(super) weights: Plane<S>,
    /// The sum of the squares, partly as ASTC shows the line and partly as BC7 does.
    pub(super) error: Floats<S>,
}

impl<S: Simd, const C: usize> Line<S, C> {
    #[inline(always)]
    fn improve(&mut self, other: &Self) {
        let is_better = other.error.simd_lt(self.error);
        blend(is_better, self.ends.as_flattened_mut(), other.ends.as_flattened());
        blend(is_better, &mut self.weights, &other.weights);
        self.error = self.error.min(other.error);
    }
}

/// A channel as the decoder gives it: ASTC interpolates in 16 bits and keeps the upper 8.
#[inline(always)]
pub(super) fn interpolated<S: Simd>(low: Floats<S>, high: Floats<S>, fraction: Floats<S>) -> Floats<S> {
    const SCALE: f32 = 257.0 / 16384.0;
    ((high - low) * SCALE).mul_add(fraction, low * (64.0 * SCALE) + 32.0 / 16384.0).floor()
}

/// What one line has to serve: some of the texels of a block, or some of its channels.
pub(super) struct Part<S: Simd, const C: usize> {
    /// Zero for what is not in the part.
    pub(super) texels: [Plane<S>; C],
    /// One or zero.
    pub(super) members: Plane<S>,
    /// It has all texels and all channels.
    is_whole: bool,
    /// One over the number of members.
    share: Floats<S>,
    pub(super) mean: [Floats<S>; C],
    pub(super) scatter: Scatter<S, C>,
    /// The place of each texel on the axis of the scatter, from the mean.
    pub(super) places: Plane<S>,
    /// Where the outermost texels are on that axis.
    extremes: Ends<S, C>,
}

impl<S: Simd, const C: usize> Part<S, C> {
    /// `members` and `channels` are one or zero.
    #[simd]
    pub(super) fn new(simd: S, block: &[Plane<S>; C], members: &Plane<S>, channels: &[Floats<S>; C]) -> Self {
        let texels = each!(channel in C => each!(at in TEXELS => block[channel][at] * members[at] * channels[channel]));
        let share = sum!(at in TEXELS => members[at]).recip();
        let (mean, scatter) = Moments::of(simd, &texels, u16::MAX).centred(share);
        let axis = scatter.axis();
        let centre = sum!(channel in C => mean[channel] * axis[channel]);
        let places =
            each!(at in TEXELS => (sum!(channel in C => texels[channel][at] * axis[channel]) - centre) * members[at]);
        let mut reach = [all(simd, 0.0); 2];
        for place in places {
            reach = [reach[0].min(place), reach[1].max(place)];
        }
        let extremes = each!(end in 2 => each!(channel in C => mean[channel] + axis[channel] * reach[end]));
        let is_whole = (sum!(channel in C => channels[channel]) / share).simd_eq((C * TEXELS) as f32).all_true();
        Self { texels, members: *members, is_whole, share, mean, scatter, places, extremes }
    }

    /// The best of some lines, each fitted to the weights of the one before.
    #[simd]
    pub(super) fn fit(&self, simd: S, precision: &Precision<S>, breadth: Breadth) -> Line<S, C> {
        let mut ends = each!(end in 2 => each!(channel in C => precision.snapped(self.extremes[end][channel])));
        let mut best = self.line(simd, precision, ends, self.weights_on(&ends, precision.top));
        let mut weights = best.weights;
        for _ in 0..breadth.refits {
            ends = self.ends_for(&precision.fractions(&weights), &[*precision; C]);
            weights = self.weights_on(&ends, precision.top);
            best.improve(&self.line(simd, precision, ends, weights));
        }
        for _ in 0..breadth.polishes {
            weights = self.nudged_weights(precision, &best);
            ends = self.nudged_ends(precision, &best.ends, &precision.fractions(&weights));
            best.improve(&self.line(simd, precision, ends, weights));
        }
        best
    }

    /// The best line that has these weights.
    #[simd]
    pub(super) fn fit_to_weights(&self, simd: S, precision: &Precision<S>, weights: &Plane<S>) -> Line<S, C> {
        self.line(simd, precision, self.ends_for(&precision.fractions(weights), &[*precision; C]), *weights)
    }

    #[simd]
    fn line(&self, _: S, precision: &Precision<S>, ends: Ends<S, C>, weights: Plane<S>) -> Line<S, C> {
        let error = self.error(&ends, &precision.fractions(&weights));
        let in_bc7 = if self.is_whole { self.error_in_bc7(&ends, &weights, precision.top) } else { error + BC7_DRIFT };
        Line { ends, weights, error: error + (in_bc7 - error) * BC7_SHARE }
    }

    /// Projection knows nothing of the decoder's rounding, so each weight tries its neighbours.
    #[inline(always)]
    fn nudged_weights(&self, precision: &Precision<S>, line: &Line<S, C>) -> Plane<S> {
        let [low, high] = &line.ends;
        let mut best = [Cheapest::new(line.error.token()); TEXELS];
        for step in [0.0, -1.0, 1.0] {
            let weights =
                each!(at in TEXELS => (line.weights[at] + step).max(0.0).min(precision.top) * self.members[at]);
            let fractions = precision.fractions(&weights);
            for at in 0..TEXELS {
                let error = sum!(channel in C => {
                    square(interpolated(low[channel], high[channel], fractions[at]) - self.texels[channel][at])
                });
                best[at].offer(error, [weights[at]]);
            }
        }
        each!(at in TEXELS => best[at].values[0])
    }

    /// The same for the endpoints, a channel at a time.
    #[inline(always)]
    fn nudged_ends(&self, precision: &Precision<S>, ends: &Ends<S, C>, fractions: &Plane<S>) -> Ends<S, C> {
        let mut nudged = *ends;
        for (channel, texels) in self.texels.iter().enumerate() {
            let [lows, highs] = each!(end in 2 => each!(step in 3 => {
                precision.snapped(ends[end][channel] + precision.spacing * [0.0, -1.05, 1.05][step])
            }));
            let mut best = Cheapest::new(self.share.token());
            for low in lows {
                for high in highs {
                    let error = sum!(at in TEXELS => {
                        square(interpolated(low, high, fractions[at]) - texels[at]) * self.members[at]
                    });
                    best.offer(error, [low, high]);
                }
            }
            [nudged[0][channel], nudged[1][channel]] = best.values;
        }
        nudged
    }

    /// Of a line through a whole block. The channels of an endpoint share their lowest bit there, weights have four
    /// bits, and texels are rounded to the nearest.
    #[inline(always)]
    fn error_in_bc7(&self, ends: &Ends<S, C>, weights: &Plane<S>, top: Floats<S>) -> Floats<S> {
        let [low, high] = each!(end in 2 => {
            let parities = each!(channel in C => ends[end][channel] - (ends[end][channel] * 0.5).floor() * 2.0);
            let shared = (sum!(channel in C => parities[channel]) * 0.3).round_ties_even().min(1.0);
            each!(channel in C => (ends[end][channel] + (parities[channel] - shared).abs()).min(shared + 254.0))
        });
        let scale = 15.0 / top;
        sum!(at in TEXELS => {
            let fraction = ((weights[at] * scale).round_ties_even() * (64.0 / 15.0)).round_ties_even() * (1.0 / 64.0);
            sum!(channel in C => {
                let shown = (high[channel] - low[channel]).mul_add(fraction, low[channel] + 0.5).floor();
                square(shown - self.texels[channel][at])
            })
        })
    }

    /// The nearest weight for each texel, and zero outside the part.
    #[inline(always)]
    pub(super) fn weights_on(&self, [low, high]: &Ends<S, C>, top: Floats<S>) -> Plane<S> {
        let span = each!(channel in C => high[channel] - low[channel]);
        let scale = top / sum!(channel in C => square(span[channel])).max(1.0);
        // The decoder rounds dark values down and bright ones up.
        let drift = each!(channel in C => (low[channel] + high[channel]) * (0.5 / 256.0) - 0.5);
        let start = sum!(channel in C => span[channel] * (low[channel] + drift[channel]));
        each!(at in TEXELS => {
            let mut along = span[0] * self.texels[0][at];
            for channel in 1..C {
                along = span[channel].mul_add(self.texels[channel][at], along);
            }
            ((along - start) * scale).round_ties_even().max(0.0).min(top) * self.members[at]
        })
    }

    /// Least squares. The second end makes up for the rounding of the first. `fractions` are zero outside the part.
    #[inline(always)]
    pub(super) fn ends_for(&self, fractions: &Plane<S>, precisions: &[Precision<S>; C]) -> Ends<S, C> {
        let zero = all(self.share.token(), 0.0);
        let mut total = zero;
        let mut squares = zero;
        let mut products = [zero; C];
        for (at, &fraction) in fractions.iter().enumerate() {
            total = total + fraction;
            squares = fraction.mul_add(fraction, squares);
            products = each!(channel in C => fraction.mul_add(self.texels[channel][at], products[channel]));
        }
        let middle = total * self.share;
        let per_spread = (squares - total * middle).max(1.0).recip();
        let per_square = squares.max(1.0).recip();
        let mut ends = [[zero; C]; 2];
        for channel in 0..C {
            let slope = (products[channel] - total * self.mean[channel]) * per_spread;
            let low = precisions[channel].snapped(self.mean[channel] - slope * middle);
            let span = (products[channel] - total * low) * per_square * 64.0;
            ends[0][channel] = low;
            ends[1][channel] = precisions[channel].snapped(low + span);
        }
        ends
    }

    #[inline(always)]
    pub(super) fn error(&self, [low, high]: &Ends<S, C>, fractions: &Plane<S>) -> Floats<S> {
        let mut error = all(self.share.token(), 0.0);
        for at in 0..TEXELS {
            let miss = each!(channel in C => {
                interpolated(low[channel], high[channel], fractions[at]) - self.texels[channel][at]
            });
            let mut own = square(miss[0]);
            for &miss in &miss[1..] {
                own = miss.mul_add(miss, own);
            }
            error = own.mul_add(self.members[at], error);
        }
        error
    }
}
