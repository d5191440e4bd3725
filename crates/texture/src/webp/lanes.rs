//! The vector types of the encoder. Each of the sixteen lanes holds a different 4×4 block.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x16, u8x64};

pub(super) use crate::basis::lanes::{Floats, LANES, Mask, argmin, array_of, clamp, splat};

pub(super) type Ints<S> = i32x16<S>;
/// Sixteen 4×4 blocks: a vector for each sample or coefficient, row by row.
pub(super) type Blocks<S> = [Floats<S>; 16];

/// Returns the entry of `table` for each lane's index, which is below 16.
#[inline(always)]
pub(super) fn lookup<S: Simd>(table: &[u8; 16], indices: Ints<S>) -> Floats<S> {
    let table = u8x64::block_splat(u8x16::load_array_ref(indices.simd, table));
    let entries: Ints<S> = table.swizzle_dyn_within_blocks(indices.to_bytes()).bitcast();
    (entries & 0xff).to_float()
}

/// Returns the mask of the lanes whose bit is set.
#[inline(always)]
pub(super) fn mask<S: Simd>(simd: S, bits: u16) -> Mask<S> {
    Mask::from_bitmask(simd, bits.into())
}
