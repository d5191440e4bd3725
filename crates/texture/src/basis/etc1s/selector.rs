//! Which of its endpoint's four colours each texel of a block takes.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::endpoint::Endpoint;
use super::image::{Image, Metric, Pick};
use crate::basis::blocks::Texels;
use crate::basis::lanes::{Floats, TEXELS, all, each, from_bytes, square, sum};

/// Two bits for each texel, the first one lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Selector(pub(super) u32);

impl Selector {
    #[inline(always)]
    pub(super) fn of_texel(self, texel: usize) -> usize {
        (self.0 >> (2 * texel) & 3) as usize
    }

    /// A texel in each lane.
    #[inline(always)]
    pub(super) fn lanes<S: Simd>(self, simd: S) -> i32x16<S> {
        (i32x16::splat(simd, self.0 as i32) >> shifts(simd)) & 3
    }
}

#[inline(always)]
fn shifts<S: Simd>(simd: S) -> i32x16<S> {
    i32x16::load_array(simd, each!(texel in TEXELS => 2 * texel as i32))
}

/// The error of each of the four colours, with a texel in each lane.
#[derive(Clone, Copy)]
pub(super) struct Errors<S: Simd>(pub(super) [Floats<S>; 4]);

impl<S: Simd> Errors<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, block: &Texels<3>, endpoint: Endpoint, metric: &Metric) -> Self {
        let texels = each!(channel in 3 => from_bytes(simd, &block[channel]));
        let colors = endpoint.colors();
        Self(each!(selector in 4 => sum!(at in 3 => square(texels[at] - colors[selector][at]) * metric[at])))
    }

    /// Less the least of each texel, which no choice avoids.
    #[inline(always)]
    pub(super) fn excess(self) -> Self {
        let least = self.0[0].min(self.0[1]).min(self.0[2].min(self.0[3]));
        Self(each!(selector in 4 => self.0[selector] - least))
    }

    #[inline(always)]
    pub(super) fn of(&self, selector: Selector) -> f32 {
        let chosen = selector.lanes(self.0[0].token());
        let [a, b, c, d] = self.0;
        let is_odd = (chosen & 1).simd_eq(1);
        chosen.simd_gt(1).select(is_odd.select(d, c), is_odd.select(b, a)).reduce_sum()
    }

    #[inline(always)]
    pub(super) fn best(&self) -> Selector {
        let simd = self.0[0].token();
        let [a, b, c, d] = self.0;
        let [zero, one, two, three] = each!(selector in 4 => i32x16::splat(simd, selector as i32));
        // Where clamping makes two colours equal, the inner one is the more common.
        let dark = a.simd_lt(b).select(zero, one);
        let bright = d.simd_lt(c).select(three, two);
        Selector((c.min(d).simd_lt(a.min(b)).select(bright, dark) << shifts(simd)).reduce_sum() as u32)
    }
}

/// The very best selector for `users`, if their endpoints stay.
#[simd]
pub(super) fn refitted<S: Simd>(
    simd: S,
    image: &Image,
    users: &[u32],
    picks: &[Pick],
    endpoints: &[Endpoint],
) -> Selector {
    let mut totals = [all(simd, 0.0); 4];
    for block in users.iter().map(|&block| block as usize) {
        let endpoint = endpoints[usize::from(picks[block].endpoint)];
        let errors = Errors::new(simd, &image.blocks[block], endpoint, &image.metric).excess();
        totals = each!(selector in 4 => totals[selector] + errors.0[selector] * image.weights[block]);
    }
    Errors(totals).best()
}
