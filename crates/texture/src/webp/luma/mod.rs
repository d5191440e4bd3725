//! Chooses the luma modes and levels of each macroblock.

mod subblocks;
mod whole;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Plan;
use super::chroma::Chroma;
use super::color::Plane;
use super::lanes::{Blocks, Floats, array_of};
use super::modes::{Mode, ModeBudget, SubblockMode, Symbol};
use super::predict::Border;
use super::quantizer::Quantizer;
use super::rates::{Rates, Statistics};
use super::tokens::{BlockType, Contexts, Levels, Sink, put_block};
use super::trellis::Layout;
use super::wavefront::{self, Grid, Neighbours, Pass};

/// The luma of a macroblock.
#[derive(Default)]
pub(super) struct Luma {
    /// Without a mode, each subblock has its own, and there is no Y2 block.
    pub(super) mode: Option<Mode>,
    pub(super) subblock_modes: [SubblockMode; 16],
    mode_bits: f32,
    levels: [Levels; 16],
    /// Each subblock that has a level has its bit set.
    coded: u16,
    contexts: Contexts,
    y2: Levels,
    /// Whether the nearest Y2 blocks above and to the left have levels.
    y2_context: [bool; 2],
    /// The decoder's samples before the loop filter.
    pub(super) samples: [[u8; 16]; 16],
}

impl Luma {
    pub(super) fn is_empty(&self) -> bool {
        self.coded == 0 && self.y2 == [0; 16]
    }

    #[inline(always)]
    pub(super) fn put_tokens(&self, sink: &mut impl Sink) {
        if self.mode.is_some() {
            put_block(sink, BlockType::Y2, self.y2_context.into_iter().map(usize::from).sum(), &self.y2);
        }
        let block_type = if self.mode.is_some() { BlockType::LumaAc } else { BlockType::Luma };
        for (index, levels) in self.levels.iter().enumerate() {
            put_block(sink, block_type, self.contexts.of(index), levels);
        }
    }

    /// Returns the Y2 context that the macroblock hands on downwards (side 0) or to the right (side 1).
    fn next_y2_context(&self, side: usize) -> bool {
        if self.mode.is_some() { self.y2 != [0; 16] } else { self.y2_context[side] }
    }
}

pub(super) fn code(plan: &Plan, target: Plane<f32>, chroma: &Grid<Chroma>, budget: ModeBudget) -> Grid<Luma> {
    let bits = Mode::ALL.map(|mode| f64::from(Symbol::chroma(mode).bits()));
    let spent: f64 = chroma.iter().flatten().map(|chroma| bits[chroma.mode as usize]).sum();
    wavefront::run(&LumaPass { plan, target, chroma, budget: budget.less(spent as f32) }, plan.grid)
}

struct LumaPass<'a> {
    plan: &'a Plan,
    target: Plane<f32>,
    chroma: &'a Grid<Chroma>,
    budget: ModeBudget,
}

struct Model {
    ac_rates: Rates,
    y2_rates: Rates,
    subblock_rates: Rates,
    skip_bits: [f32; 2],
    mode_bits: [f32; 4],
    /// The factor on the bits of all modes.
    mode_price: f32,
}

impl Pass for LumaPass<'_> {
    type Macroblock = Luma;
    type Model = Model;

    fn model(&self, statistics: &Statistics) -> Model {
        Model {
            ac_rates: Rates::new(BlockType::LumaAc, &statistics.tokens),
            y2_rates: Rates::new(BlockType::Y2, &statistics.tokens),
            subblock_rates: Rates::new(BlockType::Luma, &statistics.tokens),
            skip_bits: statistics.skip_bits(),
            mode_bits: Mode::ALL.map(|mode| Symbol::luma(Some(mode)).bits()),
            mode_price: self.budget.price(statistics.macroblocks(), statistics.mode_bits),
        }
    }

    fn code(&self, model: &Model, at: [usize; 2], neighbours: &Neighbours<Luma>, statistics: &mut Statistics) -> Luma {
        let chroma = &self.chroma[at[1]][at[0]];
        let may_skip = self.budget.has_flags && chroma.is_empty();
        let skip_cost =
            if may_skip { model.skip_bits[1] - model.skip_bits[0] - chroma.bits_if_empty } else { f32::INFINITY };
        let luma = dispatch!(self.plan.simd, simd => choose(simd, self, model, at, neighbours, skip_cost));
        let is_skipped = may_skip && luma.is_empty();
        if !is_skipped {
            luma.put_tokens(&mut statistics.tokens);
        }
        statistics.skips[usize::from(is_skipped)] += 1;
        statistics.mode_bits += luma.mode_bits;
        luma
    }
}

/// What both kinds of prediction need to know about a macroblock.
struct Search<'a, S: Simd> {
    plan: &'a Plan,
    model: &'a Model,
    quantizer: &'a Quantizer,
    /// Each lane holds a subblock.
    source: Blocks<S>,
    weights: [Floats<S>; 2],
    border: Border,
    layout: Layout,
    y2_context: [bool; 2],
    neighbour_modes: [Option<&'a [SubblockMode; 16]>; 2],
    /// The bits of skipping the macroblock, less those that coding it takes outside luma. It is infinite if chroma has
    /// levels.
    skip_cost: f32,
}

#[simd]
fn choose<S: Simd>(
    simd: S,
    pass: &LumaPass,
    model: &Model,
    at: [usize; 2],
    neighbours: &Neighbours<Luma>,
    skip_cost: f32,
) -> Luma {
    let plan = pass.plan;
    let weights = plan.weights.of_luma(at);
    let search = Search {
        plan,
        model,
        quantizer: plan.segments.quantizer(at),
        source: load(simd, &pass.target, at),
        weights: array_of!(kind in 2 => Floats::load_array(simd, weights[kind]) * plan.metric.luma),
        border: Border::new(neighbours.map(|luma| &luma.samples)),
        layout: Layout::luma(neighbours.context(|luma| luma.coded)),
        y2_context: [0, 1].map(|side| neighbours.context(|luma| luma.next_y2_context(side))[side]),
        neighbour_modes: neighbours.context(|luma| Some(&luma.subblock_modes)),
        skip_cost,
    };
    let whole = whole::best(simd, &search);
    let mut luma = subblocks::choose(simd, &search, whole.cost).unwrap_or_else(|| whole::finish(simd, &search, &whole));
    luma.contexts = search.layout.contexts(luma.coded);
    luma.y2_context = search.y2_context;
    luma
}

/// Loads a macroblock with one subblock in each lane.
#[inline(always)]
fn load<S: Simd>(simd: S, target: &Plane<f32>, [column, row]: [usize; 2]) -> Blocks<S> {
    let rows = array_of!(y in 4 => {
        let lines = array_of!(block in 4 => Floats::load_array_ref(simd, target.row(column, 16 * row + 4 * block + y)));
        let (upper, lower) = (lines[0].deinterleave(lines[1]), lines[2].deinterleave(lines[3]));
        let (even, odd) = (upper.0.deinterleave(lower.0), upper.1.deinterleave(lower.1));
        [even.0, odd.0, even.1, odd.1]
    });
    array_of!(index in 16 => rows[index / 4][index % 4])
}
