//! The BC1 hints, which tell a transcoder that it can skip its own endpoint search.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::basis::lanes::{Floats, Mask, Plane, TEXELS, array_of, splat};
use crate::basis::uastc::line::{Endpoints, Part, Quantization};
use crate::basis::uastc::modes::{RANGE_32, RANGE_64};

/// A hint is set if its error is at most this multiple of the error that a search achieves.
const TOLERANCE: f32 = 1.02;
/// In a block with less scatter than this, transcoders beat the search here by moving their endpoints apart.
const NEARLY_FLAT: f32 = 200.0;

/// Returns whether BC1 can reuse both endpoints and weights, and whether it can reuse the weights alone. `max_weight`
/// is zero for a block that is not a single line.
#[simd]
pub(super) fn find<S: Simd>(
    simd: S,
    colors: &[Plane<S>; 3],
    endpoints: &Endpoints<S, 3>,
    weights: &Plane<S>,
    max_weight: Floats<S>,
) -> [Mask<S>; 2] {
    let one = splat(simd, 1.0);
    let block = Part::new(simd, colors, &[one; TEXELS], &[one; 3]);
    let quantizations =
        array_of!(channel in 3 => Quantization::new(simd, [&RANGE_32, &RANGE_64, &RANGE_32][channel], 3));
    let [quantization, ..] = quantizations;

    // Weights are rounded to the nearest third, except that 3-bit weights drop their lowest bit.
    let scale = max_weight.simd_eq(7.0).select(splat(simd, 0.46), 3.0 / max_weight.max(1.0));
    let reused = quantization.fractions(&array_of!(i in TEXELS => (weights[i] * scale).round_ties_even()));
    let rounded = array_of!(endpoint in 2 => array_of!(channel in 3 => quantizations[channel].quantize_endpoint(endpoints[endpoint][channel])));
    let refitted = block.solve_endpoints(&reused, &quantizations);
    let errors = [block.error(&rounded, &reused), block.error(&refitted, &reused)];

    let mut searched = splat(simd, f32::INFINITY);
    for start in [&rounded, &refitted] {
        let fractions = quantization.fractions(&block.nearest_weights(start, quantization.max_weight));
        let endpoints = block.solve_endpoints(&fractions, &quantizations);
        searched =
            searched.min(block.error(
                &endpoints,
                &quantization.fractions(&block.nearest_weights(&endpoints, quantization.max_weight)),
            ));
    }
    let may_hint = max_weight.simd_gt(0.0) & block.scatter.total().simd_gt(NEARLY_FLAT);
    array_of!(hint in 2 => may_hint & errors[hint].simd_le(searched * TOLERANCE))
}
