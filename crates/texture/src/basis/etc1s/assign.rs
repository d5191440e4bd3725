//! Giving each block the entries with the least sum of error and of bits at their price.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i32x16};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::Encoder;
use super::endpoint::{Endpoint, Scorer};
use super::image::{Image, Pick, Slice};
use super::neighbours::{NEIGHBOURS, neighbours};
use super::rates::Rates;
use super::scan::{GROUP, Group, Scan};
use super::selector::{Errors, Selector};
use super::symbols::{self, RECENT, Recent, STEP};
use crate::basis::blocks::Texels;
use crate::basis::etc1::{modifiers_of, palette, widened};
use crate::basis::lanes::{Floats, LANES, Plane, TEXELS, all, each, from_bytes, least};

/// About the blocks that one thread takes in a row. It sees the row above them as the round before left it.
const BAND_BLOCKS: usize = 4096;
/// Of its bits, what a selector costs that goes on with a run.
const RUN_SHARE: f32 = 0.5;

/// What all blocks of a round look up.
struct Round<'a> {
    image: &'a Image,
    endpoints: &'a [Endpoint],
    selectors: &'a [Selector],
    rates: &'a Rates,
    bit_price: f32,
    neighbours: Vec<[u16; NEIGHBOURS]>,
    /// The base and the table of each endpoint, a byte each.
    packed: Vec<i32>,
    groups: Vec<Group>,
}

/// The recent selectors, as the writer will have them but for the start of a band.
struct Context {
    recent: Recent,
    group: Group,
    is_in_run: bool,
}

impl Context {
    #[inline(always)]
    fn note(&mut self, index: u16, selectors: &[Selector]) {
        self.is_in_run = self.recent.indices[0] == index;
        if !self.is_in_run {
            for place in self.recent.note(index, self.recent.find(index)) {
                self.group.set(place, selectors[usize::from(self.recent.indices[place])]);
            }
        }
    }
}

struct Candidates<S: Simd> {
    indices: [u16; LANES],
    bits: Floats<S>,
    scorer: Scorer<S>,
}

/// A new pick for each block.
pub(super) fn picks(encoder: &Encoder, rates: &Rates) -> Vec<Pick> {
    let Encoder { simd, image, bit_price, endpoints, selectors, picks: old } = encoder;
    let pack =
        |&Endpoint { base: [red, green, blue], table, .. }: &Endpoint| i32::from_le_bytes([red, green, blue, table]);
    let round = Round {
        image,
        endpoints,
        selectors,
        rates,
        bit_price: *bit_price,
        neighbours: neighbours(*simd, endpoints, &image.metric),
        packed: endpoints.iter().map(pack).collect(),
        groups: selectors.chunks(GROUP).map(Group::new).collect(),
    };
    let mut picks = old.clone();
    let mut bands = Vec::new();
    let mut rest = &mut picks[..];
    for slice in &image.slices {
        let own = rest.split_off_mut(..slice.blocks.len()).expect("a pick for each block");
        let size = BAND_BLOCKS.next_multiple_of(slice.across);
        bands.extend(own.chunks_mut(size).zip(slice.blocks.clone().step_by(size)).map(|(band, at)| (slice, at, band)));
    }
    bands.into_par_iter().with_max_len(1).for_each(|(slice, first, band)| {
        dispatch!(*simd, simd => round.band(simd, slice, &old[slice.blocks.start..first], band));
    });
    picks
}

impl Round<'_> {
    /// `earlier` are the picks of the slice before the band.
    #[simd]
    fn band<S: Simd>(&self, simd: S, slice: &Slice, earlier: &[Pick], band: &mut [Pick]) {
        let mut above = &earlier[earlier.len().saturating_sub(slice.across)..];
        let mut before = earlier.last().copied().unwrap_or_default();
        let group = Group::new(&self.selectors[..1]);
        let mut context = Context { recent: Recent::new(), group, is_in_run: false };
        let mut block = slice.blocks.start + earlier.len();
        for row in band.chunks_mut(slice.across) {
            let mut x = 0;
            // Equal blocks in a row take one pick, and share its bits.
            for run in self.image.blocks[block..][..row.len()].chunk_by(|a, b| a == b) {
                let bit_price = self.bit_price / (self.image.weights[block] * run.len() as f32);
                let endpoints = self.candidates(simd, row[x], before, symbols::sources(above, before, x));
                before = self.pick(simd, &context, &run[0], row[x], endpoints, bit_price);
                run.iter().for_each(|_| context.note(before.selector, self.selectors));
                row[x..][..run.len()].fill(before);
                x = x + run.len();
                block = block + run.len();
            }
            above = row;
        }
    }

    /// An endpoint for each lane, with its bits: those near the `old` one, and the `sources`.
    #[inline(always)]
    fn candidates<S: Simd>(&self, simd: S, old: Pick, before: Pick, sources: [Option<u16>; STEP]) -> Candidates<S> {
        let near = &self.neighbours[usize::from(old.endpoint)];
        let sourced = sources.map(|own| own.unwrap_or(old.endpoint));
        let indices = each!(lane in LANES => if lane < NEIGHBOURS { near[lane] } else { sourced[lane - NEIGHBOURS] });
        let steps = &self.rates.steps[self.endpoints.len() - usize::from(before.endpoint)..];
        let mut bits = Floats::load_array(simd, each!(lane in LANES => steps[usize::from(indices[lane])]))
            + self.rates.sources[STEP];
        let lanes = i32x16::load_array(simd, each!(lane in LANES => i32::from(indices[lane])));
        for source in (0..STEP).rev() {
            let is_there = lanes.simd_eq(sources[source].map_or(-1, i32::from));
            bits = is_there.select(all(simd, self.rates.sources[source]), bits);
        }
        let packed = i32x16::load_array(simd, each!(lane in LANES => self.packed[usize::from(indices[lane])]));
        let [red, green, blue, table] =
            each!(field in 4 => ((packed >> (8 * field as u32)) & 255).to_float::<Floats<S>>());
        let palette = palette([widened(red), widened(green), widened(blue)], modifiers_of(table));
        Candidates { indices, bits, scorer: Scorer::new(&palette, &self.image.metric) }
    }

    /// The best endpoint if any selector could be had, then the best selector for it, then the best endpoint for that.
    #[inline(always)]
    fn pick<S: Simd>(
        &self,
        simd: S,
        context: &Context,
        block: &Texels<3>,
        old: Pick,
        candidates: Candidates<S>,
        bit_price: f32,
    ) -> Pick {
        let Candidates { indices, bits, scorer } = candidates;
        let values = each!(channel in 3 => from_bytes(simd, &block[channel]));
        let texels: [Plane<S>; 3] = each!(channel in 3 => each!(at in TEXELS => all(simd, values[channel][at])));
        let (lane, _) = least(scorer.at_best(&texels) + bits * bit_price);
        let mut scan =
            Scan::new(simd, Errors::new(simd, block, self.endpoints[usize::from(indices[lane])], &self.image.metric));
        self.scan(simd, &mut scan, context, old.selector, bit_price);
        let (lane, _) = least(scorer.with(&texels, self.selectors[usize::from(scan.best)]) + bits * bit_price);
        Pick { endpoint: indices[lane], selector: scan.best }
    }

    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, scan: &mut Scan<S>, context: &Context, old: u16, bit_price: f32) {
        let stored = |index: usize| {
            let index = index.min(self.selectors.len() - 1);
            (index as u16, self.selectors[index], self.rates.selectors[index] * bit_price)
        };
        let recent = |place: usize| {
            let index = context.recent.indices[place % RECENT];
            let bits = if place == 0 && context.is_in_run {
                self.rates.recent[0] * RUN_SHARE
            } else {
                self.rates.recent[place % RECENT]
            };
            (index, self.selectors[usize::from(index)], bits * bit_price)
        };
        for (index, selector, price) in [stored(old.into()), recent(0)] {
            scan.offer(index, selector, price);
        }
        scan.offer_group(simd, &context.group, 0.0, recent);
        for (group, first) in self.groups.iter().zip((0..).step_by(GROUP)) {
            let least_price = self.rates.selectors[first] * bit_price;
            if least_price >= scan.cost {
                break;
            }
            scan.offer_group(simd, group, least_price, |place| stored(first + place));
        }
    }
}
