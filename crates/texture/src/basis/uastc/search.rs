//! Chooses a mode for each of sixteen blocks, by its error and its estimated bits after Zstandard.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Effort;
use super::line::{Endpoints, Line, Part, Quantization, interpolated};
use super::modes::{Channels, MODES, Mode, PARTITIONS, Split};
use super::moments::{rank_channels, rank_partitions};
use crate::basis::blocks::load_lanes;
use crate::basis::lanes::{Floats, LANES, Mask, Plane, TEXELS, array_of, blend, splat, square, sum, to_bytes};

/// This value replaces an index into [`MODES`] for a solid-colour block.
pub(super) const SOLID: u8 = MODES.len() as u8;
/// The estimated bits of a solid-colour block, whose zero padding becomes a short match.
const SOLID_BITS: f32 = 72.0;
/// The estimated cost of one bit of zero padding, in bits.
const PADDING_BITS: f32 = 0.2;
/// Zstandard saves this many bits on the alpha endpoints and hints, which are the same in every opaque block.
const OPAQUE_ALPHA_BITS: f32 = 14.0;
/// Detail masks error. A block whose texels have this standard deviation gets the full lambda, and a flat block gets
/// `FLAT_LAMBDA_RATIO` of it.
const FULL_LAMBDA_DEVIATION: f32 = 16.0;
const FLAT_LAMBDA_RATIO: f32 = 0.25;
/// Error estimates are scaled by this factor before they rule out a mode. They assume evenly spread texels, but those
/// of a drawing have few distinct values and fit much better.
const ESTIMATE_SCALE: f32 = 0.1;

/// The encoding with the lowest cost so far in each lane.
pub(super) struct Encoding<S: Simd, const C: usize> {
    /// The mode is an index into [`MODES`], or [`SOLID`].
    pub(super) mode: Floats<S>,
    /// The partition pattern or the dual-plane channel.
    pub(super) split: Floats<S>,
    pub(super) endpoints: [Endpoints<S, C>; 2],
    pub(super) weights: [Plane<S>; 2],
    /// The texels as a decoder reconstructs them.
    pub(super) decoded: [Plane<S>; C],
    /// The rate-distortion cost: the squared error plus `rate_cost`.
    pub(super) cost: Floats<S>,
    /// Lambda times the estimated bits.
    rate_cost: Floats<S>,
}

pub(super) struct Search<S: Simd, const C: usize> {
    simd: S,
    pub(super) whole: Part<S, C>,
    /// The squared error that one bit is worth.
    pub(super) lambda: Floats<S>,
    is_opaque: Mask<S>,
    is_grey: Mask<S>,
    pub(super) best: Encoding<S, C>,
}

impl<S: Simd, const C: usize> Search<S, C> {
    /// Starts a search with a solid colour as the best encoding.
    #[simd]
    pub(super) fn new(simd: S, texels: &[Plane<S>; C], lambdas: [f32; LANES]) -> Self {
        let zero = splat(simd, 0.0);
        let one = splat(simd, 1.0);
        let whole = Part::new(simd, texels, &[one; TEXELS], &[one; C]);
        let is_opaque = if C == 4 { whole.mean[C - 1].simd_eq(255.0) } else { Mask::splat(simd, true) };
        let chroma = sum!(i in TEXELS => (texels[0][i] - texels[1][i]).abs() + (texels[0][i] - texels[2][i]).abs());
        let deviation = (whole.scatter.total().max(0.0) * (1.0 / 48.0)).sqrt();
        let lambda = ((deviation * (1.0 / FULL_LAMBDA_DEVIATION)).min(1.0) * (1.0 - FLAT_LAMBDA_RATIO)
            + FLAT_LAMBDA_RATIO)
            * Floats::load_array(simd, lambdas);

        let color = array_of!(channel in C => whole.mean[channel].round_ties_even());
        let error = sum!(channel in C => sum!(i in TEXELS => square(texels[channel][i] - color[channel])));
        let best = Encoding {
            mode: splat(simd, SOLID.into()),
            split: zero,
            endpoints: [[color; 2]; 2],
            weights: [[zero; TEXELS]; 2],
            decoded: array_of!(channel in C => [color[channel]; TEXELS]),
            cost: error + lambda * SOLID_BITS,
            rate_cost: lambda * SOLID_BITS,
        };
        Self { simd, whole, lambda, is_opaque, is_grey: chroma.simd_eq(0.0), best }
    }

    #[simd]
    pub(super) fn try_modes(&mut self, simd: S, effort: Effort) {
        let zero = splat(simd, 0.0);
        let one = splat(simd, 1.0);
        for (index, mode) in MODES.iter().enumerate() {
            if mode.split == Split::None && self.could_win(mode, zero) {
                let quantization = Quantization::new(simd, mode.range, mode.max_weight());
                let line = self.whole.fit(simd, &quantization, effort);
                self.try_line(simd, splat(simd, index as f32), &quantization, &line, self.literal_rate_cost(mode));
            }
        }
        if self.split_could_win(Split::TwoSubsets, zero) {
            for ranked in &rank_partitions(simd, &self.whole.texels)[..effort.splits] {
                if self.split_could_win(Split::TwoSubsets, ranked.cost) {
                    let patterns = to_bytes(ranked.values[0]).map(|index| PARTITIONS[usize::from(index)]);
                    let bits = array_of!(lane in LANES => [array_of!(i in TEXELS => (patterns[lane] >> i & 1) as u8)]);
                    let [second] = load_lanes(simd, &bits);
                    let members = [array_of!(i in TEXELS => one - second[i]), second];
                    let parts = [0, 1].map(|part| Part::new(simd, &self.whole.texels, &members[part], &[one; C]));
                    self.try_split(simd, Split::TwoSubsets, ranked.values[0], &parts, ranked.cost, effort);
                }
            }
        }
        for ranked in &rank_channels(simd, &self.whole.scatter)[..effort.splits] {
            if self.split_could_win(Split::DualPlane, ranked.cost) {
                // In a grey block, only alpha can have the second plane.
                let dual_plane_channel = self.is_grey.select(splat(simd, (C - 1) as f32), ranked.values[0]);
                let second = array_of!(channel in C => dual_plane_channel.simd_eq(channel as f32).select(one, zero));
                let channels = [array_of!(channel in C => one - second[channel]), second];
                let parts = [0, 1].map(|part| Part::new(simd, &self.whole.texels, &[one; TEXELS], &channels[part]));
                self.try_split(simd, Split::DualPlane, dual_plane_channel, &parts, ranked.cost, effort);
            }
        }
    }

    /// Keeps `line` in the lanes where it lowers the cost. `rate_cost` is infinite in the lanes that cannot use it.
    #[simd]
    pub(super) fn try_line(
        &mut self,
        _: S,
        mode: Floats<S>,
        quantization: &Quantization<S>,
        line: &Line<S, C>,
        rate_cost: Floats<S>,
    ) {
        let best = &mut self.best;
        let cost = line.error + rate_cost;
        let is_better = cost.simd_lt(best.cost);
        if is_better.any_true() {
            best.mode = is_better.select(mode, best.mode);
            best.cost = best.cost.min(cost);
            best.rate_cost = is_better.select(rate_cost, best.rate_cost);
            blend(is_better, best.endpoints[0].as_flattened_mut(), line.endpoints.as_flattened());
            blend(is_better, &mut best.weights[0], &line.weights);
            let [low, high] = line.endpoints;
            let fractions = quantization.fractions(&line.weights);
            for channel in 0..C {
                let decoded = array_of!(i in TEXELS => interpolated(low[channel], high[channel], fractions[i]));
                blend(is_better, &mut best.decoded[channel], &decoded);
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
        effort: Effort,
    ) {
        for (index, mode) in MODES.iter().enumerate() {
            if mode.split != kind || !self.could_win(mode, estimate) {
                continue;
            }
            let quantization = Quantization::new(simd, mode.range, mode.max_weight());
            let lines = parts.each_ref().map(|part| part.fit(simd, &quantization, effort));
            let rate_cost = self.literal_rate_cost(mode);
            let cost = lines[0].error + lines[1].error + rate_cost;
            let is_better = cost.simd_lt(self.best.cost);
            let best = &mut self.best;
            if is_better.all_false() {
                continue;
            }
            best.mode = is_better.select(splat(simd, index as f32), best.mode);
            best.rate_cost = is_better.select(rate_cost, best.rate_cost);
            best.split = is_better.select(split, best.split);
            best.cost = best.cost.min(cost);
            for (part, line) in lines.iter().enumerate() {
                blend(is_better, best.endpoints[part].as_flattened_mut(), line.endpoints.as_flattened());
                blend(is_better, &mut best.weights[part], &line.weights);
            }
            let fractions = array_of!(part in 2 => quantization.fractions(&lines[part].weights));
            for channel in 0..C {
                let decoded = array_of!(i in TEXELS => sum!(part in 2 => {
                    let [low, high] = &lines[part].endpoints;
                    interpolated(low[channel], high[channel], fractions[part][i]) * parts[part].members[i]
                }));
                blend(is_better, &mut best.decoded[channel], &decoded);
            }
        }
    }

    /// Returns the best cost with the ASTC error alone, which makes it comparable with the cost of a copy.
    #[inline(always)]
    pub(super) fn astc_cost(&self) -> Floats<S> {
        let decoded = &self.best.decoded;
        let texels = &self.whole.texels;
        self.best.rate_cost
            + sum!(channel in C => sum!(i in TEXELS => square(decoded[channel][i] - texels[channel][i])))
    }

    /// Returns whether each block may be replaced by one whose alpha values have this sum. A fully opaque or fully
    /// transparent block must remain so.
    #[inline(always)]
    pub(super) fn accepts_alpha(&self, sum: f32) -> Mask<S> {
        let mean = if C == 4 { self.whole.mean[C - 1] } else { splat(self.simd, 255.0) };
        mean.simd_eq(sum / 16.0) | mean.simd_gt(0.0) & mean.simd_lt(255.0)
    }

    /// Returns lambda times `bits`, or infinity for the blocks that `mode` cannot represent.
    #[inline(always)]
    pub(super) fn rate_cost(&self, mode: &Mode, bits: f32) -> Floats<S> {
        let fits = match mode.channels {
            Channels::Rgb => self.is_opaque,
            Channels::Rgba => !self.is_opaque,
            Channels::LuminanceAlpha if mode.split != Split::None => self.is_grey & !self.is_opaque,
            Channels::LuminanceAlpha => self.is_grey,
        };
        fits.select(self.lambda * bits, splat(self.simd, f32::INFINITY))
    }

    /// Returns the rate cost of a block in `mode` for which Zstandard finds no match.
    #[inline(always)]
    fn literal_rate_cost(&self, mode: &Mode) -> Floats<S> {
        let rate_cost =
            self.rate_cost(mode, mode.bit_length() as f32 + (128 - mode.bit_length()) as f32 * PADDING_BITS);
        let saved = if mode.channels == Channels::LuminanceAlpha { OPAQUE_ALPHA_BITS } else { 0.0 };
        self.is_opaque.select(rate_cost - self.lambda * saved, rate_cost)
    }

    /// Returns whether the mode might win in any lane, given an estimate of its error.
    #[inline(always)]
    fn could_win(&self, mode: &Mode, estimate: Floats<S>) -> bool {
        (self.literal_rate_cost(mode) + estimate * ESTIMATE_SCALE).simd_lt(self.best.cost).any_true()
    }

    #[inline(always)]
    fn split_could_win(&self, kind: Split, estimate: Floats<S>) -> bool {
        let mut could_win = false;
        for mode in &MODES {
            could_win |= mode.split == kind && self.could_win(mode, estimate);
        }
        could_win
    }
}
