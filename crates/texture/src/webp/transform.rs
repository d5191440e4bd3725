//! The DCT and the Walsh-Hadamard transform (section 14).
//!
//! The inverses give exactly the decoder's integers. A coefficient is twice that of an orthonormal transform.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::lanes::{Blocks, Floats, Ints, array_of};

/// Applies a transform of four values to each column and then to each row, which is the decoder's order.
macro_rules! separable {
    ($transform:ident, $block:expr) => {{
        let block = $block;
        let columns = array_of!(x in 4 => $transform([block[x], block[4 + x], block[8 + x], block[12 + x]]));
        let rows = array_of!(y in 4 => $transform([columns[0][y], columns[1][y], columns[2][y], columns[3][y]]));
        array_of!(index in 16 => rows[index / 4][index % 4])
    }};
}

/// Returns the DCT of the difference between `source` and `prediction`.
#[simd]
pub(super) fn residual_dct<S: Simd>(_simd: S, source: &Blocks<S>, prediction: &Blocks<S>) -> Blocks<S> {
    separable!(dct, array_of!(index in 16 => (source[index] - prediction[index]) * 0.5))
}

/// Returns the samples that the decoder makes of a `prediction` and dequantized `coefficients`.
#[simd]
pub(super) fn reconstruct<S: Simd>(_simd: S, prediction: &Blocks<S>, coefficients: &Blocks<S>) -> [Ints<S>; 16] {
    let residual = separable!(inverse_dct, array_of!(index in 16 => coefficients[index].to_int::<Ints<S>>()));
    array_of!(index in 16 => (prediction[index].to_int::<Ints<S>>() + ((residual[index] + 4) >> 3)).max(0).min(255))
}

/// Returns the Y2 coefficients for the DC coefficients of a macroblock's sixteen subblocks.
#[simd]
pub(super) fn y2_from_dcs<S: Simd>(_simd: S, dcs: &Blocks<S>) -> Blocks<S> {
    separable!(hadamard, array_of!(index in 16 => dcs[index] * 0.5))
}

/// Returns the DC coefficients that the decoder makes of dequantized Y2 coefficients.
#[simd]
pub(super) fn dcs_from_y2<S: Simd>(_simd: S, y2: &Blocks<S>) -> Blocks<S> {
    let sums = separable!(hadamard, y2);
    array_of!(index in 16 => ((sums[index] + 3.0) * 0.125).floor())
}

#[inline(always)]
fn dct<S: Simd>([a, b, c, d]: [Floats<S>; 4]) -> [Floats<S>; 4] {
    // These are the cosine and the sine of π/8, times the square root of two.
    const COS: f32 = 1.306_563;
    const SIN: f32 = 0.541_196_1;
    let (outer, inner) = (a - d, b - c);
    [(a + d) + (b + c), outer * COS + inner * SIN, (a + d) - (b + c), outer * SIN - inner * COS]
}

#[inline(always)]
fn inverse_dct<S: Simd>([a, b, c, d]: [Ints<S>; 4]) -> [Ints<S>; 4] {
    const COS_MINUS_ONE: i32 = 20091;
    const SIN: i32 = 35468;
    let outer = b + ((b * COS_MINUS_ONE) >> 16) + ((d * SIN) >> 16);
    let inner = ((b * SIN) >> 16) - d - ((d * COS_MINUS_ONE) >> 16);
    [a + c + outer, a - c + inner, a - c - inner, a + c - outer]
}

/// The transform is its own inverse, but for the scale.
#[inline(always)]
fn hadamard<S: Simd>([a, b, c, d]: [Floats<S>; 4]) -> [Floats<S>; 4] {
    [(a + d) + (b + c), (a - d) + (b - c), (a + d) - (b + c), (a - d) - (b - c)]
}
