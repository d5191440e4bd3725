//! The most recent blocks. A new block may copy one of them, or only its weights, so that Zstandard finds a match.
//!
//! No candidate is decoded to be scored. The error of a copied block is one dot product with its decoded texels. The
//! error of copied weights, with the best endpoints for them, is one dot product with the new texels' projections onto
//! their principal axis.

use std::collections::VecDeque;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::line::Quantization;
use super::modes::{MODES, Split};
use super::search::Search;
use crate::basis::blocks::{Texels, load_lanes};
use crate::basis::lanes::{Best, Floats, LANES, TEXELS, array_of, from_bytes, log2, splat, square, sum};

/// The bits of a Zstandard match, not counting its offset.
const MATCH_BITS: f32 = 18.0;
/// Endpoint quantization adds this much error per channel, in units of the squared endpoint spacing.
const ROUNDING_ERROR: f32 = 0.8;

pub(super) struct History {
    capacity: usize,
    blocks: VecDeque<EarlierBlock>,
    weights: VecDeque<EarlierWeights>,
}

/// The bytes of a block, together with its decoded texels.
#[derive(Clone, Copy)]
pub(super) struct PackedBlock {
    pub(super) bytes: [u8; 16],
    pub(super) decoded: Texels<4>,
}

struct EarlierBlock {
    index: usize,
    packed: PackedBlock,
    texels: [[f32; TEXELS]; 4],
    sums: [f32; 4],
    squares: [f32; 4],
}

/// The weights of an earlier block that has a single line.
struct EarlierWeights {
    index: usize,
    mode: u8,
    stored: [u8; TEXELS],
    /// Each weight's deviation from the mean, times sixteen.
    centred: [f32; TEXELS],
    inverse_squares: f32,
    /// The bits of the fields before the weights, which a match does not cover.
    literal_bits: f32,
}

impl History {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, blocks: VecDeque::with_capacity(capacity), weights: VecDeque::with_capacity(capacity) }
    }

    #[inline(always)]
    pub(super) fn add_block<S: Simd>(&mut self, simd: S, index: usize, packed: PackedBlock) {
        let texels = array_of!(channel in 4 => from_bytes(simd, &packed.decoded[channel]));
        let block = EarlierBlock {
            index,
            packed,
            texels: array_of!(channel in 4 => texels[channel].to_array()),
            sums: array_of!(channel in 4 => texels[channel].reduce_sum()),
            squares: array_of!(channel in 4 => square(texels[channel]).reduce_sum()),
        };
        self.blocks.truncate(self.capacity - 1);
        self.blocks.push_front(block);
    }

    #[inline(always)]
    pub(super) fn add_weights<S: Simd>(&mut self, simd: S, index: usize, mode: u8, stored: [u8; TEXELS]) {
        let weights = from_bytes(simd, &stored);
        let centred = weights * 16.0 - weights.reduce_sum();
        let squares = square(centred).reduce_sum();
        let definition = &MODES[usize::from(mode)];
        if definition.split == Split::None && squares > 0.0 {
            let inverse_squares = 1.0 / squares;
            let literal_bits = definition.weights_start().next_multiple_of(8) as f32;
            self.weights.truncate(self.capacity - 1);
            self.weights.push_front(EarlierWeights {
                index,
                mode,
                stored,
                centred: centred.to_array(),
                inverse_squares,
                literal_bits,
            });
        }
    }

    /// Lets each block try the earlier weights that suit it best. `first` is the index of the batch's first block.
    #[simd]
    pub(super) fn try_earlier_weights<S: Simd, const C: usize>(
        &self,
        simd: S,
        first: usize,
        search: &mut Search<S, C>,
    ) {
        // Rounding to integers makes the products exact.
        const SCALE: f32 = 4.0;
        let projections = array_of!(i in TEXELS => (search.whole.projections[i] * SCALE).round_ties_even());
        let mut best = Best { values: [splat(simd, 0.0), splat(simd, f32::INFINITY)], ..Best::new(simd) };
        for (age, earlier) in self.weights.iter().enumerate() {
            let mut dots = [splat(simd, 0.0); 4];
            for i in 0..TEXELS {
                dots[i % 4] = projections[i].mul_add(earlier.centred[i], dots[i % 4]);
            }
            let explained =
                square((dots[0] + dots[1]) + (dots[2] + dots[3])) * (earlier.inverse_squares / (SCALE * SCALE));
            let mode = &MODES[usize::from(earlier.mode)];
            let rate_cost = search.rate_cost(mode, earlier.literal_bits + match_bits(first, earlier.index));
            let rounding = mode.range.spacing * mode.range.spacing * (C as f32 * ROUNDING_ERROR);
            best.consider(rate_cost - explained + rounding, [splat(simd, age as f32), rate_cost]);
        }
        let [age, rate_cost] = best.values;
        if (best.cost + search.whole.scatter.total()).simd_lt(search.best.cost * 1.25).all_false() {
            return;
        }

        let chosen = array_of!(lane in LANES => &self.weights[age[lane] as usize]);
        let modes = array_of!(lane in LANES => &MODES[usize::from(chosen[lane].mode)]);
        let quantization = Quantization {
            max_weight: from_bytes(simd, &modes.map(|mode| mode.max_weight())),
            spacing: Floats::load_array(simd, modes.map(|mode| mode.range.spacing)),
            last_index: from_bytes(simd, &modes.map(|mode| (mode.range.count() / 2 - 1) as u8)),
        };
        let [weights] = load_lanes(simd, &chosen.map(|earlier| [earlier.stored]));
        let line = search.whole.fit_to_weights(simd, &quantization, &weights);
        search.try_line(simd, from_bytes(simd, &chosen.map(|earlier| earlier.mode)), &quantization, &line, rate_cost);
    }

    /// Returns the best earlier block to copy for each lane, with its cost, if that is below the lane's current cost.
    #[simd]
    pub(super) fn best_copies<S: Simd, const C: usize>(
        &self,
        simd: S,
        first: usize,
        search: &Search<S, C>,
    ) -> [Option<(f32, PackedBlock)>; LANES] {
        let texels = &search.whole.texels;
        let mean = &search.whole.mean;
        let squares = sum!(channel in C => sum!(i in TEXELS => square(texels[channel][i])));
        let mut best = Best { cost: search.astc_cost(), values: [splat(simd, -1.0)] };
        for (age, earlier) in self.blocks.iter().enumerate() {
            let rate_cost = search.lambda * match_bits(first, earlier.index);
            let min_error = sum!(channel in C => square(mean[channel] - earlier.sums[channel] * (1.0 / 16.0))) * 16.0;
            let could_win = (rate_cost + min_error).simd_lt(best.cost) & search.accepts_alpha(earlier.sums[3]);
            if could_win.any_true() {
                let mut dots = [splat(simd, 0.0); 4];
                for channel in 0..C {
                    for i in 0..TEXELS {
                        dots[i % 4] = texels[channel][i].mul_add(earlier.texels[channel][i], dots[i % 4]);
                    }
                }
                let dot = (dots[0] + dots[1]) + (dots[2] + dots[3]);
                let error = squares + sum!(channel in C => earlier.squares[channel]) - (dot + dot);
                best.consider(could_win.select(error + rate_cost, best.cost), [splat(simd, age as f32)]);
            }
        }
        let [age] = best.values;
        array_of!(lane in LANES => (age[lane] >= 0.0).then(|| (best.cost[lane], self.blocks[age[lane] as usize].packed)))
    }
}

/// Estimates the bits of a match from the middle of a batch to an earlier block.
#[inline(always)]
fn match_bits(first: usize, earlier: usize) -> f32 {
    MATCH_BITS + log2((first + LANES / 2 - earlier) as f32)
}
