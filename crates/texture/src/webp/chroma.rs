//! Chooses the chroma mode and levels of each macroblock.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x4};
use fearless_simd_macros::simd;

use super::Plan;
use super::color::Plane;
use super::lanes::{Blocks, Floats, array_of};
use super::modes::{Mode, ModeBudget, Symbol};
use super::overshoot::Overshoot;
use super::predict::Border;
use super::rates::{Rates, Statistics};
use super::tokens::{BlockType, Contexts, Levels, Sink, put_block};
use super::transform::{reconstruct, residual_dct};
use super::trellis::{Layout, Quantized, Trellis};
use super::wavefront::{self, Grid, Neighbours, Pass};
use crate::Pixels;

/// The chroma of a macroblock. Each array has an entry for U and one for V.
pub(super) struct Chroma {
    pub(super) mode: Mode,
    levels: [[Levels; 4]; 2],
    /// Each subblock that has a level has its bit set.
    coded: [u16; 2],
    contexts: [Contexts; 2],
    /// The decoder's samples before the loop filter.
    pub(super) samples: [[[u8; 8]; 8]; 2],
    /// The bits that skipping the macroblock would save, if its chroma has no levels.
    pub(super) bits_if_empty: f32,
}

impl Chroma {
    pub(super) fn is_empty(&self) -> bool {
        self.coded == [0, 0]
    }

    #[inline(always)]
    pub(super) fn put_tokens(&self, sink: &mut impl Sink) {
        for (index, levels) in self.levels.as_flattened().iter().enumerate() {
            put_block(sink, BlockType::Chroma, self.contexts[index / 4].of(index % 4), levels);
        }
    }

    /// Takes the levels and samples of a `plane` from the lanes of the chosen mode.
    #[inline(always)]
    fn keep<S: Simd>(&mut self, plane: usize, trellis: &Trellis<S>, predictions: &Blocks<S>, quantized: &Quantized<S>) {
        let first_lane = 4 * self.mode as usize;
        let samples = reconstruct(quantized.cost.simd, predictions, &quantized.coefficients);
        self.coded[plane] = quantized.coded >> first_lane & 15;
        self.contexts[plane] = trellis.layout.contexts(self.coded[plane]);
        for block in 0..4 {
            self.levels[plane][block] = quantized.levels(first_lane + block, trellis.steps);
            self.bits_if_empty += trellis.rates.of_empty(self.contexts[plane].of(block));
            for (index, samples) in samples.iter().enumerate() {
                let (x, y) = (block % 2 * 4 + index % 4, block / 2 * 4 + index / 4);
                self.samples[plane][y][x] = samples[first_lane + block] as u8;
            }
        }
    }
}

pub(super) fn code(plan: &Plan, pixels: &Pixels, target: Plane<[f32; 2]>, budget: ModeBudget) -> Grid<Chroma> {
    wavefront::run(&ChromaPass { plan, pixels, target, budget: budget.for_chroma() }, plan.grid)
}

struct ChromaPass<'a> {
    plan: &'a Plan,
    pixels: &'a Pixels,
    target: Plane<[f32; 2]>,
    budget: ModeBudget,
}

struct Model {
    rates: Rates,
    mode_costs: [f32; 4],
}

impl Pass for ChromaPass<'_> {
    type Macroblock = Chroma;
    type Model = Model;

    fn model(&self, statistics: &Statistics) -> Model {
        let price = self.budget.price(statistics.macroblocks(), statistics.mode_bits);
        let mode_costs = Mode::ALL.map(|mode| price * Symbol::chroma(mode).bits());
        Model { rates: Rates::new(BlockType::Chroma, &statistics.tokens), mode_costs }
    }

    fn code(
        &self,
        model: &Model,
        at: [usize; 2],
        neighbours: &Neighbours<Chroma>,
        statistics: &mut Statistics,
    ) -> Chroma {
        let chroma = dispatch!(self.plan.simd, simd => choose(simd, self, model, at, neighbours));
        chroma.put_tokens(&mut statistics.tokens);
        statistics.skips[usize::from(chroma.is_empty())] += 1;
        statistics.mode_bits += Symbol::chroma(chroma.mode).bits();
        chroma
    }
}

/// Tries all modes at once: each has four lanes, for the subblocks of a plane.
#[simd]
fn choose<S: Simd>(
    simd: S,
    pass: &ChromaPass,
    model: &Model,
    at: [usize; 2],
    neighbours: &Neighbours<Chroma>,
) -> Chroma {
    let Plan { metric, weights, segments, .. } = pass.plan;
    let steps = segments.quantizer(at).chroma;
    let block_weights = weights.of_chroma(at);
    let trellises = array_of!(plane in 2 => Trellis {
        steps,
        weights: array_of!(kind in 2 => for_each_mode(simd, block_weights[kind]) * metric.chroma[plane]),
        frequencies: &weights.chroma_frequencies,
        rates: &model.rates,
        layout: Layout::chroma(neighbours.context(|chroma| chroma.coded[plane])),
    });
    let borders = [0, 1].map(|plane| Border::new(neighbours.map(|chroma| &chroma.samples[plane])));
    let predictions = [borders[0].predict_chroma(simd), borders[1].predict_chroma(simd)];
    let mut target = [load(simd, &pass.target, at, 0), load(simd, &pass.target, at, 1)];
    // The sum is four times the mean, which turns the weight of a coefficient into that of a texel.
    if let Some(overshoot) = Overshoot::find(pass.pixels, metric, at, block_weights[1].iter().sum()) {
        overshoot.flatten(simd, &mut target, [borders[0].mean, borders[1].mean]);
    }

    let (major, minor) = (metric.major, 1 - metric.major);
    let minor_residual = residual_dct(simd, &target[minor], &predictions[minor]);
    let minor_levels = trellises[minor].quantize(&minor_residual);
    let mut major_residual = residual_dct(simd, &target[major], &predictions[major]);
    for index in 0..16 {
        major_residual[index] += (minor_residual[index] - minor_levels.coefficients[index]) * metric.coupling;
    }
    let major_levels = trellises[major].quantize(&major_residual);

    let lanes = (minor_levels.cost + major_levels.cost).to_array();
    let costs = array_of!(mode in 4 => model.mode_costs[mode] + lanes[4 * mode..][..4].iter().sum::<f32>());
    let best = (1..4).fold(0, |best, mode| if costs[mode] < costs[best] { mode } else { best });

    let mut chroma = Chroma {
        mode: Mode::ALL[best],
        levels: Default::default(),
        coded: [0; 2],
        contexts: Default::default(),
        samples: Default::default(),
        bits_if_empty: 0.0,
    };
    for (plane, quantized) in [(minor, &minor_levels), (major, &major_levels)] {
        chroma.keep(plane, &trellises[plane], &predictions[plane], quantized);
    }
    chroma
}

#[inline(always)]
fn for_each_mode<S: Simd>(simd: S, subblocks: [f32; 4]) -> Floats<S> {
    Floats::block_splat(f32x4::load_array(simd, subblocks))
}

#[simd]
fn load<S: Simd>(simd: S, target: &Plane<[f32; 2]>, [column, row]: [usize; 2], plane: usize) -> Blocks<S> {
    let rows = array_of!(y in 8 => target.row::<8>(column, 8 * row + y));
    array_of!(index in 16 => {
        let (x, y) = (index % 4, index / 4);
        for_each_mode(simd, array_of!(block in 4 => rows[block / 2 * 4 + y][block % 2 * 4 + x][plane]))
    })
}
