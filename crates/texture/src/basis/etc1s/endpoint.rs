//! ETC1S endpoints, each a base colour with an intensity table: how they are scored, fitted to one block, and refitted
//! to many.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::image::{Assignment, Image, Metric};
use super::selector::Selector;
use crate::basis::blocks::{Texels, load_lanes};
use crate::basis::etc1::{Palette, TABLES, expand_5_bits, modifiers, palette, quantize_to_5_bits};
use crate::basis::lanes::{
    Best, Floats, LANES, Plane, TEXELS, argmin, array_of, clamp, from_bytes, min, splat, square, sum, to_bytes,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Endpoint {
    /// Alpha has its own entries, which are grey, because transcoders differ in the channel that they read alpha from.
    pub(super) is_alpha: bool,
    /// The base colour has five bits per channel.
    pub(super) base: [u8; 3],
    pub(super) table: u8,
}

impl Endpoint {
    /// Returns the decoded colour for each selector value.
    #[inline(always)]
    pub(super) fn colors(self) -> [[f32; 3]; 4] {
        let base = array_of!(channel in 3 => f32::from(self.base[channel] << 3 | self.base[channel] >> 2));
        let modifiers = modifiers(self.table.into());
        array_of!(selector in 4 => array_of!(channel in 3 => (base[channel] + modifiers[selector]).clamp(0.0, 255.0)))
    }
}

/// Scores sixteen endpoints at once. The squared error of a texel is a constant plus a dot product, once the term that
/// is the same for all endpoints is left out.
pub(super) struct Scorer<S: Simd>([(Floats<S>, [Floats<S>; 3]); 4]);

impl<S: Simd> Scorer<S> {
    #[inline(always)]
    pub(super) fn new(palette: &Palette<S>, metric: &Metric) -> Self {
        Self(array_of!(selector in 4 => (
            sum!(channel in 3 => square(palette[selector][channel]) * metric[channel]),
            array_of!(channel in 3 => palette[selector][channel] * (-2.0 * metric[channel])),
        )))
    }

    #[inline(always)]
    fn texel<T: Copy + SimdInto<Floats<S>, S>>(
        &self,
        texels: &[[T; TEXELS]; 3],
        i: usize,
        selector: usize,
    ) -> Floats<S> {
        let (constant, factors) = &self.0[selector];
        let simd = constant.token();
        let red: Floats<S> = texels[0][i].simd_into(simd);
        let green: Floats<S> = texels[1][i].simd_into(simd);
        let blue: Floats<S> = texels[2][i].simd_into(simd);
        red.mul_add(factors[0], green.mul_add(factors[1], blue.mul_add(factors[2], *constant)))
    }

    /// Returns the error if each texel takes its best selector value. The texels are those of one block, or of one per lane.
    #[inline(always)]
    pub(super) fn with_best_selectors<T: Copy + SimdInto<Floats<S>, S>>(&self, texels: &[[T; TEXELS]; 3]) -> Floats<S> {
        sum!(i in TEXELS => {
            let [a, b, c, d] = array_of!(selector in 4 => self.texel(texels, i, selector));
            min(min(a, b), min(c, d))
        })
    }

    #[inline(always)]
    pub(super) fn with_selector(&self, texels: &[[f32; TEXELS]; 3], selector: Selector) -> Floats<S> {
        sum!(i in TEXELS => self.texel(texels, i, selector.of_texel(i)))
    }
}

/// Finds a nearly optimal endpoint for each of up to sixteen blocks.
#[simd]
pub(super) fn best_for_each<S: Simd>(
    simd: S,
    blocks: &[Texels<3>],
    metric: &Metric,
    lambda: f32,
    is_alpha: bool,
) -> [Endpoint; LANES] {
    let texels: [Plane<S>; 3] = load_lanes(simd, blocks);
    let mean = array_of!(channel in 3 => sum!(i in TEXELS => texels[channel][i]) * (1.0 / 16.0));
    let mut darkest = splat(simd, 0.0);
    let mut brightest = splat(simd, 0.0);
    for i in 0..TEXELS {
        let grey = sum!(channel in 3 => texels[channel][i] - mean[channel]) * (1.0 / 3.0);
        darkest = darkest.min(grey);
        brightest = brightest.max(grey);
    }

    let mut best = Best::new(simd);
    for (table, [small, large]) in TABLES.map(|table| table.map(f32::from)).into_iter().enumerate() {
        // These are candidates for the mean modifier: the texels may lie on both sides of the base colour, on one side,
        // or at a single colour.
        let middle = (small + large) / 2.0;
        let shifts = [0.0, 0.0, small, -small, middle, -middle, large, -large];
        for (index, shift) in shifts.into_iter().enumerate() {
            let shift = if index == 1 { (darkest + brightest) * -0.5 } else { splat(simd, shift) };
            let base = array_of!(channel in 3 => {
                // A saturated channel stays saturated, because the modified colours are clamped.
                let is_saturated = shift.simd_lt(0.0).select(mean[channel], 255.0 - mean[channel]).simd_lt(2.0);
                quantize_to_5_bits(is_saturated.select(mean[channel], mean[channel] - shift))
            });
            let modifiers = array_of!(selector in 4 => splat(simd, modifiers(table)[selector]));
            let scorer =
                Scorer::new(&palette(array_of!(channel in 3 => expand_5_bits(base[channel])), modifiers), metric);
            // At equal error, a narrower table is more likely to suit other blocks too.
            let cost = scorer.with_best_selectors(&texels) + lambda * 0.5 * table as f32;
            best.consider(cost, [base[0], base[1], base[2], splat(simd, table as f32)]);
        }
    }
    let [red, green, blue, table] = array_of!(field in 4 => to_bytes(best.values[field]));
    std::array::from_fn(|lane| Endpoint { is_alpha, base: [red[lane], green[lane], blue[lane]], table: table[lane] })
}

/// Returns the optimal endpoint for the `members` of `old`, with their selectors fixed. The channels are then
/// independent, so every base value can be tried with every table.
#[simd]
pub(super) fn refitted<S: Simd>(
    simd: S,
    old: Endpoint,
    image: &Image,
    members: &[u32],
    assignments: &[Assignment],
    selectors: &[Selector],
) -> Endpoint {
    let colors = old.colors();
    let zero = splat(simd, 0.0);
    let mut counts = [zero; 4];
    let mut residuals = [[zero; 3]; 4];
    for block in members.iter().map(|&block| block as usize) {
        let [is_odd, is_bright] = selectors[usize::from(assignments[block].selector)].bits(simd);
        let is_chosen = [!is_odd & !is_bright, is_odd & !is_bright, !is_odd & is_bright, is_odd & is_bright];
        let weight = splat(simd, image.weights[block]);
        let texels = array_of!(channel in 3 => from_bytes(simd, &image.blocks[block][channel]));
        for selector in 0..4 {
            let weight = is_chosen[selector].select(weight, zero);
            counts[selector] += weight;
            residuals[selector] =
                array_of!(i in 3 => residuals[selector][i] + (texels[i] - colors[selector][i]) * weight);
        }
    }
    let counts = array_of!(selector in 4 => counts[selector].reduce_sum());
    let residuals = array_of!(selector in 4 => array_of!(channel in 3 => residuals[selector][channel].reduce_sum()));

    let bases = array_of!(half in 2 => expand_5_bits(Floats::from_fn(simd, |lane| (half * LANES + lane) as f32)));
    let mut best = old;
    let mut best_change = 0.0;
    for table in 0..TABLES.len() {
        let channels = array_of!(channel in 3 => {
            let [lower, upper] = array_of!(half in 2 => argmin(sum!(selector in 4 => {
                let step = clamp(bases[half] + modifiers(table)[selector], 255.0) - colors[selector][channel];
                step * (step * counts[selector] - 2.0 * residuals[selector][channel])
            })));
            if upper.1 < lower.1 { (LANES + upper.0, upper.1) } else { lower }
        });
        let change = sum!(channel in 3 => channels[channel].1 * image.metric[channel]);
        if change < best_change {
            best = Endpoint { base: channels.map(|(base, _)| base as u8), table: table as u8, ..old };
            best_change = change;
        }
    }
    best
}
