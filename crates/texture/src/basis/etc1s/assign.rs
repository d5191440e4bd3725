//! Assigns to each block the endpoint and the selector with the lowest rate-distortion cost.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i32x16};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::Encoder;
use super::endpoint::{Endpoint, Scorer};
use super::image::{Assignment, Image, Slice};
use super::neighbours::{NEIGHBOURS, neighbours};
use super::rates::Rates;
use super::scan::{GROUP, Group, Scan};
use super::selector::{Errors, Selector};
use super::symbols::{self, DELTA, HISTORY_LEN, SelectorHistory};
use crate::basis::blocks::Texels;
use crate::basis::etc1::{expand_5_bits, modifiers_of, palette};
use crate::basis::lanes::{Floats, LANES, argmin, array_of, from_bytes, splat};

/// One task assigns about this many consecutive blocks. It predicts its first row from the assignments of the previous
/// round.
const BAND_BLOCKS: usize = 4096;
/// A selector that continues a run costs this ratio of its usual bits.
const RUN_BITS_RATIO: f32 = 0.5;

/// The read-only state that all blocks of a round share.
struct Round<'a> {
    image: &'a Image,
    endpoints: &'a [Endpoint],
    selectors: &'a [Selector],
    rates: &'a Rates,
    lambda: f32,
    neighbours: Vec<[u16; NEIGHBOURS]>,
    /// Each endpoint is packed into a word, with one byte for each base channel and one for the table.
    packed: Vec<i32>,
    groups: Vec<Group>,
}

/// The selector history as the writer will see it, except that it starts empty in each band.
struct HistoryState {
    history: SelectorHistory,
    group: Group,
    is_in_run: bool,
}

impl HistoryState {
    #[inline(always)]
    fn record(&mut self, index: u16, selectors: &[Selector]) {
        self.is_in_run = self.history.indices[0] == index;
        if !self.is_in_run {
            for slot in self.history.record(index, self.history.find(index)) {
                self.group.set(slot, selectors[usize::from(self.history.indices[slot])]);
            }
        }
    }
}

struct Candidates<S: Simd> {
    indices: [u16; LANES],
    bits: Floats<S>,
    scorer: Scorer<S>,
}

/// Returns a new assignment for each block.
pub(super) fn assignments(encoder: &Encoder, rates: &Rates) -> Vec<Assignment> {
    let Encoder { simd, image, lambda, endpoints, selectors, assignments: old } = encoder;
    let pack =
        |&Endpoint { base: [red, green, blue], table, .. }: &Endpoint| i32::from_le_bytes([red, green, blue, table]);
    let round = Round {
        image,
        endpoints,
        selectors,
        rates,
        lambda: *lambda,
        neighbours: neighbours(*simd, endpoints, &image.metric),
        packed: endpoints.iter().map(pack).collect(),
        groups: selectors.chunks(GROUP).map(Group::new).collect(),
    };
    let mut assignments = old.clone();
    let mut bands = Vec::new();
    let mut rest = &mut assignments[..];
    for slice in &image.slices {
        let of_slice = rest.split_off_mut(..slice.blocks.len()).expect("a pick for each block");
        let size = BAND_BLOCKS.next_multiple_of(slice.columns);
        bands.extend(
            of_slice.chunks_mut(size).zip(slice.blocks.clone().step_by(size)).map(|(band, first)| (slice, first, band)),
        );
    }
    bands.into_par_iter().with_max_len(1).for_each(|(slice, first, band)| {
        dispatch!(*simd, simd => round.band(simd, slice, &old[slice.blocks.start..first], band));
    });
    assignments
}

impl Round<'_> {
    /// Assigns the blocks of one band. `earlier` holds the assignments of the slice's blocks before the band.
    #[simd]
    fn band<S: Simd>(&self, simd: S, slice: &Slice, earlier: &[Assignment], band: &mut [Assignment]) {
        let mut above = &earlier[earlier.len().saturating_sub(slice.columns)..];
        let mut previous = earlier.last().copied().unwrap_or_default();
        let group = Group::new(&self.selectors[..1]);
        let mut state = HistoryState { history: SelectorHistory::new(), group, is_in_run: false };
        let mut block = slice.blocks.start + earlier.len();
        for row in band.chunks_mut(slice.columns) {
            let mut x = 0;
            // A run of identical blocks gets one assignment, and shares its bits.
            for run in self.image.blocks[block..][..row.len()].chunk_by(|a, b| a == b) {
                let lambda = self.lambda / self.image.weights[block..][..run.len()].iter().sum::<f32>();
                let endpoints = self.candidates(simd, row[x], previous, symbols::predictions(above, previous, x));
                previous = self.assign_block(simd, &state, &run[0], row[x], endpoints, lambda);
                run.iter().for_each(|_| state.record(previous.selector, self.selectors));
                row[x..][..run.len()].fill(previous);
                x += run.len();
                block += run.len();
            }
            above = row;
        }
    }

    /// Returns a candidate endpoint for each lane, with its bits: the nearest neighbours of the `old` endpoint, and the
    /// `predictions`.
    #[inline(always)]
    fn candidates<S: Simd>(
        &self,
        simd: S,
        old: Assignment,
        previous: Assignment,
        predictions: [Option<u16>; DELTA],
    ) -> Candidates<S> {
        let near = &self.neighbours[usize::from(old.endpoint)];
        let predicted = predictions.map(|endpoint| endpoint.unwrap_or(old.endpoint));
        let indices =
            array_of!(lane in LANES => if lane < NEIGHBOURS { near[lane] } else { predicted[lane - NEIGHBOURS] });
        let deltas = &self.rates.deltas[self.endpoints.len() - usize::from(previous.endpoint)..];
        let mut bits = Floats::load_array(simd, array_of!(lane in LANES => deltas[usize::from(indices[lane])]))
            + self.rates.predictions[DELTA];
        let lanes = i32x16::load_array(simd, array_of!(lane in LANES => i32::from(indices[lane])));
        for prediction in (0..DELTA).rev() {
            let is_predicted = lanes.simd_eq(predictions[prediction].map_or(-1, i32::from));
            bits = is_predicted.select(splat(simd, self.rates.predictions[prediction]), bits);
        }
        let packed = i32x16::load_array(simd, array_of!(lane in LANES => self.packed[usize::from(indices[lane])]));
        let [red, green, blue, table] =
            array_of!(field in 4 => ((packed >> (8 * field as u32)) & 255).to_float::<Floats<S>>());
        let palette = palette([expand_5_bits(red), expand_5_bits(green), expand_5_bits(blue)], modifiers_of(table));
        Candidates { indices, bits, scorer: Scorer::new(&palette, &self.image.metric) }
    }

    /// Chooses the best endpoint assuming ideal selectors, then the best selector for that endpoint, and then the best
    /// endpoint for that selector.
    #[inline(always)]
    fn assign_block<S: Simd>(
        &self,
        simd: S,
        state: &HistoryState,
        block: &Texels<3>,
        old: Assignment,
        candidates: Candidates<S>,
        lambda: f32,
    ) -> Assignment {
        let Candidates { indices, bits, scorer } = candidates;
        let texels = array_of!(channel in 3 => from_bytes(simd, &block[channel]).to_array());
        let (lane, _) = argmin(scorer.with_best_selectors(&texels) + bits * lambda);
        let mut scan =
            Scan::new(simd, Errors::new(simd, block, self.endpoints[usize::from(indices[lane])], &self.image.metric));
        self.scan(simd, &mut scan, state, old.selector, lambda);
        let (lane, _) = argmin(scorer.with_selector(&texels, self.selectors[usize::from(scan.best)]) + bits * lambda);
        Assignment { endpoint: indices[lane], selector: scan.best }
    }

    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, scan: &mut Scan<S>, state: &HistoryState, old: u16, lambda: f32) {
        let stored = |index: usize| {
            let index = index.min(self.selectors.len() - 1);
            (index as u16, self.selectors[index], self.rates.selectors[index] * lambda)
        };
        let history = |slot: usize| {
            let index = state.history.indices[slot % HISTORY_LEN];
            let bits = if slot == 0 && state.is_in_run {
                self.rates.history[0] * RUN_BITS_RATIO
            } else {
                self.rates.history[slot % HISTORY_LEN]
            };
            (index, self.selectors[usize::from(index)], bits * lambda)
        };
        for (index, selector, rate_cost) in [stored(old.into()), history(0)] {
            scan.consider(index, selector, rate_cost);
        }
        scan.consider_group(simd, &state.group, 0.0, history);
        for (group, first) in self.groups.iter().zip((0..).step_by(GROUP)) {
            let min_rate_cost = self.rates.selectors[first] * lambda;
            if min_rate_cost >= scan.cost {
                break;
            }
            scan.consider_group(simd, group, min_rate_cost, |slot| stored(first + slot));
        }
    }
}
