//! Choosing a mode for each of sixteen blocks, by its error and by the bits that Zstandard will leave of it.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Breadth;
use super::line::{Ends, Line, Part, Precision, interpolated};
use super::modes::{Channels, MODES, Mode, PATTERNS, Split};
use super::moments::{rank_channels, rank_patterns};
use crate::basis::blocks::side_by_side;
use crate::basis::lanes::{Floats, LANES, Mask, Plane, TEXELS, all, blend, each, square, sum, to_bytes};

/// In place of an index into [`MODES`], for a block of one colour.
pub(super) const SOLID: u8 = MODES.len() as u8;
/// With its zeros, which are a short match.
const SOLID_BITS: f32 = 72.0;
/// Of one of the zeros that fill a block.
const PADDING_BITS: f32 = 0.2;
/// What Zstandard saves on the alpha and its hints, which are always the same in an opaque block.
const OPAQUE_ALPHA_BITS: f32 = 14.0;
/// An error shows most where there is no detail to hide it. A bit has its full price in a block whose texels deviate by
/// this much, and this share of it in a flat one.
const BUSY: f32 = 16.0;
const CALM_SHARE: f32 = 0.025;
/// The estimates take texels to be spread evenly. Those of a drawing fall on a few values, and fit much better.
const OPTIMISM: f32 = 0.1;

/// The cheapest encoding so far in each lane.
pub(super) struct Choice<S: Simd, const C: usize> {
    /// An index into [`MODES`], or [`SOLID`].
    pub(super) mode: Floats<S>,
    /// The pattern or the channel of the second line.
    pub(super) split: Floats<S>,
    pub(super) ends: [Ends<S, C>; 2],
    pub(super) weights: [Plane<S>; 2],
    /// The texels as a decoder gives them.
    pub(super) shown: [Plane<S>; C],
    /// The squared error, plus the bits at their price.
    pub(super) cost: Floats<S>,
    /// The part of the cost that is for bits.
    price: Floats<S>,
}

pub(super) struct Search<S: Simd, const C: usize> {
    simd: S,
    pub(super) whole: Part<S, C>,
    /// The squared error that a bit is worth.
    pub(super) bit_price: Floats<S>,
    is_opaque: Mask<S>,
    is_grey: Mask<S>,
    pub(super) best: Choice<S, C>,
}

impl<S: Simd, const C: usize> Search<S, C> {
    /// Starts with a solid colour.
    #[simd]
    pub(super) fn new(simd: S, texels: &[Plane<S>; C], bit_price: f32) -> Self {
        let zero = all(simd, 0.0);
        let one = all(simd, 1.0);
        let whole = Part::new(simd, texels, &[one; TEXELS], &[one; C]);
        let is_opaque = if C == 4 { whole.mean[C - 1].simd_eq(255.0) } else { Mask::splat(simd, true) };
        let tint = sum!(at in TEXELS => (texels[0][at] - texels[1][at]).abs() + (texels[0][at] - texels[2][at]).abs());
        let detail = (whole.scatter.total().max(0.0) * (1.0 / 48.0)).sqrt();
        let bit_price = ((detail * (1.0 / BUSY)).min(1.0) * (1.0 - CALM_SHARE) + CALM_SHARE) * bit_price;

        let color = each!(channel in C => whole.mean[channel].round_ties_even());
        let error = sum!(channel in C => sum!(at in TEXELS => square(texels[channel][at] - color[channel])));
        let best = Choice {
            mode: all(simd, SOLID.into()),
            split: zero,
            ends: [[color; 2]; 2],
            weights: [[zero; TEXELS]; 2],
            shown: each!(channel in C => [color[channel]; TEXELS]),
            cost: error + bit_price * SOLID_BITS,
            price: bit_price * SOLID_BITS,
        };
        Self { simd, whole, bit_price, is_opaque, is_grey: tint.simd_eq(0.0), best }
    }

    #[simd]
    pub(super) fn try_modes(&mut self, simd: S, breadth: Breadth) {
        let zero = all(simd, 0.0);
        let one = all(simd, 1.0);
        for (index, mode) in MODES.iter().enumerate() {
            if mode.split == Split::None && self.could_gain(mode, zero) {
                let precision = Precision::new(simd, mode.range, mode.top());
                let line = self.whole.fit(simd, &precision, breadth);
                self.offer_line(simd, all(simd, index as f32), &precision, &line, self.full_price(mode));
            }
        }
        if self.could_gain_by(Split::Texels, zero) {
            for ranked in &rank_patterns(simd, &self.whole.texels)[..breadth.splits] {
                if self.could_gain_by(Split::Texels, ranked.cost) {
                    let patterns = to_bytes(ranked.values[0]).map(|index| PATTERNS[usize::from(index)]);
                    let bits = each!(lane in LANES => [each!(at in TEXELS => (patterns[lane] >> at & 1) as u8)]);
                    let [second] = side_by_side(simd, &bits);
                    let members = [each!(at in TEXELS => one - second[at]), second];
                    let parts = [0, 1].map(|part| Part::new(simd, &self.whole.texels, &members[part], &[one; C]));
                    self.try_split(simd, Split::Texels, ranked.values[0], &parts, ranked.cost, breadth);
                }
            }
        }
        for ranked in &rank_channels(simd, &self.whole.scatter)[..breadth.splits] {
            if self.could_gain_by(Split::Channel, ranked.cost) {
                // Grey has no channel that could be split off.
                let apart = self.is_grey.select(all(simd, (C - 1) as f32), ranked.values[0]);
                let second = each!(channel in C => apart.simd_eq(channel as f32).select(one, zero));
                let channels = [each!(channel in C => one - second[channel]), second];
                let parts = [0, 1].map(|part| Part::new(simd, &self.whole.texels, &[one; TEXELS], &channels[part]));
                self.try_split(simd, Split::Channel, apart, &parts, ranked.cost, breadth);
            }
        }
    }

    /// `price` is that of the line's bits, and infinite in the lanes that must not take it.
    #[simd]
    pub(super) fn offer_line(
        &mut self,
        _: S,
        mode: Floats<S>,
        precision: &Precision<S>,
        line: &Line<S, C>,
        price: Floats<S>,
    ) {
        let best = &mut self.best;
        let cost = line.error + price;
        let is_better = cost.simd_lt(best.cost);
        if is_better.any_true() {
            (best.mode, best.cost) = (is_better.select(mode, best.mode), best.cost.min(cost));
            best.price = is_better.select(price, best.price);
            blend(is_better, best.ends[0].as_flattened_mut(), line.ends.as_flattened());
            blend(is_better, &mut best.weights[0], &line.weights);
            let [low, high] = line.ends;
            let fractions = precision.fractions(&line.weights);
            for channel in 0..C {
                let shown = each!(at in TEXELS => interpolated(low[channel], high[channel], fractions[at]));
                blend(is_better, &mut best.shown[channel], &shown);
            }
        }
    }

    #[simd]
    fn try_split(
        &mut self,
        simd: S,
        kind: Split,
        split: Floats<S>,
        parts: &[Part<S, C>; 2],
        estimate: Floats<S>,
        breadth: Breadth,
    ) {
        for (index, mode) in MODES.iter().enumerate() {
            if mode.split != kind || !self.could_gain(mode, estimate) {
                continue;
            }
            let precision = Precision::new(simd, mode.range, mode.top());
            let lines = parts.each_ref().map(|part| part.fit(simd, &precision, breadth));
            let price = self.full_price(mode);
            let cost = lines[0].error + lines[1].error + price;
            let is_better = cost.simd_lt(self.best.cost);
            let best = &mut self.best;
            if is_better.all_false() {
                continue;
            }
            best.mode = is_better.select(all(simd, index as f32), best.mode);
            best.price = is_better.select(price, best.price);
            (best.split, best.cost) = (is_better.select(split, best.split), best.cost.min(cost));
            for (part, line) in lines.iter().enumerate() {
                blend(is_better, best.ends[part].as_flattened_mut(), line.ends.as_flattened());
                blend(is_better, &mut best.weights[part], &line.weights);
            }
            let fractions = each!(part in 2 => precision.fractions(&lines[part].weights));
            for channel in 0..C {
                let shown = each!(at in TEXELS => sum!(part in 2 => {
                    let [low, high] = &lines[part].ends;
                    interpolated(low[channel], high[channel], fractions[part][at]) * parts[part].members[at]
                }));
                blend(is_better, &mut best.shown[channel], &shown);
            }
        }
    }

    /// The best cost without regard to BC7, as the cost of a copy is.
    #[inline(always)]
    pub(super) fn plain_cost(&self) -> Floats<S> {
        let shown = &self.best.shown;
        let texels = &self.whole.texels;
        self.best.price + sum!(channel in C => sum!(at in TEXELS => square(shown[channel][at] - texels[channel][at])))
    }

    /// Whether each block may look like one whose alpha has this sum. What is wholly opaque or clear must stay so.
    #[inline(always)]
    pub(super) fn admits_alpha(&self, sum: f32) -> Mask<S> {
        let mean = if C == 4 { self.whole.mean[C - 1] } else { all(self.simd, 255.0) };
        mean.simd_eq(sum / 16.0) | mean.simd_gt(0.0) & mean.simd_lt(255.0)
    }

    /// Of `bits` in this mode. It is infinite for blocks that the mode cannot hold.
    #[inline(always)]
    pub(super) fn price(&self, mode: &Mode, bits: f32) -> Floats<S> {
        let fits = match mode.channels {
            Channels::Rgb => self.is_opaque,
            Channels::Rgba => !self.is_opaque,
            Channels::GreyAlpha if mode.split != Split::None => self.is_grey & !self.is_opaque,
            Channels::GreyAlpha => self.is_grey,
        };
        fits.select(self.bit_price * bits, all(self.simd, f32::INFINITY))
    }

    /// Of a block in this mode that matches nothing.
    #[inline(always)]
    fn full_price(&self, mode: &Mode) -> Floats<S> {
        let price = self.price(mode, mode.length() as f32 + (128 - mode.length()) as f32 * PADDING_BITS);
        let saved = if mode.channels == Channels::GreyAlpha { OPAQUE_ALPHA_BITS } else { 0.0 };
        self.is_opaque.select(price - self.bit_price * saved, price)
    }

    /// Whether the mode might win in any lane, given an estimate of its error.
    #[inline(always)]
    fn could_gain(&self, mode: &Mode, estimate: Floats<S>) -> bool {
        (self.full_price(mode) + estimate * OPTIMISM).simd_lt(self.best.cost).any_true()
    }

    #[inline(always)]
    fn could_gain_by(&self, kind: Split, estimate: Floats<S>) -> bool {
        let mut could = false;
        for mode in &MODES {
            could |= mode.split == kind && self.could_gain(mode, estimate);
        }
        could
    }
}
