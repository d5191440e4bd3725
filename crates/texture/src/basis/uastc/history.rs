//! The latest blocks, which a new one may copy in whole or in its weights, so that Zstandard finds a match.
//!
//! No candidate is unpacked to be scored. The error of a whole block is one dot product with the texels that it shows,
//! and that of its weights, after the best new endpoints, is one dot product with the places of the new texels.

use std::collections::VecDeque;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::line::Precision;
use super::modes::{MODES, Split};
use super::search::Search;
use crate::basis::blocks::{Texels, side_by_side};
use crate::basis::lanes::{Cheapest, Floats, LANES, TEXELS, all, each, from_bytes, log2, square, sum};

/// What a match costs besides its distance.
const MATCH_BITS: f32 = 18.0;
/// What rounding the endpoints adds to the error of a channel, in squares of their spacing.
const ROUNDING_ERROR: f32 = 0.8;

pub(super) struct History {
    capacity: usize,
    blocks: VecDeque<Shown>,
    weights: VecDeque<Weights>,
}

/// A block as it was written.
#[derive(Clone, Copy)]
pub(super) struct Written {
    pub(super) bytes: [u8; 16],
    pub(super) shown: Texels<4>,
}

struct Shown {
    index: usize,
    written: Written,
    texels: [[f32; TEXELS]; 4],
    sums: [f32; 4],
    squares: [f32; 4],
}

/// Those of a block that is one line.
struct Weights {
    index: usize,
    mode: u8,
    stored: [u8; TEXELS],
    /// Sixteen times each weight's distance from their mean.
    centred: [f32; TEXELS],
    per_square: f32,
    /// Of the part of a block that is not its weights.
    own_bits: f32,
}

impl History {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, blocks: VecDeque::with_capacity(capacity), weights: VecDeque::with_capacity(capacity) }
    }

    #[inline(always)]
    pub(super) fn add_block<S: Simd>(&mut self, simd: S, index: usize, written: Written) {
        let texels = each!(channel in 4 => from_bytes(simd, &written.shown[channel]));
        let shown = Shown {
            index,
            written,
            texels: each!(channel in 4 => texels[channel].to_array()),
            sums: each!(channel in 4 => texels[channel].reduce_sum()),
            squares: each!(channel in 4 => square(texels[channel]).reduce_sum()),
        };
        self.blocks.truncate(self.capacity - 1);
        self.blocks.push_front(shown);
    }

    #[inline(always)]
    pub(super) fn add_weights<S: Simd>(&mut self, simd: S, index: usize, mode: u8, stored: [u8; TEXELS]) {
        let weights = from_bytes(simd, &stored);
        let centred = weights * 16.0 - weights.reduce_sum();
        let squares = square(centred).reduce_sum();
        let own = &MODES[usize::from(mode)];
        if own.split == Split::None && squares > 0.0 {
            let per_square = 1.0 / squares;
            let own_bits = own.weights_start().next_multiple_of(8) as f32;
            self.weights.truncate(self.capacity - 1);
            self.weights.push_front(Weights { index, mode, stored, centred: centred.to_array(), per_square, own_bits });
        }
    }

    /// Offers each block the earlier weights that suit it best. The first block has the index `first`.
    #[simd]
    pub(super) fn offer_weights<S: Simd, const C: usize>(&self, simd: S, first: usize, search: &mut Search<S, C>) {
        // Whole numbers make the products exact.
        const SCALE: f32 = 4.0;
        let places = each!(at in TEXELS => (search.whole.places[at] * SCALE).round_ties_even());
        let mut best = Cheapest { values: [all(simd, 0.0), all(simd, f32::INFINITY)], ..Cheapest::new(simd) };
        for (age, earlier) in self.weights.iter().enumerate() {
            let mut dots = [all(simd, 0.0); 4];
            for at in 0..TEXELS {
                dots[at % 4] = places[at].mul_add(earlier.centred[at], dots[at % 4]);
            }
            let explained = square((dots[0] + dots[1]) + (dots[2] + dots[3])) * (earlier.per_square / (SCALE * SCALE));
            let mode = &MODES[usize::from(earlier.mode)];
            let price = search.price(mode, earlier.own_bits + match_bits(first, earlier.index));
            let rounding = mode.range.spacing * mode.range.spacing * (C as f32 * ROUNDING_ERROR);
            best.offer(price - explained + rounding, [all(simd, age as f32), price]);
        }
        let [age, price] = best.values;
        if (best.cost + search.whole.scatter.total()).simd_lt(search.best.cost * 1.25).all_false() {
            return;
        }

        let chosen = each!(lane in LANES => &self.weights[age[lane] as usize]);
        let modes = each!(lane in LANES => &MODES[usize::from(chosen[lane].mode)]);
        let precision = Precision {
            top: from_bytes(simd, &modes.map(|mode| mode.top())),
            spacing: Floats::load_array(simd, modes.map(|mode| mode.range.spacing)),
            last_rank: from_bytes(simd, &modes.map(|mode| (mode.range.count() / 2 - 1) as u8)),
        };
        let [weights] = side_by_side(simd, &chosen.map(|earlier| [earlier.stored]));
        let line = search.whole.fit_to_weights(simd, &precision, &weights);
        search.offer_line(simd, from_bytes(simd, &chosen.map(|earlier| earlier.mode)), &precision, &line, price);
    }

    /// For each block, the cost of its best copy of an earlier one, if that is less than what it has.
    #[simd]
    pub(super) fn best_copies<S: Simd, const C: usize>(
        &self,
        simd: S,
        first: usize,
        search: &Search<S, C>,
    ) -> [Option<(f32, Written)>; LANES] {
        let texels = &search.whole.texels;
        let mean = &search.whole.mean;
        let squares = sum!(channel in C => sum!(at in TEXELS => square(texels[channel][at])));
        let mut best = Cheapest { cost: search.plain_cost(), values: [all(simd, -1.0)] };
        for (age, earlier) in self.blocks.iter().enumerate() {
            let price = search.bit_price * match_bits(first, earlier.index);
            let at_least = sum!(channel in C => square(mean[channel] - earlier.sums[channel] * (1.0 / 16.0))) * 16.0;
            let could_gain = (price + at_least).simd_lt(best.cost) & search.admits_alpha(earlier.sums[3]);
            if could_gain.any_true() {
                let mut dots = [all(simd, 0.0); 4];
                for channel in 0..C {
                    for at in 0..TEXELS {
                        dots[at % 4] = texels[channel][at].mul_add(earlier.texels[channel][at], dots[at % 4]);
                    }
                }
                let dot = (dots[0] + dots[1]) + (dots[2] + dots[3]);
                let error = squares + sum!(channel in C => earlier.squares[channel]) - (dot + dot);
                best.offer(could_gain.select(error + price, best.cost), [all(simd, age as f32)]);
            }
        }
        let [age] = best.values;
        each!(lane in LANES => (age[lane] >= 0.0).then(|| (best.cost[lane], self.blocks[age[lane] as usize].written)))
    }
}

/// Of a match between the middle of a batch and an earlier block.
#[inline(always)]
fn match_bits(first: usize, earlier: usize) -> f32 {
    MATCH_BITS + log2((first + LANES / 2 - earlier) as f32)
}
