//! Finds the cheapest of thousands of selectors for a block, 64 at a time.
//!
//! The error of a selector is a sum over pairs of texels, and each pair has sixteen combinations of selector values.
//! With errors quantized to bytes, one shuffle looks up a pair for 64 selectors, as in André, Kermarrec and Le
//! Scouarnec, "Cache locality is not enough", 2015. Only the selectors that might beat the best so far are then scored
//! exactly.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x16, u8x64};

use super::selector::{Errors, Selector};
use crate::basis::lanes::{array_of, min, splat};

pub(super) const GROUP: usize = 64;
const PAIRS: usize = 8;

/// A group of selectors, transposed for scanning: each pair of texels has a row with its four bits from each selector.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Group([[u8; GROUP]; PAIRS]);

impl Group {
    /// Creates a group. Slots past the last selector repeat it.
    pub(super) fn new(selectors: &[Selector]) -> Self {
        let mut group = Self([[0; GROUP]; PAIRS]);
        (0..GROUP).for_each(|slot| group.set(slot, selectors[slot.min(selectors.len() - 1)]));
        group
    }

    #[inline(always)]
    pub(super) fn set(&mut self, slot: usize, selector: Selector) {
        (0..PAIRS).for_each(|pair| self.0[pair][slot] = (selector.0 >> (4 * pair) & 15) as u8);
    }
}

/// The selector search for one block. Its costs are the squared error plus lambda times the bits.
pub(super) struct Scan<S: Simd> {
    errors: Errors<S>,
    tables: [u8x64<S>; PAIRS],
    /// This factor converts an error to the bytes of the lookup tables.
    scale: f32,
    pub(super) best: u16,
    pub(super) cost: f32,
}

impl<S: Simd> Scan<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, errors: Errors<S>) -> Self {
        Self {
            errors: errors.excess(),
            tables: [u8x64::splat(simd, 0); PAIRS],
            scale: 0.0,
            best: 0,
            cost: f32::INFINITY,
        }
    }

    #[inline(always)]
    pub(super) fn consider(&mut self, index: u16, selector: Selector, rate_cost: f32) {
        let cost = self.errors.of(selector) + rate_cost;
        if cost < self.cost {
            self.best = index;
            self.cost = cost;
        }
    }

    /// Scores each selector of a group that might win. No rate cost is below `min_rate_cost`, and `entry` returns the
    /// arguments of [`Scan::consider`] for a slot.
    #[inline(always)]
    pub(super) fn consider_group(
        &mut self,
        simd: S,
        group: &Group,
        min_rate_cost: f32,
        entry: impl Fn(usize) -> (u16, Selector, f32),
    ) {
        let margin = self.cost - min_rate_cost;
        if margin <= 0.0 {
            return;
        } else if margin * self.scale < 64.0 || margin * self.scale > 255.0 {
            self.rescale(simd, 250.0 / margin.max(1.0));
        }
        let mut sums = self.tables[0].swizzle_dyn_within_blocks(group.0[0]);
        for pair in 1..PAIRS {
            sums = sums.saturating_add(self.tables[pair].swizzle_dyn_within_blocks(group.0[pair]));
        }
        let mut survivors = sums.simd_le((margin * self.scale) as u8).to_bitmask();
        while survivors != 0 {
            let slot = survivors.trailing_zeros() as usize;
            let (index, selector, rate_cost) = entry(slot);
            if f32::from(sums[slot]) <= (self.cost - rate_cost) * self.scale {
                self.consider(index, selector, rate_cost);
            }
            survivors &= survivors - 1;
        }
    }

    #[inline(always)]
    fn rescale(&mut self, simd: S, scale: f32) {
        let limit = splat(simd, 255.0);
        let bytes = array_of!(selector in 4 => min(self.errors.0[selector] * scale + 0.4, limit).to_int::<i32x16<S>>());
        // Each row of the block takes sixteen bytes, which are four errors for each of its texels.
        let rows = (bytes[0] | bytes[1] << 8 | bytes[2] << 16 | bytes[3] << 24).to_bytes().to_array();
        self.scale = scale;
        self.tables = array_of!(pair in PAIRS => {
            let row = u8x64::block_splat(u8x16::from_slice(simd, &rows[pair / 2 * 16..][..16]));
            let [first, second] = array_of!(texel in 2 => row.swizzle_dyn_within_blocks(SHUFFLES[pair % 2 * 2 + texel]));
            first.saturating_add(second)
        });
    }
}

/// For each texel of a row, this shuffle picks the byte with its error under each of its pair's sixteen combinations.
const SHUFFLES: [[u8; 64]; 4] = {
    let mut shuffles = [[0; 64]; 4];
    let mut i = 0;
    while i < 4 * 64 {
        let texel = i / 64;
        let combination = i % 16;
        shuffles[texel][i % 64] = (4 * texel + (combination >> (texel % 2 * 2) & 3)) as u8;
        i += 1;
    }
    shuffles
};
