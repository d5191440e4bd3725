//! Finding the cheapest of thousands of selectors for a block, 64 at a time.
//!
//! The error of a selector is a sum over pairs of texels, and a pair has sixteen choices. With errors rounded to bytes,
//! one shuffle looks a pair up for 64 selectors, as in André, Kermarrec and Le Scouarnec, "Cache locality is not
//! enough", 2015. Only those that might beat the best so far are then scored exactly.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x16, u8x64};

use super::selector::{Errors, Selector};
use crate::basis::lanes::each;

pub(super) const GROUP: usize = 64;
const PAIRS: usize = 8;

/// Selectors in the form that is scanned: for each pair of texels, the four bits of each.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Group([[u8; GROUP]; PAIRS]);

impl Group {
    /// Places past the last selector repeat it.
    pub(super) fn new(selectors: &[Selector]) -> Self {
        let mut group = Self([[0; GROUP]; PAIRS]);
        (0..GROUP).for_each(|place| group.set(place, selectors[place.min(selectors.len() - 1)]));
        group
    }

    #[inline(always)]
    pub(super) fn set(&mut self, place: usize, selector: Selector) {
        (0..PAIRS).for_each(|pair| self.0[pair][place] = (selector.0 >> (4 * pair) & 15) as u8);
    }
}

/// The search for one block. Costs are errors plus bits at their price.
pub(super) struct Scan<S: Simd> {
    errors: Errors<S>,
    tables: [u8x64<S>; PAIRS],
    /// From an error to a byte of the tables.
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
    pub(super) fn offer(&mut self, index: u16, selector: Selector, price: f32) {
        let cost = self.errors.of(selector) + price;
        if cost < self.cost {
            self.best = index;
            self.cost = cost;
        }
    }

    /// Offers each place of a group that might win. None has a price below `least_price`, and `entry` gives the
    /// arguments of [`Scan::offer`] for a place.
    #[inline(always)]
    pub(super) fn offer_group(
        &mut self,
        simd: S,
        group: &Group,
        least_price: f32,
        entry: impl Fn(usize) -> (u16, Selector, f32),
    ) {
        let room = self.cost - least_price;
        if room <= 0.0 {
            return;
        } else if room * self.scale < 64.0 || room * self.scale > 255.0 {
            self.rescale(simd, 250.0 / room.max(1.0));
        }
        let mut sums = self.tables[0].swizzle_dyn_within_blocks(group.0[0]);
        for pair in 1..PAIRS {
            sums = sums.saturating_add(self.tables[pair].swizzle_dyn_within_blocks(group.0[pair]));
        }
        let mut hopeful = sums.simd_le((room * self.scale) as u8).to_bitmask();
        while hopeful != 0 {
            let place = hopeful.trailing_zeros() as usize;
            let (index, selector, price) = entry(place);
            if f32::from(sums[place]) <= (self.cost - price) * self.scale {
                self.offer(index, selector, price);
            }
            hopeful &= hopeful - 1;
        }
    }

    #[inline(always)]
    fn rescale(&mut self, simd: S, scale: f32) {
        let bytes = each!(selector in 4 => (self.errors.0[selector] * scale + 0.4).min(255.0).to_int::<i32x16<S>>());
        // Each row of the block is sixteen bytes: four errors for each of its texels.
        let rows = (bytes[0] | bytes[1] << 8 | bytes[2] << 16 | bytes[3] << 24).to_bytes().to_array();
        self.scale = scale;
        self.tables = each!(pair in PAIRS => {
            let row = u8x64::block_splat(u8x16::from_slice(simd, &rows[pair / 2 * 16..][..16]));
            let [first, second] = each!(texel in 2 => row.swizzle_dyn_within_blocks(PICKS[pair % 2 * 2 + texel]));
            first.saturating_add(second)
        });
    }
}

/// For each texel of a row, the byte that holds its error under each of its pair's sixteen choices.
const PICKS: [[u8; 64]; 4] = {
    let mut picks = [[0; 64]; 4];
    let mut at = 0;
    while at < 4 * 64 {
        let texel = at / 64;
        let choice = at % 16;
        picks[texel][at % 64] = (4 * texel + (choice >> (texel % 2 * 2) & 3)) as u8;
        at += 1;
    }
    picks
};
