//! A base colour with a table: its error on a block, the best one for a block, and the best one for many.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::image::{Image, Metric, Pick};
use super::selector::Selector;
use crate::basis::blocks::{Texels, side_by_side};
use crate::basis::etc1::{Palette, TABLES, modifiers, narrowed, palette, widened};
use crate::basis::lanes::{
    Cheapest, Floats, LANES, Plane, TEXELS, all, each, from_bytes, least, square, sum, to_bytes,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Endpoint {
    /// Transcoders differ in the channel that they take alpha from, so alpha has entries of its own, which are grey.
    pub(super) is_alpha: bool,
    /// Five bits a channel.
    pub(super) base: [u8; 3],
    pub(super) table: u8,
}

impl Endpoint {
    /// The colour of each selector.
    #[inline(always)]
    pub(super) fn colors(self) -> [[f32; 3]; 4] {
        let base = each!(channel in 3 => f32::from(self.base[channel] << 3 | self.base[channel] >> 2));
        let modifiers = modifiers(self.table.into());
        each!(selector in 4 => each!(channel in 3 => (base[channel] + modifiers[selector]).clamp(0.0, 255.0)))
    }
}

/// The error of a texel under each selector is a constant plus a dot product, less a term that is the same for all.
pub(super) struct Scorer<S: Simd>([(Floats<S>, [Floats<S>; 3]); 4]);

impl<S: Simd> Scorer<S> {
    #[inline(always)]
    pub(super) fn new(palette: &Palette<S>, metric: &Metric) -> Self {
        Self(each!(selector in 4 => (
            sum!(channel in 3 => square(palette[selector][channel]) * metric[channel]),
            each!(channel in 3 => palette[selector][channel] * (-2.0 * metric[channel])),
        )))
    }

    #[inline(always)]
    fn texel(&self, texels: &[Plane<S>; 3], at: usize, selector: usize) -> Floats<S> {
        let (constant, factors) = &self.0[selector];
        let [red, green, blue] = each!(channel in 3 => texels[channel][at]);
        red.mul_add(factors[0], green.mul_add(factors[1], blue.mul_add(factors[2], *constant)))
    }

    /// If each texel takes its best selector.
    #[inline(always)]
    pub(super) fn at_best(&self, texels: &[Plane<S>; 3]) -> Floats<S> {
        sum!(at in TEXELS => {
            let [a, b, c, d] = each!(selector in 4 => self.texel(texels, at, selector));
            a.min(b).min(c.min(d))
        })
    }

    #[inline(always)]
    pub(super) fn with(&self, texels: &[Plane<S>; 3], selector: Selector) -> Floats<S> {
        sum!(at in TEXELS => self.texel(texels, at, selector.of_texel(at)))
    }
}

/// About the best endpoint for each of up to sixteen blocks.
#[simd]
pub(super) fn best_for_each<S: Simd>(
    simd: S,
    blocks: &[Texels<3>],
    metric: &Metric,
    bit_price: f32,
    is_alpha: bool,
) -> [Endpoint; LANES] {
    let texels: [Plane<S>; 3] = side_by_side(simd, blocks);
    let mean = each!(channel in 3 => sum!(at in TEXELS => texels[channel][at]) * (1.0 / 16.0));
    let mut darkest = all(simd, 0.0);
    let mut brightest = all(simd, 0.0);
    for at in 0..TEXELS {
        let grey = sum!(channel in 3 => texels[channel][at] - mean[channel]) * (1.0 / 3.0);
        darkest = darkest.min(grey);
        brightest = brightest.max(grey);
    }

    let mut best = Cheapest::new(simd);
    for (table, [small, large]) in TABLES.map(|table| table.map(f32::from)).into_iter().enumerate() {
        // What the mean of the modifiers may be: the texels lie on both sides of the base, on one, or at one colour.
        let middle = (small + large) / 2.0;
        let shifts = [0.0, 0.0, small, -small, middle, -middle, large, -large];
        for (index, shift) in shifts.into_iter().enumerate() {
            let shift = if index == 1 { (darkest + brightest) * -0.5 } else { all(simd, shift) };
            let base = each!(channel in 3 => {
                // A channel that is at a limit stays there, since the modifiers are clamped.
                let is_held = shift.simd_lt(0.0).select(mean[channel], 255.0 - mean[channel]).simd_lt(2.0);
                narrowed(is_held.select(mean[channel], mean[channel] - shift))
            });
            let modifiers = each!(selector in 4 => all(simd, modifiers(table)[selector]));
            let scorer = Scorer::new(&palette(each!(channel in 3 => widened(base[channel])), modifiers), metric);
            // Of equals, the narrower table is the more likely to serve other blocks.
            let cost = scorer.at_best(&texels) + bit_price * 0.5 * table as f32;
            best.offer(cost, [base[0], base[1], base[2], all(simd, table as f32)]);
        }
    }
    let [red, green, blue, table] = each!(field in 4 => to_bytes(best.values[field]));
    std::array::from_fn(|lane| Endpoint { is_alpha, base: [red[lane], green[lane], blue[lane]], table: table[lane] })
}

/// The very best endpoint for the `users` of `old`, if their selectors stay. Channels do not depend on each other
/// then, so all bases can be tried with all tables.
#[simd]
pub(super) fn refitted<S: Simd>(
    simd: S,
    old: Endpoint,
    image: &Image,
    users: &[u32],
    picks: &[Pick],
    selectors: &[Selector],
) -> Endpoint {
    let colors = old.colors();
    let zero = all(simd, 0.0);
    let mut counts = [zero; 4];
    let mut misses = [[zero; 3]; 4];
    for block in users.iter().map(|&block| block as usize) {
        let chosen = selectors[usize::from(picks[block].selector)].lanes(simd);
        let weight = all(simd, image.weights[block]);
        let texels = each!(channel in 3 => from_bytes(simd, &image.blocks[block][channel]));
        for selector in 0..4 {
            let weight = chosen.simd_eq(selector as i32).select(weight, zero);
            counts[selector] += weight;
            misses[selector] = each!(at in 3 => misses[selector][at] + (texels[at] - colors[selector][at]) * weight);
        }
    }
    let counts = each!(selector in 4 => counts[selector].reduce_sum());
    let misses = each!(selector in 4 => each!(channel in 3 => misses[selector][channel].reduce_sum()));

    let bases = each!(half in 2 => widened(Floats::from_fn(simd, |lane| (half * LANES + lane) as f32)));
    let mut best = old;
    let mut least_change = 0.0;
    for table in 0..TABLES.len() {
        let channels = each!(channel in 3 => {
            let [lower, upper] = each!(half in 2 => least(sum!(selector in 4 => {
                let step = (bases[half] + modifiers(table)[selector]).max(0.0).min(255.0) - colors[selector][channel];
                step * (step * counts[selector] - 2.0 * misses[selector][channel])
            })));
            if upper.1 < lower.1 { (LANES + upper.0, upper.1) } else { lower }
        });
        let change = sum!(channel in 3 => channels[channel].1 * image.metric[channel]);
        if change < least_change {
            best = Endpoint { base: channels.map(|(base, _)| base as u8), table: table as u8, ..old };
            least_change = change;
        }
    }
    best
}
