//! Predicts a macroblock's luma as a whole. The DC coefficients of its subblocks then go into the Y2 block.

use fearless_simd::f32x4;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{Luma, Search};
use crate::webp::lanes::{Floats, array_of, splat};
use crate::webp::modes::Mode;
use crate::webp::transform::{dcs_from_y2, reconstruct, residual_dct, y2_from_dcs};
use crate::webp::trellis::{Layout, Quantized, Trellis};

/// Only the modes whose estimated cost is within this many bits of the best go through the trellis.
const ESTIMATE_MARGIN: f32 = 1.5;

/// The best mode for the whole macroblock.
pub(super) struct Whole<S: Simd> {
    pub(super) cost: f32,
    mode: Mode,
    /// The AC levels, or `None` if the macroblock is skipped.
    ac: Option<Quantized<S>>,
    /// Each mode has a lane.
    y2: Quantized<S>,
}

#[simd]
pub(super) fn best<S: Simd>(simd: S, search: &Search<S>) -> Whole<S> {
    let Search { plan, model, quantizer, .. } = search;
    let residuals =
        array_of!(mode in 4 => residual_dct(simd, &search.source, &search.border.predict_luma(simd, Mode::ALL[mode])));
    let dcs = array_of!(block in 16 => {
        Floats::block_splat(f32x4::load_array(simd, array_of!(mode in 4 => residuals[mode][0][block])))
    });
    let y2_trellis = Trellis {
        steps: quantizer.y2,
        weights: array_of!(kind in 2 => splat(simd, search.weights[kind].reduce_sum() / 16.0)),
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
    let estimates = array_of!(mode in 4 => {
        ac_trellis.estimate(&residuals[mode]).reduce_sum() + y2.cost[mode] + model.mode_price * model.mode_bits[mode]
    });
    let threshold = estimates.into_iter().fold(f32::INFINITY, f32::min) + ESTIMATE_MARGIN;
    for (index, mode) in Mode::ALL.into_iter().enumerate() {
        if estimates[index] > threshold {
            continue;
        }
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
pub(super) fn finish<S: Simd>(simd: S, search: &Search<S>, whole: &Whole<S>) -> Luma {
    let Whole { mode, ref ac, ref y2, .. } = *whole;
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
