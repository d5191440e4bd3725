//! The native UASTC encoder.
//!
//! It encodes a batch of sixteen consecutive blocks at once, one in each lane, so that fitting needs no shuffles. Each
//! block takes the encoding with the lowest rate-distortion cost: its squared error plus lambda times its estimated
//! bits after Zstandard. The candidates are the modes ([`search`]), the weights of an earlier block, and a copy of an
//! earlier block ([`history`]).

mod batch;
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

use super::blocks::{self, Texels, load_lanes};
use super::lanes::{InstructionSet, LANES, TEXELS, array_of, from_bytes, square, sum};
use crate::Pixels;
use batch::EncodedBatch;
use history::{History, PackedBlock};
use search::Search;

/// One task encodes this many consecutive blocks, starting with an empty history.
const TASK_BLOCKS: usize = 8192;
/// The estimated bits of a block that repeats its predecessor.
const REPEAT_BITS: f32 = 8.0;
/// Endpoints and weights are refined below this lambda. Above it, rate-distortion optimization gives up more quality
/// than refinement gains.
const MAX_REFINED_LAMBDA: f32 = 1.0;

/// The settings that trade encoding time for quality.
#[derive(Clone, Copy)]
struct Effort {
    /// The number of least-squares refits of each line.
    refits: usize,
    /// The number of rounds in which weights and endpoints try their adjacent values.
    refinements: usize,
    /// The number of partition patterns, and of dual-plane channels, that are tried. It is one or two.
    splits: usize,
    /// The number of earlier blocks that may be copied.
    history: usize,
    tries_all_hints: bool,
}

/// Encodes one image whose blocks have these `weights`, and returns its 16-byte blocks row by row. `lambda` is in units
/// of the squared error of one channel.
pub(super) fn encode(
    simd: InstructionSet,
    pixels: &Pixels,
    weights: &[f32],
    lambda: f32,
    is_thorough: bool,
) -> Vec<u8> {
    let effort = match is_thorough {
        true => Effort { refits: 3, refinements: 2, splits: 2, history: 2048, tries_all_hints: true },
        false => Effort {
            refits: 2,
            refinements: usize::from(lambda < MAX_REFINED_LAMBDA),
            splits: 1,
            history: 512,
            tries_all_hints: false,
        },
    };
    let mut bytes = vec![[0; 16]; blocks::counts(pixels).iter().product()];
    bytes.par_chunks_mut(TASK_BLOCKS).enumerate().with_max_len(1).for_each(|(task, bytes)| {
        let mut encoder = Encoder { effort, history: History::new(effort.history), previous: None };
        let mut last_batch = None;
        let mut last_lambdas = [0.0; LANES];
        let mut packed = [[0; 16]; LANES];
        for (bytes, first) in bytes.chunks_mut(LANES).zip((task * TASK_BLOCKS..).step_by(LANES)) {
            let indices: [usize; LANES] = std::array::from_fn(|lane| first + lane.min(bytes.len() - 1));
            let batch = indices.map(|index| blocks::texels(pixels, index));
            // The search adds up the errors of three channels.
            let lambdas = indices.map(|index| 3.0 * lambda / weights[index]);
            let needs_more_bits = lambdas.iter().zip(last_lambdas).any(|(&lambda, last)| 2.0 * lambda < last);
            if last_batch.replace(batch) != Some(batch) || needs_more_bits {
                last_lambdas = lambdas;
                packed = match batch.iter().all(|block| block[3] == [u8::MAX; TEXELS]) {
                    true => dispatch!(simd, simd => encoder.encode::<_, 3>(simd, &batch, lambdas, first)),
                    false => dispatch!(simd, simd => encoder.encode::<_, 4>(simd, &batch, lambdas, first)),
                };
            }
            bytes.copy_from_slice(&packed[..bytes.len()]);
        }
    });
    bytes.into_flattened()
}

struct Encoder {
    effort: Effort,
    history: History,
    previous: Option<PackedBlock>,
}

impl Encoder {
    /// Encodes the first `C` channels of a batch whose first block has the index `first`.
    #[simd]
    fn encode<S: Simd, const C: usize>(
        &mut self,
        simd: S,
        batch: &[Texels<4>; LANES],
        lambdas: [f32; LANES],
        first: usize,
    ) -> [[u8; 16]; LANES] {
        let mut search = Search::<S, C>::new(simd, &load_lanes(simd, batch), lambdas);
        search.try_modes(simd, self.effort);
        let mode_costs = search.best.cost;
        self.history.try_earlier_weights(simd, first, &mut search);
        let copies = self.history.best_copies(simd, first, &search);

        // Hints take much of the time, so they are computed only once a block is not a copy.
        let costs = search.astc_cost();
        let mut output = [[0; 16]; LANES];
        let mut encoded = None;
        for (lane, block) in batch.iter().enumerate() {
            let cost = copies[lane].map_or(costs[lane], |(cost, _)| cost);
            let mut copy = copies[lane].map(|(_, copy)| copy);
            if let Some(previous) = self.previous {
                let decoded = array_of!(i in 4 => from_bytes(simd, &previous.decoded[i]));
                let error = sum!(i in 4 => square(decoded[i] - from_bytes(simd, &block[i]))).reduce_sum();
                let is_cheaper = error + search.lambda[lane] * REPEAT_BITS <= cost;
                if is_cheaper && search.accepts_alpha(decoded[3].reduce_sum()).test(lane) {
                    copy = Some(previous);
                }
            }
            let packed = match copy {
                Some(copy) => copy,
                None => {
                    let encoded = encoded
                        .get_or_insert_with(|| EncodedBatch::new(simd, &search.best, self.effort.tries_all_hints));
                    let (packed, line) = encoded.block(lane);
                    self.history.add_block(simd, first + lane, packed);
                    if let Some((mode, weights)) = line.filter(|_| search.best.cost[lane] == mode_costs[lane]) {
                        self.history.add_weights(simd, first + lane, mode, weights);
                    }
                    packed
                }
            };
            output[lane] = packed.bytes;
            self.previous = Some(packed);
        }
        output
    }
}
