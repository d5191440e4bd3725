//! Whether a transcoder to BC1 can skip its search.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::basis::lanes::{Floats, Mask, Plane, TEXELS, all, each};
use crate::basis::uastc::line::{Ends, Part, Precision};
use crate::basis::uastc::modes::{OF_32, OF_64};

/// A hint is given if it leaves no more than this times the error of a search.
const TOLERANCE: f32 = 1.02;
/// In a block with less scatter, transcoders beat the search here by spreading their endpoints.
const NEARLY_FLAT: f32 = 200.0;

/// Whether the endpoints and the weights serve as they are, and whether the weights alone do. `top` is the greatest
/// weight, or zero for a block that is not one line.
#[simd]
pub(super) fn find<S: Simd>(
    simd: S,
    colors: &[Plane<S>; 3],
    ends: &Ends<S, 3>,
    weights: &Plane<S>,
    top: Floats<S>,
) -> [Mask<S>; 2] {
    let one = all(simd, 1.0);
    let block = Part::new(simd, colors, &[one; TEXELS], &[one; 3]);
    let precisions = each!(channel in 3 => Precision::new(simd, [&OF_32, &OF_64, &OF_32][channel], 3));
    let [precision, ..] = precisions;

    // The nearest third, but three bits just lose their lowest.
    let scale = top.simd_eq(7.0).select(all(simd, 0.46), 3.0 / top.max(1.0));
    let kept = precision.fractions(&each!(at in TEXELS => (weights[at] * scale).round_ties_even()));
    let rounded = each!(end in 2 => each!(channel in 3 => precisions[channel].snapped(ends[end][channel])));
    let refitted = block.ends_for(&kept, &precisions);
    let errors = [block.error(&rounded, &kept), block.error(&refitted, &kept)];

    let mut searched = all(simd, f32::INFINITY);
    for start in [&rounded, &refitted] {
        let fractions = precision.fractions(&block.weights_on(start, precision.top));
        let ends = block.ends_for(&fractions, &precisions);
        searched = searched.min(block.error(&ends, &precision.fractions(&block.weights_on(&ends, precision.top))));
    }
    let may_hint = top.simd_gt(0.0) & block.scatter.total().simd_gt(NEARLY_FLAT);
    each!(hint in 2 => may_hint & errors[hint].simd_le(searched * TOLERANCE))
}
