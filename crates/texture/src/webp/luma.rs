//! Chooses the luma modes and levels of each macroblock.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Plan;
use super::chroma::Chroma;
use super::color::Plane;
use super::lanes::{Blocks, Floats, argmin, array_of, splat};
use super::modes::{Mode, ModeBudget, SubblockMode, Symbol, subblock_bits, subblock_context};
use super::predict::{Border, Edge, predict_subblock};
use super::quantizer::Quantizer;
use super::rates::{Rates, Statistics};
use super::tokens::{BlockType, Contexts, Levels, Sink, put_block};
use super::transform::{dcs_from_y2, reconstruct, residual_dct, y2_from_dcs};
use super::trellis::{Layout, Quantized, Trellis};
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
            mode_price: (1.0_f32) * self.budget.price(statistics.macroblocks(), statistics.mode_bits),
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
    let whole = best_whole(simd, &search);
    let mut luma = match by_subblocks(simd, &search, whole.cost) {
        Some(luma) => luma,
        None => finish_whole(simd, &search, whole),
    };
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

/// The best mode for the whole macroblock.
struct Whole<S: Simd> {
    cost: f32,
    mode: Mode,
    /// The AC levels, or `None` if the macroblock is skipped.
    ac: Option<Quantized<S>>,
    /// Each mode has a lane.
    y2: Quantized<S>,
}

#[simd]
fn best_whole<S: Simd>(simd: S, search: &Search<S>) -> Whole<S> {
    let Search { plan, model, quantizer, .. } = search;
    let residuals =
        array_of!(mode in 4 => residual_dct(simd, &search.source, &search.border.predict_luma(simd, Mode::ALL[mode])));
    let dcs = array_of!(block in 16 => {
        Floats::block_splat(fearless_simd::f32x4::load_array(simd, array_of!(mode in 4 => residuals[mode][0][block])))
    });
    let y2_trellis = Trellis {
        steps: quantizer.y2,
        weights: [
            splat(simd, search.weights[0].reduce_sum() / 16.0),
            splat(simd, search.weights[1].reduce_sum() / 16.0),
        ],
        frequencies: &plan.weights.y2_frequencies,
        rates: &model.y2_rates,
        layout: Layout::alternatives(search.y2_context),
    };
    let y2 = y2_trellis.quantize(&y2_from_dcs(simd, &dcs));
    let ac_trellis = Trellis {
        steps: quantizer.luma,
        weights: search.weights,
        frequencies: &plan.weights.luma_frequencies,
        rates: &model.ac_rates,
        layout: search.layout,
    };
    let mut best = Whole { cost: f32::INFINITY, mode: Mode::Dc, ac: None, y2 };
    for (index, mode) in Mode::ALL.into_iter().enumerate() {
        let ac = ac_trellis.quantize(&residuals[index]);
        let coded = ac.cost.reduce_sum() + y2.cost[index];
        let skipped = ac.cost_if_skipped.reduce_sum() + y2.cost_if_skipped[index] + search.skip_cost;
        let cost = coded.min(skipped) + model.mode_price * model.mode_bits[index];
        if cost < best.cost {
            (best.cost, best.mode, best.ac) = (cost, mode, (coded < skipped).then_some(ac));
        }
    }
    best
}

#[simd]
fn finish_whole<S: Simd>(simd: S, search: &Search<S>, Whole { mode, ac, y2, .. }: Whole<S>) -> Luma {
    let mut luma = Luma {
        mode: Some(mode),
        subblock_modes: [mode.as_subblock_mode(); 16],
        mode_bits: search.model.mode_bits[mode as usize],
        ..Luma::default()
    };
    let mut coefficients = [splat(simd, 0.0); 16];
    if let Some(ac) = ac {
        luma.coded = ac.coded;
        luma.levels = array_of!(block in 16 => ac.levels(block, search.quantizer.luma));
        luma.y2 = y2.levels(mode as usize, search.quantizer.y2);
        let dcs = dcs_from_y2(simd, &y2.coefficients);
        coefficients = ac.coefficients;
        coefficients[0] = Floats::load_array(simd, array_of!(block in 16 => dcs[block][mode as usize]));
    }
    let samples = reconstruct(simd, &search.border.predict_luma(simd, mode), &coefficients);
    for (y, row) in luma.samples.iter_mut().enumerate() {
        *row = array_of!(x in 16 => samples[y % 4 * 4 + x % 4][y / 4 * 4 + x / 4] as u8);
    }
    luma
}

/// Chooses a mode for each subblock in turn, with one mode in each lane. Returns `None` if that costs more than `limit`.
#[simd]
fn by_subblocks<S: Simd>(simd: S, search: &Search<S>, limit: f32) -> Option<Luma> {
    let Search { plan, model, quantizer, .. } = search;
    let mut luma = Luma { mode_bits: Symbol::luma(None).bits(), ..Luma::default() };
    let mut cost = model.mode_price * luma.mode_bits + (0.0_f32);
    let mut bits_if_empty = 0.0;
    for block in 0..16 {
        if cost
            + (0.15_f32) * (16 - block) as f32
            + if luma.coded == 0 { (search.skip_cost - bits_if_empty).min(0.0) } else { 0.0 }
            >= limit
        {
            return None;
        }
        let contexts = search.layout.contexts(luma.coded);
        let trellis = Trellis {
            steps: quantizer.luma,
            weights: array_of!(kind in 2 => splat(simd, search.weights[kind][block])),
            frequencies: &plan.weights.luma_frequencies,
            rates: &model.subblock_rates,
            layout: Layout::alternatives([contexts.above, contexts.left].map(|coded| coded >> block & 1 != 0)),
        };
        let source = array_of!(index in 16 => splat(simd, search.source[index][block]));
        let predictions = predict_subblock(simd, &edge(&search.border, &luma.samples, block));
        let quantized = trellis.quantize(&residual_dct(simd, &source, &predictions));
        let mode_bits = subblock_bits(subblock_context(block, &luma.subblock_modes, search.neighbour_modes));
        let (mode, block_cost) =
            argmin(quantized.cost + Floats::load_array_ref(simd, mode_bits) * (model.mode_price * (1.0_f32)));

        cost += block_cost - ((1.0_f32) - (1.0_f32)) * mode_bits[mode];
        bits_if_empty += model.subblock_rates.of_empty(contexts.of(block));
        luma.mode_bits += mode_bits[mode];
        luma.subblock_modes[block] = mode as SubblockMode;
        let samples = if quantized.coded >> mode & 1 != 0 {
            luma.coded |= 1 << block;
            luma.levels[block] = quantized.levels(mode, quantizer.luma);
            let samples = reconstruct(simd, &predictions, &quantized.coefficients);
            array_of!(index in 16 => samples[index][mode] as u8)
        } else {
            array_of!(index in 16 => predictions[index][mode] as u8)
        };
        for (y, row) in samples.as_chunks::<4>().0.iter().enumerate() {
            luma.samples[block / 4 * 4 + y].as_chunks_mut().0[block % 4] = *row;
        }
    }
    if luma.coded == 0 {
        cost += (search.skip_cost - bits_if_empty).min(0.0);
    }
    (cost < limit).then_some(luma)
}

/// Gathers the edge of a subblock from the macroblock's `border` and its own `samples` so far.
#[inline(always)]
fn edge(border: &Border, samples: &[[u8; 16]; 16], block: usize) -> Edge {
    let (x, y) = (block % 4 * 4, block / 4 % 4 * 4);
    let above = if y == 0 { &border.above } else { &samples[y - 1] };
    let left = |y: usize| if x == 0 { border.left[y] } else { samples[y][x - 1] };
    let mut edge = [0; 18];
    edge[..5].copy_from_slice(&[left(y + 3), left(y + 3), left(y + 2), left(y + 1), left(y)]);
    edge[5] = match (x, y) {
        (0, 0) => border.corner,
        (0, _) => border.left[y - 1],
        _ => above[x - 1],
    };
    edge[6..10].copy_from_slice(&above[x..x + 4]);
    // The macroblock to the right is not decoded yet, so the whole last column uses the row above that one.
    edge[10..14].copy_from_slice(if x == 12 { &border.above_right } else { &above[x + 4..x + 8] });
    edge[14] = edge[13];
    edge
}
