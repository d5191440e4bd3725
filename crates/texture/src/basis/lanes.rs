//! The 16-lane vector types and helpers that both encoders compute with.
//!
//! The width is the same for every instruction set, and so are the results. Only some instruction sets fuse `mul_add`,
//! so it is used only where the product is exact in a float.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16};

pub(crate) use super::extrema::{max, min};

/// The instruction set that `dispatch!` runs a function with.
pub(crate) type InstructionSet = fearless_simd::Level;

pub(crate) const LANES: usize = 16;
/// The number of texels in a 4×4 block. They are indexed row by row.
pub(crate) const TEXELS: usize = 16;

pub(crate) type Floats<S> = f32x16<S>;
pub(crate) type Mask<S> = mask32x16<S>;
/// One channel of sixteen blocks: a vector for each texel, with one block in each lane.
pub(crate) type Plane<S> = [Floats<S>; TEXELS];

/// Builds an array by evaluating `$value` for each index. The closure of `array::from_fn` might be compiled as a
/// separate function, without the instruction set.
///
/// The `Option` is optimized away when the loop is unrolled. Evaluating the first element outside the loop would double
/// the code, and the compile time, at each level of nesting.
macro_rules! array_of {
    ($index:ident in $count:expr => $value:expr) => {{
        let mut array = None;
        for $index in 0..$count {
            let value = $value;
            match &mut array {
                None => array = Some([value; $count]),
                Some(array) => array[$index] = value,
            }
        }
        array.expect("the count is not zero")
    }};
}

/// Sums `$term` over the indices, in order.
macro_rules! sum {
    ($index:ident in $count:expr => $term:expr) => {{
        let mut total = None;
        for $index in 0..$count {
            let term = $term;
            total = Some(if let Some(total) = total { $crate::basis::lanes::add(total, term) } else { term });
        }
        total.expect("the count is not zero")
    }};
}
pub(crate) use {array_of, sum};

/// Adds two values. The signature lets the compiler infer that a total has the type of its terms.
#[inline(always)]
pub(crate) fn add<T: std::ops::Add<Output = T>>(total: T, term: T) -> T {
    total + term
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::splat(simd, value)
}

#[inline(always)]
pub(crate) fn from_bytes<S: Simd>(simd: S, bytes: &[u8; LANES]) -> Floats<S> {
    fearless_simd::i32x16::load_array(simd, array_of!(lane in LANES => i32::from(bytes[lane]))).to_float()
}

/// Converts lanes that hold integers from 0 to 255 to bytes.
#[inline(always)]
pub(crate) fn to_bytes<S: Simd>(values: Floats<S>) -> [u8; LANES] {
    let words: fearless_simd::i32x16<S> = values.to_int();
    array_of!(lane in LANES => words[lane] as u8)
}

#[inline(always)]
pub(crate) fn square<S: Simd>(value: Floats<S>) -> Floats<S> {
    value * value
}

/// Limits each lane to the range from zero to `limit`.
#[inline(always)]
pub(crate) fn clamp<S: Simd>(values: Floats<S>, limit: f32) -> Floats<S> {
    min(max(values, splat(values.token(), 0.0)), splat(values.token(), limit))
}

/// Returns the first lane that holds the minimum, and that minimum.
#[inline(always)]
pub(crate) fn argmin<S: Simd>(values: Floats<S>) -> (usize, f32) {
    let least = values.reduce_min();
    (values.simd_eq(least).to_bitmask().trailing_zeros() as usize, least)
}

/// Copies the lanes of `new` in which `mask` is set to `old`.
#[inline(always)]
pub(crate) fn blend<S: Simd>(mask: Mask<S>, old: &mut [Floats<S>], new: &[Floats<S>]) {
    for (old, &new) in old.iter_mut().zip(new) {
        *old = mask.select(new, *old);
    }
}

/// Tracks the candidate with the lowest cost in each lane, together with its `N` values. The first candidate wins a
/// tie.
#[derive(Clone, Copy)]
pub(crate) struct Best<S: Simd, const N: usize> {
    pub(crate) cost: Floats<S>,
    pub(crate) values: [Floats<S>; N],
}

impl<S: Simd, const N: usize> Best<S, N> {
    #[inline(always)]
    pub(crate) fn new(simd: S) -> Self {
        Self { cost: splat(simd, f32::INFINITY), values: [splat(simd, 0.0); N] }
    }

    #[inline(always)]
    pub(crate) fn consider(&mut self, cost: Floats<S>, values: [Floats<S>; N]) {
        blend(cost.simd_lt(self.cost), &mut self.values, &values);
        self.cost = min(self.cost, cost);
    }
}

/// Approximates the base-2 logarithm to within 0.01. Unlike the system's logarithm, it gives the same bits on every
/// machine.
pub(crate) fn log2(value: f32) -> f32 {
    let exponent = value.to_bits() >> 23;
    let fraction = (value.to_bits() & 0x7f_ffff) as f32 / 8_388_608.0;
    exponent as f32 - 127.0 + fraction + 0.346 * fraction * (1.0 - fraction)
}
