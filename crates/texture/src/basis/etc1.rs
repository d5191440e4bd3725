//! What a block of ETC1 shows: a base colour, to which each texel adds one of the four greys of a table.

use fearless_simd::prelude::*;

use super::lanes::{Floats, all, each};

/// The small and the large modifier of each table.
pub(super) const TABLES: [[u8; 2]; 8] = [[2, 8], [5, 17], [9, 29], [13, 42], [18, 60], [24, 80], [33, 106], [47, 183]];

/// From the darkest to the brightest, which is how selectors count.
pub(super) const fn modifiers(table: usize) -> [f32; 4] {
    let small = TABLES[table][0] as f32;
    let large = TABLES[table][1] as f32;
    [-large, -small, small, large]
}

/// The four colours that texels choose from.
pub(super) type Palette<S> = [[Floats<S>; 3]; 4];

#[inline(always)]
pub(super) fn palette<S: Simd>(base: [Floats<S>; 3], modifiers: [Floats<S>; 4]) -> Palette<S> {
    each!(selector in 4 => each!(channel in 3 => (base[channel] + modifiers[selector]).max(0.0).min(255.0)))
}

/// [`modifiers`], for a table in each lane.
#[inline(always)]
pub(super) fn modifiers_of<S: Simd>(table: Floats<S>) -> [Floats<S>; 4] {
    let mut small = table;
    let mut large = table;
    for (index, [own_small, own_large]) in TABLES.into_iter().enumerate() {
        let is_it = table.simd_eq(index as f32);
        small = is_it.select(all(table.token(), own_small.into()), small);
        large = is_it.select(all(table.token(), own_large.into()), large);
    }
    [-large, -small, small, large]
}

/// The byte that five bits stand for.
#[inline(always)]
pub(super) fn widened<S: Simd>(five_bits: Floats<S>) -> Floats<S> {
    (five_bits * 8.25).floor()
}

/// The five bits nearest to a byte.
#[inline(always)]
pub(super) fn narrowed<S: Simd>(byte: Floats<S>) -> Floats<S> {
    (byte * (31.0 / 255.0)).round_ties_even().max(0.0).min(31.0)
}
