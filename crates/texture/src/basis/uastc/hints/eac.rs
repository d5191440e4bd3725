//! The ETC2 hints: the modifier table and the multiplier for EAC alpha.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::basis::lanes::{Best, LANES, Plane, array_of, clamp, splat, to_bytes};

/// A block with constant alpha must have these hints.
pub(super) const FLAT: [u8; 2] = [13, 1];

/// The four non-negative modifiers of each table. Each `m` has the negative counterpart `-1 - m`.
#[rustfmt::skip]
const TABLES: [[u8; 4]; 16] = [
    [2, 5, 8, 14], [2, 6, 9, 12], [1, 4, 7, 12], [1, 3, 5, 12],
    [2, 5, 7, 11], [2, 6, 8, 10], [3, 6, 7, 10], [2, 4, 7, 10],
    [1, 5, 7, 9], [1, 4, 7, 9], [1, 3, 7, 9], [1, 4, 6, 9],
    [2, 3, 6, 9], [0, 1, 2, 9], [3, 5, 7, 8], [2, 4, 6, 8],
];

#[simd]
pub(super) fn find<S: Simd>(simd: S, alpha: &Plane<S>) -> [[u8; LANES]; 2] {
    let mut lowest = alpha[0];
    let mut highest = alpha[0];
    for &value in alpha {
        lowest = lowest.min(value);
        highest = highest.max(value);
    }
    let range = highest - lowest;
    let mut best = Best::new(simd);
    let is_flat = range.simd_eq(0.0);
    for (index, table) in TABLES.iter().enumerate().filter(|_| is_flat.any_false()) {
        let span = f32::from(2 * table[3] + 1);
        let base = (lowest + range * (f32::from(table[3] + 1) / span) + 0.5).floor();
        for step in [0.0, 1.0] {
            let multiplier = ((range / span).floor() + step).max(1.0).min(15.0);
            let levels = array_of!(i in 8 => {
                let modifier = f32::from(table[i / 2]);
                clamp(base + multiplier * if i % 2 == 0 { modifier } else { -1.0 - modifier }, 255.0)
            });
            let mut error = splat(simd, 0.0);
            for &value in alpha {
                let mut distance = splat(simd, 255.0);
                for level in levels {
                    distance = distance.min((value - level).abs());
                }
                error = distance.mul_add(distance, error);
            }
            best.consider(error, [splat(simd, index as f32), multiplier]);
        }
    }
    array_of!(field in 2 => to_bytes(is_flat.select(splat(simd, FLAT[field].into()), best.values[field])))
}
