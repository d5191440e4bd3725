//! Our encoder of UASTC.
//!
//! It works on sixteen neighbouring blocks at once, one in each lane, so that all of the fitting is plain arithmetic.
//! Each block takes the encoding with the least sum of its squared error and of its bits after Zstandard at a price:
//! a mode ([`search`]), the weights of an earlier block, or all of one ([`history`]).

mod fresh;
mod hints;
mod history;
mod line;
mod modes;
mod moments;
mod pack;
mod search;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::blocks::{self, Texels, side_by_side};
use super::lanes::{InstructionSet, LANES, TEXELS, each, from_bytes, square, sum};
use crate::{Class, Pixels};
use fresh::Fresh;
use history::{History, Written};
use search::Search;

/// Blocks that one thread encodes in a row. It knows nothing of those before them.
const TASK_BLOCKS: usize = 8192;
/// Of a block that repeats the one before it.
const REPEAT_BITS: f32 = 8.0;
/// The squared error that a bit is worth, at each level of quality.
const BIT_PRICES: [f32; 10] = [56.0, 36.0, 24.0, 18.0, 14.0, 11.0, 8.5, 6.5, 2.8, 0.0];

/// How hard to look.
#[derive(Clone, Copy)]
struct Breadth {
    /// Rounds of least squares for a line.
    refits: usize,
    /// Rounds in which its weights and endpoints try their neighbours.
    polishes: usize,
    /// Patterns, and channels, that are split off: one or two.
    splits: usize,
    /// Earlier blocks that may be copied.
    history: usize,
    tries_all_hints: bool,
}

/// The 16-byte blocks of one image, row by row.
pub(super) fn encode(simd: InstructionSet, pixels: &Pixels, quality: f32, class: Class, is_thorough: bool) -> Vec<u8> {
    let breadth = match is_thorough {
        true => Breadth { refits: 3, polishes: 2, splits: 2, history: 2048, tries_all_hints: true },
        // Below the top levels, the price of bits costs more than polishing gains.
        false => Breadth {
            refits: 2,
            polishes: usize::from(quality >= 9.0),
            splits: 1,
            history: 512,
            tries_all_hints: false,
        },
    };
    let mut bytes = vec![[0; 16]; blocks::counts(pixels).iter().product()];
    bytes.par_chunks_mut(TASK_BLOCKS).enumerate().with_max_len(1).for_each(|(task, bytes)| {
        let bit_price = super::bit_price(&BIT_PRICES, quality, class);
        let history = History::new(breadth.history);
        let mut encoder = Encoder { bit_price, breadth, history, previous: None };
        let mut last_batch = None;
        let mut written = [[0; 16]; LANES];
        for (bytes, first) in bytes.chunks_mut(LANES).zip((task * TASK_BLOCKS..).step_by(LANES)) {
            let batch = std::array::from_fn(|lane| blocks::texels(pixels, first + lane.min(bytes.len() - 1)));
            if last_batch.replace(batch) != Some(batch) {
                written = match batch.iter().all(|block| block[3] == [u8::MAX; TEXELS]) {
                    true => dispatch!(simd, simd => encoder.encode::<_, 3>(simd, &batch, first)),
                    false => dispatch!(simd, simd => encoder.encode::<_, 4>(simd, &batch, first)),
                };
            }
            bytes.copy_from_slice(&written[..bytes.len()]);
        }
    });
    bytes.into_flattened()
}

struct Encoder {
    bit_price: f32,
    breadth: Breadth,
    history: History,
    previous: Option<Written>,
}

impl Encoder {
    /// Of the first `C` channels of a batch, whose first block has the index `first`.
    #[simd]
    fn encode<S: Simd, const C: usize>(
        &mut self,
        simd: S,
        batch: &[Texels<4>; LANES],
        first: usize,
    ) -> [[u8; 16]; LANES] {
        let mut search = Search::<S, C>::new(simd, &side_by_side(simd, batch), self.bit_price);
        search.try_modes(simd, self.breadth);
        let own_costs = search.best.cost;
        let mut copies = [None; LANES];
        if self.bit_price > 0.0 {
            self.history.offer_weights(simd, first, &mut search);
            copies = self.history.best_copies(simd, first, &search);
        }

        // Hints take much of the time, so they wait for a block that needs them.
        let costs = search.plain_cost();
        let mut output = [[0; 16]; LANES];
        let mut fresh = None;
        for (lane, block) in batch.iter().enumerate() {
            let cost = copies[lane].map_or(costs[lane], |(cost, _)| cost);
            let mut copy = copies[lane].map(|(_, copy)| copy);
            if let Some(previous) = self.previous {
                let shown = each!(at in 4 => from_bytes(simd, &previous.shown[at]));
                let error = sum!(at in 4 => square(shown[at] - from_bytes(simd, &block[at]))).reduce_sum();
                let is_cheaper = error + search.bit_price[lane] * REPEAT_BITS <= cost;
                if is_cheaper && search.admits_alpha(shown[3].reduce_sum()).test(lane) {
                    copy = Some(previous);
                }
            }
            let written = match copy {
                Some(copy) => copy,
                None => {
                    let fresh =
                        fresh.get_or_insert_with(|| Fresh::new(simd, &search.best, self.breadth.tries_all_hints));
                    let (written, line) = fresh.block(lane);
                    self.history.add_block(simd, first + lane, written);
                    if let Some((mode, weights)) = line.filter(|_| search.best.cost[lane] == own_costs[lane]) {
                        self.history.add_weights(simd, first + lane, mode, weights);
                    }
                    written
                }
            };
            output[lane] = written.bytes;
            self.previous = Some(written);
        }
        output
    }
}
