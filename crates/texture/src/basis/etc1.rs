//! The ETC1 colour model: each texel adds one of the four modifiers of an intensity table to a base colour.

use fearless_simd::prelude::*;

use super::lanes::{Floats, array_of, clamp, splat};

/// The small and the large modifier of each intensity table.
pub(super) const TABLES: [[u8; 2]; 8] = [[2, 8], [5, 17], [9, 29], [13, 42], [18, 60], [24, 80], [33, 106], [47, 183]];

/// Returns the modifiers of a table from the darkest to the brightest, which is the order of selector values.
pub(super) const fn modifiers(table: usize) -> [f32; 4] {
    let small = TABLES[table][0] as f32;
    let large = TABLES[table][1] as f32;
    [-large, -small, small, large]
}

/// The four colours from which the texels of a block select.
pub(super) type Palette<S> = [[Floats<S>; 3]; 4];

#[inline(always)]
pub(super) fn palette<S: Simd>(base: [Floats<S>; 3], modifiers: [Floats<S>; 4]) -> Palette<S> {
    array_of!(selector in 4 => array_of!(channel in 3 => clamp(base[channel] + modifiers[selector], 255.0)))
}

/// Returns the [`modifiers`] of a different table in each lane.
#[inline(always)]
pub(super) fn modifiers_of<S: Simd>(table: Floats<S>) -> [Floats<S>; 4] {
    let mut small = table;
    let mut large = table;
    for (index, [table_small, table_large]) in TABLES.into_iter().enumerate() {
        let is_selected = table.simd_eq(index as f32);
        small = is_selected.select(splat(table.token(), table_small.into()), small);
        large = is_selected.select(splat(table.token(), table_large.into()), large);
    }
    [-large, -small, small, large]
}

/// Expands a 5-bit channel to 8 bits.
#[inline(always)]
pub(super) fn expand_5_bits<S: Simd>(five_bits: Floats<S>) -> Floats<S> {
    (five_bits * 8.25).floor()
}

/// Quantizes an 8-bit channel to the nearest 5-bit value.
#[inline(always)]
pub(super) fn quantize_to_5_bits<S: Simd>(byte: Floats<S>) -> Floats<S> {
    clamp((byte * (31.0 / 255.0)).round_ties_even(), 31.0)
}
