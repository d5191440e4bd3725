//! Predicts each 4×4 subblock of a macroblock's luma in its own mode.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{Luma, Search};
use crate::webp::lanes::{Floats, argmin, array_of, splat};
use crate::webp::modes::{SubblockMode, Symbol, subblock_bits, subblock_context};
use crate::webp::predict::{Border, Edge, predict_subblock};
use crate::webp::transform::{reconstruct, residual_dct};
use crate::webp::trellis::{Layout, Trellis};

/// The search gives up early on the assumption that each remaining subblock costs this many bits.
const MIN_SUBBLOCK_COST: f32 = 0.5;

/// Chooses a mode for each subblock in turn, with one mode in each lane. Returns `None` if the cost exceeds `limit`.
#[simd]
pub(super) fn choose<S: Simd>(simd: S, search: &Search<S>, limit: f32) -> Option<Luma> {
    let Search { plan, model, quantizer, .. } = search;
    let mut luma = Luma { mode_bits: Symbol::luma(None).bits(), ..Luma::default() };
    let mut cost = model.mode_price * luma.mode_bits;
    let mut bits_if_empty = 0.0;
    let with_skip = |luma: &Luma, cost: f32, bits_if_empty: f32| match luma.coded {
        0 => cost.min(cost - bits_if_empty + search.skip_cost),
        _ => cost,
    };
    for block in 0..16 {
        if with_skip(&luma, cost, bits_if_empty) + MIN_SUBBLOCK_COST * (16 - block) as f32 >= limit {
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
        let (mode, block_cost) = argmin(quantized.cost + Floats::load_array_ref(simd, mode_bits) * model.mode_price);

        cost += block_cost;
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
    (with_skip(&luma, cost, bits_if_empty) < limit).then_some(luma)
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
