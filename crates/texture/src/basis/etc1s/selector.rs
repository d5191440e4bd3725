//! ETC1S selectors, which say which of its endpoint's four colours each texel of a block takes.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::endpoint::Endpoint;
use super::image::{Assignment, Image, Metric};
use crate::basis::blocks::Texels;
use crate::basis::lanes::{Floats, Mask, TEXELS, array_of, from_bytes, min, splat, square, sum};

/// The selector values of a block, at two bits per texel with the first texel lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Selector(pub(super) u32);

impl Selector {
    #[inline(always)]
    pub(super) fn of_texel(self, texel: usize) -> usize {
        (self.0 >> (2 * texel) & 3) as usize
    }

    /// Returns the low and the high bit of the selector values, one texel in each lane. Not every instruction set can shift
    /// each lane by its own amount, so this tests the bits where they are.
    #[inline(always)]
    pub(super) fn bits<S: Simd>(self, simd: S) -> [Mask<S>; 2] {
        let low_bits = i32x16::load_array(simd, LOW_BITS);
        let is_low = (i32x16::splat(simd, self.0 as i32) & low_bits).simd_eq(low_bits);
        let is_high = (i32x16::splat(simd, (self.0 >> 1) as i32) & low_bits).simd_eq(low_bits);
        [is_low, is_high]
    }
}

/// This is the low bit of each texel's selector value.
const LOW_BITS: [i32; TEXELS] = {
    let mut bits = [0; TEXELS];
    let mut texel = 0;
    while texel < TEXELS {
        bits[texel] = 1 << (2 * texel);
        texel += 1;
    }
    bits
};

#[inline(always)]
fn shifts<S: Simd>(simd: S) -> i32x16<S> {
    i32x16::load_array(simd, array_of!(texel in TEXELS => 2 * texel as i32))
}

/// The squared error of each of an endpoint's four colours, with one texel in each lane.
#[derive(Clone, Copy)]
pub(super) struct Errors<S: Simd>(pub(super) [Floats<S>; 4]);

impl<S: Simd> Errors<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, block: &Texels<3>, endpoint: Endpoint, metric: &Metric) -> Self {
        let texels = array_of!(channel in 3 => from_bytes(simd, &block[channel]));
        let colors = endpoint.colors();
        Self(array_of!(selector in 4 => sum!(i in 3 => square(texels[i] - colors[selector][i]) * metric[i])))
    }

    /// Subtracts each texel's minimum error, which no selector can avoid.
    #[inline(always)]
    pub(super) fn excess(self) -> Self {
        let [a, b, c, d] = self.0;
        let least = min(min(a, b), min(c, d));
        Self([a - least, b - least, c - least, d - least])
    }

    #[inline(always)]
    pub(super) fn of(&self, selector: Selector) -> f32 {
        let [a, b, c, d] = self.0;
        let [is_odd, is_bright] = selector.bits(a.token());
        is_bright.select(is_odd.select(d, c), is_odd.select(b, a)).reduce_sum()
    }

    #[inline(always)]
    pub(super) fn best(&self) -> Selector {
        let simd = self.0[0].token();
        let [a, b, c, d] = self.0;
        let [zero, one, two, three] = array_of!(selector in 4 => i32x16::splat(simd, selector as i32));
        // Where clamping makes two colours equal, the inner one wins because it is more common.
        let dark = a.simd_lt(b).select(zero, one);
        let bright = d.simd_lt(c).select(three, two);
        Selector((c.min(d).simd_lt(a.min(b)).select(bright, dark) << shifts(simd)).reduce_sum() as u32)
    }
}

/// Returns the optimal selector for `members`, with their endpoints fixed.
#[simd]
pub(super) fn refitted<S: Simd>(
    simd: S,
    image: &Image,
    members: &[u32],
    assignments: &[Assignment],
    endpoints: &[Endpoint],
) -> Selector {
    let mut totals = [splat(simd, 0.0); 4];
    for block in members.iter().map(|&block| block as usize) {
        let endpoint = endpoints[usize::from(assignments[block].endpoint)];
        let errors = Errors::new(simd, &image.blocks[block], endpoint, &image.metric).excess();
        totals = array_of!(selector in 4 => totals[selector] + errors.0[selector] * image.weights[block]);
    }
    Errors(totals).best()
}
