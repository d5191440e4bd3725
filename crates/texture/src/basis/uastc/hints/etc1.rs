//! The choices that a transcoder to ETC1 leaves to the encoder. Each is scored by doing what the transcoder will do.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::basis::etc1::{modifiers, modifiers_of, narrowed, palette, widened};
use crate::basis::lanes::{Cheapest, Floats, LANES, Mask, Plane, all, each, square, sum, to_bytes};

/// The bias that changes nothing, but for moving black and white one step inwards.
const NEUTRAL: u8 = 13;
/// The biases, with those first that change the brightness of a half, or the tint of both.
const BIASES: [u8; 32] = [
    NEUTRAL, 0, 26, 22, 27, 31, 30, 29, 9, 4, 12, 14, 16, 17, 1, 3, 23, 25, 28, 10, 2, 5, 6, 7, 8, 11, 15, 18, 19, 20,
    21, 24,
];
const USUAL_BIASES: usize = 14;
/// By which transcoders choose a selector.
const LUMA: [f32; 3] = [54.0, 183.0, 19.0];

type Color<S> = [Floats<S>; 3];

/// Eight texels that share a base colour and a table.
#[derive(Clone, Copy)]
struct Half<S: Simd> {
    texels: [Color<S>; 8],
    /// Twice each texel's.
    lumas: [Floats<S>; 8],
}

impl<S: Simd> Half<S> {
    #[inline(always)]
    fn new(colors: &[Plane<S>; 3], is_flipped: Mask<S>, half: usize) -> Self {
        let texels = each!(at in 8 => each!(channel in 3 => {
            is_flipped.select(colors[channel][8 * half + at], colors[channel][at / 2 * 4 + 2 * half + at % 2])
        }));
        Self { texels, lumas: each!(at in 8 => sum!(channel in 3 => texels[at][channel] * (2.0 * LUMA[channel]))) }
    }

    /// In steps of which `limit` is white.
    #[inline(always)]
    fn mean(&self, limit: Floats<S>) -> Color<S> {
        each!(channel in 3 => ((sum!(at in 8 => self.texels[at][channel]) * limit + 1020.0) / 2040.0).floor())
    }

    #[inline(always)]
    fn error(&self, base: Color<S>, modifiers: [Floats<S>; 4]) -> Floats<S> {
        let palette = palette(base, modifiers);
        let lumas = each!(selector in 4 => sum!(channel in 3 => palette[selector][channel] * LUMA[channel]));
        let borders = each!(border in 3 => lumas[border] + lumas[border + 1]);
        let mut errors = [all(base[0].token(), 0.0); 3];
        for (texel, luma) in self.texels.iter().zip(self.lumas) {
            let is_above = each!(border in 3 => luma.simd_ge(borders[border]));
            for channel in 0..3 {
                let dark = is_above[0].select(palette[1][channel], palette[0][channel]);
                let bright = is_above[2].select(palette[3][channel], palette[2][channel]);
                let miss = is_above[1].select(bright, dark) - texel[channel];
                errors[channel] = miss.mul_add(miss, errors[channel]);
            }
        }
        errors[0] + errors[1] + errors[2]
    }

    /// The best table. The search ends when a wider one is no better in any lane.
    #[simd]
    fn table(&self, simd: S, base: Color<S>) -> Cheapest<S, 1> {
        let mut best = Cheapest::new(simd);
        let mut last = all(simd, f32::INFINITY);
        for table in 0..8 {
            let error = self.error(base, each!(selector in 4 => all(simd, modifiers(table)[selector])));
            best.offer(error, [all(simd, table as f32)]);
            if error.simd_ge(std::mem::replace(&mut last, error)).all_true() {
                break;
            }
        }
        best
    }
}

/// One way to cut a block in two and to store the base colours.
#[derive(Clone, Copy)]
struct Layout<S: Simd> {
    halves: [Half<S>; 2],
    is_differential: Mask<S>,
    has_bias: Mask<S>,
    limit: Floats<S>,
    means: [Color<S>; 2],
}

impl<S: Simd> Layout<S> {
    #[simd]
    fn new(simd: S, colors: &[Plane<S>; 3], is_flipped: Mask<S>, is_differential: Mask<S>, has_bias: Mask<S>) -> Self {
        let halves = each!(half in 2 => Half::new(colors, is_flipped, half));
        let limit = is_differential.select(all(simd, 31.0), all(simd, 15.0));
        Self { halves, is_differential, has_bias, limit, means: each!(half in 2 => halves[half].mean(limit)) }
    }

    /// Whether the second mean is out of the reach of a difference.
    #[inline(always)]
    fn is_strained(&self) -> Mask<S> {
        let strains = each!(channel in 3 => (self.means[1][channel] - self.means[0][channel] + 0.5).abs());
        strains[0].max(strains[1]).max(strains[2]).simd_gt(4.0)
    }

    #[inline(always)]
    fn bases(&self, bias: u8) -> [Color<S>; 2] {
        let simd = self.limit.token();
        let [first, second] = each!(half in 2 => each!(channel in 3 => {
            let mean = self.means[half][channel];
            let step = f32::from(STEPS[usize::from(bias)][half][channel]);
            let moved = (mean + step).simd_lt(0.0).select(mean - step, mean + step);
            let moved = mean.simd_eq(self.limit).select(mean + (step - 1.0), moved);
            let moved = mean.simd_eq(0.0).select(all(simd, if step == -2.0 { 3.0 } else { step + 1.0 }), moved);
            self.has_bias.select(moved, mean)
        }));
        let reached = each!(channel in 3 => first[channel] + (second[channel] - first[channel]).max(-4.0).min(3.0));
        let stored = [(first, first), (reached, second)];
        each!(half in 2 => each!(channel in 3 => {
            self.is_differential.select(widened(stored[half].0[channel]), stored[half].1[channel] * 17.0)
        }))
    }

    /// The error with the best tables, and those tables.
    #[inline(always)]
    fn tables(&self, simd: S, bases: [Color<S>; 2]) -> (Floats<S>, [Floats<S>; 2]) {
        let [first, second] = [0, 1].map(|half| self.halves[half].table(simd, bases[half]));
        (first.cost + second.cost, [first.values[0], second.values[0]])
    }
}

/// What each bias adds to each channel of each half.
const STEPS: [[[i8; 3]; 2]; 32] = {
    const NONE: [i8; 3] = [0; 3];
    let mut steps = [[NONE; 2]; 32];
    let mut bias = 0;
    while bias < 32 {
        steps[bias as usize] = match bias {
            2 => [[-1, 0, 0], NONE],
            5 => [[0, -1, 0], NONE],
            6 => [[0, 0, -1], NONE],
            7 => [[1, 0, 0], NONE],
            11 => [[0, 1, 0], NONE],
            15 => [[0, 0, 1], NONE],
            18 => [NONE, [-1, 0, 0]],
            19 => [NONE, [0, -1, 0]],
            20 => [NONE, [0, 0, -1]],
            21 => [NONE, [1, 0, 0]],
            24 => [NONE, [0, 1, 0]],
            8 => [NONE, [0, 0, 1]],
            10 => [[-2; 3]; 2],
            27 => [[-1; 3], NONE],
            28 => [[1; 3], [-1; 3]],
            29 => [NONE, [1; 3]],
            30 => [NONE, [-1; 3]],
            31 => [[1; 3], NONE],
            _ => [[bias % 3 - 1, bias / 3 % 3 - 1, bias / 9 - 1]; 2],
        };
        bias += 1;
    }
    steps
};

/// The flip bit, the differential bit, the two tables and the bias.
#[simd]
pub(super) fn find<S: Simd>(simd: S, colors: &[Plane<S>; 3], has_bias: Mask<S>, is_thorough: bool) -> [[u8; LANES]; 5] {
    let unbiased = Mask::splat(simd, false);
    let mut rough = Cheapest::new(simd);
    for flip in [0.0, 1.0] {
        for differential in [1.0, 0.0] {
            let [flip, differential] = [all(simd, flip), all(simd, differential)];
            let layout = Layout::new(simd, colors, flip.simd_gt(0.0), differential.simd_gt(0.0), unbiased);
            let (error, [first, second]) = layout.tables(simd, layout.bases(NEUTRAL));
            rough.offer(error, [flip, differential, first, second]);
            if !is_thorough && layout.is_strained().all_false() {
                break;
            }
        }
    }

    let [flip, differential, first, second] = rough.values;
    let layout = Layout::new(simd, colors, flip.simd_gt(0.0), differential.simd_gt(0.0), has_bias);
    let tables = [modifiers_of(first), modifiers_of(second)];
    let mut best = Cheapest::new(simd);
    for &bias in &BIASES[..if is_thorough { BIASES.len() } else { USUAL_BIASES }] {
        let bases = layout.bases(bias);
        let error = sum!(half in 2 => layout.halves[half].error(bases[half], tables[half]));
        let [[a, b, c], [d, e, f]] = bases;
        best.offer(error, [all(simd, bias.into()), a, b, c, d, e, f]);
    }
    let [bias, a, b, c, d, e, f] = best.values;
    let (_, [first, second]) = layout.tables(simd, [[a, b, c], [d, e, f]]);
    each!(field in 5 => to_bytes([flip, differential, first, second, bias][field]))
}

/// The table, the selector and the base colour that come closest to one colour.
#[simd]
pub(crate) fn solid<S: Simd>(simd: S, color: Color<S>) -> [[u8; LANES]; 5] {
    let mut best = Cheapest::new(simd);
    for table in 0..8 {
        for (selector, modifier) in modifiers(table).into_iter().enumerate() {
            let base = each!(channel in 3 => narrowed(color[channel] - modifier));
            let shown = each!(channel in 3 => (widened(base[channel]) + modifier).max(0.0).min(255.0));
            let error = sum!(channel in 3 => square(shown[channel] - color[channel]));
            best.offer(error, [all(simd, table as f32), all(simd, selector as f32), base[0], base[1], base[2]]);
        }
    }
    each!(field in 5 => to_bytes(best.values[field]))
}
