//! The table and the multiplier for the alpha of ETC2.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::basis::lanes::{Cheapest, LANES, Plane, all, each, to_bytes};

/// What a block must say if its alpha does not vary.
pub(super) const FLAT: [u8; 2] = [13, 1];

/// The upper four modifiers of each table. The lower ones are their negatives, less one.
#[rustfmt::skip]
const TABLES: [[u8; 4]; 16] = [
    [2, 5, 8, 14], [2, 6, 9, 12], [1, 4, 7, 12], [1, 3, 5, 12],
    [2, 5, 7, 11], [2, 6, 8, 10], [3, 6, 7, 10], [2, 4, 7, 10],
    [1, 5, 7, 9], [1, 4, 7, 9], [1, 3, 7, 9], [1, 4, 6, 9],
    [2, 3, 6, 9], [0, 1, 2, 9], [3, 5, 7, 8], [2, 4, 6, 8],
];

#[simd]
pub(super) fn find<S: Simd>(simd: S, alpha: &Plane<S>) -> [[u8; LANES]; 2] {
    let mut least = alpha[0];
    let mut greatest = alpha[0];
    for &value in alpha {
        least = least.min(value);
        greatest = greatest.max(value);
    }
    let range = greatest - least;
    let mut best = Cheapest::new(simd);
    let is_flat = range.simd_eq(0.0);
    for (index, table) in TABLES.iter().enumerate().filter(|_| is_flat.any_false()) {
        let span = f32::from(2 * table[3] + 1);
        let base = (least + range * (f32::from(table[3] + 1) / span) + 0.5).floor();
        for step in [0.0, 1.0] {
            let multiplier = ((range / span).floor() + step).max(1.0).min(15.0);
            let levels = each!(at in 8 => {
                let modifier = f32::from(table[at / 2]);
                (base + multiplier * if at % 2 == 0 { modifier } else { -1.0 - modifier }).max(0.0).min(255.0)
            });
            let mut error = all(simd, 0.0);
            for &value in alpha {
                let mut miss = all(simd, 255.0);
                for level in levels {
                    miss = miss.min((value - level).abs());
                }
                error = miss.mul_add(miss, error);
            }
            best.offer(error, [all(simd, index as f32), multiplier]);
        }
    }
    each!(field in 2 => to_bytes(is_flat.select(all(simd, FLAT[field].into()), best.values[field])))
}
