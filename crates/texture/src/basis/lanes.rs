//! Sixteen numbers side by side, which is how both encoders compute.
//!
//! The width is the same for every instruction set, and so are the results: `mul_add`, which only some of them fuse, is
//! used only where a float holds the product exactly.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16};

/// The best that the processor has, for `dispatch!`.
pub(super) type InstructionSet = fearless_simd::Level;

pub(super) const LANES: usize = 16;
/// Of a block, row by row.
pub(super) const TEXELS: usize = 16;

pub(super) type Floats<S> = f32x16<S>;
pub(super) type Mask<S> = mask32x16<S>;
/// A value for each texel, with one block in each lane.
pub(super) type Plane<S> = [Floats<S>; TEXELS];

/// An array of `$value` for each index. `array::from_fn` would put it in a function without the instruction set.
///
/// The option is gone once the loop is unrolled. A first element outside the loop would double the code at each level
/// of nesting, and with it the time to compile.
macro_rules! each {
    ($at:ident in $count:expr => $value:expr) => {{
        let mut all = None;
        for $at in 0..$count {
            let value = $value;
            match &mut all {
                None => all = Some([value; $count]),
                Some(all) => all[$at] = value,
            }
        }
        all.expect("the count is not zero")
    }};
}

/// The sum of `$term` for each index, in order.
macro_rules! sum {
    ($at:ident in $count:expr => $term:expr) => {{
        let mut total = None;
        for $at in 0..$count {
            let term = $term;
            total = Some(if let Some(total) = total { $crate::basis::lanes::add(total, term) } else { term });
        }
        total.expect("the count is not zero")
    }};
}
pub(super) use {each, sum};

/// Tells the compiler that a total has the type of its terms.
#[inline(always)]
pub(super) fn add<T: std::ops::Add<Output = T>>(total: T, term: T) -> T {
    total + term
}

#[inline(always)]
pub(super) fn all<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::splat(simd, value)
}

#[inline(always)]
pub(super) fn from_bytes<S: Simd>(simd: S, bytes: &[u8; LANES]) -> Floats<S> {
    fearless_simd::i32x16::load_array(simd, each!(lane in LANES => i32::from(bytes[lane]))).to_float()
}

/// Of whole numbers from 0 to 255.
#[inline(always)]
pub(super) fn to_bytes<S: Simd>(values: Floats<S>) -> [u8; LANES] {
    let words: fearless_simd::i32x16<S> = values.to_int();
    each!(lane in LANES => words[lane] as u8)
}

#[inline(always)]
pub(super) fn square<S: Simd>(value: Floats<S>) -> Floats<S> {
    value * value
}

/// The first lane that holds the least value, and that value.
#[inline(always)]
pub(super) fn least<S: Simd>(values: Floats<S>) -> (usize, f32) {
    let least = values.reduce_min();
    (values.simd_eq(least).to_bitmask().trailing_zeros() as usize, least)
}

/// Takes the lanes of `new` where `mask` holds.
#[inline(always)]
pub(super) fn blend<S: Simd>(mask: Mask<S>, old: &mut [Floats<S>], new: &[Floats<S>]) {
    for (old, &new) in old.iter_mut().zip(new) {
        *old = mask.select(new, *old);
    }
}

/// For each lane, the least cost that was offered and the `N` numbers that came with it. The first of equals stays.
#[derive(Clone, Copy)]
pub(super) struct Cheapest<S: Simd, const N: usize> {
    pub(super) cost: Floats<S>,
    pub(super) values: [Floats<S>; N],
}

impl<S: Simd, const N: usize> Cheapest<S, N> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        Self { cost: all(simd, f32::INFINITY), values: [all(simd, 0.0); N] }
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, cost: Floats<S>, values: [Floats<S>; N]) {
        blend(cost.simd_lt(self.cost), &mut self.values, &values);
        self.cost = self.cost.min(cost);
    }
}

/// A base-2 logarithm that is good to a hundredth, and the same on every machine as the library's need not be.
pub(super) fn log2(value: f32) -> f32 {
    let exponent = value.to_bits() >> 23;
    let fraction = (value.to_bits() & 0x7f_ffff) as f32 / 8_388_608.0;
    exponent as f32 - 127.0 + fraction + 0.346 * fraction * (1.0 - fraction)
}
