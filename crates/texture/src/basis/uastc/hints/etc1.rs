//! The ETC1 hints. Each candidate is scored by emulating the transcoder.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::basis::etc1::{expand_5_bits, modifiers, modifiers_of, palette, quantize_to_5_bits};
use crate::basis::lanes::{Best, Floats, LANES, Mask, Plane, array_of, clamp, splat, square, sum, to_bytes};

/// This bias changes nothing, except that it moves black and white one step inwards.
const NEUTRAL_BIAS: u8 = 13;
/// All biases, starting with those that change the brightness of one subblock or the tint of both.
const BIASES: [u8; 32] = [
    NEUTRAL_BIAS,
    0,
    26,
    22,
    27,
    31,
    30,
    29,
    9,
    4,
    12,
    14,
    16,
    17,
    1,
    3,
    23,
    25,
    28,
    10,
    2,
    5,
    6,
    7,
    8,
    11,
    15,
    18,
    19,
    20,
    21,
    24,
];
const DEFAULT_BIAS_COUNT: usize = 14;
/// Transcoders choose selectors by luma, with these channel weights.
const LUMA: [f32; 3] = [54.0, 183.0, 19.0];

type Color<S> = [Floats<S>; 3];

/// The eight texels that share a base colour and an intensity table.
#[derive(Clone, Copy)]
struct Subblock<S: Simd> {
    texels: [Color<S>; 8],
    /// The luma of each texel, times two.
    lumas: [Floats<S>; 8],
}

impl<S: Simd> Subblock<S> {
    #[inline(always)]
    fn new(colors: &[Plane<S>; 3], is_flipped: Mask<S>, subblock: usize) -> Self {
        let texels = array_of!(i in 8 => array_of!(channel in 3 => {
            is_flipped.select(colors[channel][8 * subblock + i], colors[channel][i / 2 * 4 + 2 * subblock + i % 2])
        }));
        Self { texels, lumas: array_of!(i in 8 => sum!(channel in 3 => texels[i][channel] * (2.0 * LUMA[channel]))) }
    }

    /// Returns the mean colour, quantized so that `limit` is white.
    #[inline(always)]
    fn mean(&self, limit: Floats<S>) -> Color<S> {
        array_of!(channel in 3 => ((sum!(i in 8 => self.texels[i][channel]) * limit + 1020.0) / 2040.0).floor())
    }

    #[inline(always)]
    fn error(&self, base: Color<S>, modifiers: [Floats<S>; 4]) -> Floats<S> {
        let palette = palette(base, modifiers);
        let lumas = array_of!(selector in 4 => sum!(channel in 3 => palette[selector][channel] * LUMA[channel]));
        let thresholds = array_of!(threshold in 3 => lumas[threshold] + lumas[threshold + 1]);
        let mut errors = [splat(base[0].token(), 0.0); 3];
        for (texel, luma) in self.texels.iter().zip(self.lumas) {
            let is_above = array_of!(threshold in 3 => luma.simd_ge(thresholds[threshold]));
            for channel in 0..3 {
                let dark = is_above[0].select(palette[1][channel], palette[0][channel]);
                let bright = is_above[2].select(palette[3][channel], palette[2][channel]);
                let residual = is_above[1].select(bright, dark) - texel[channel];
                errors[channel] = residual.mul_add(residual, errors[channel]);
            }
        }
        errors[0] + errors[1] + errors[2]
    }

    /// Returns the best intensity table. The search stops when a wider table improves no lane.
    #[simd]
    fn table(&self, simd: S, base: Color<S>) -> Best<S, 1> {
        let mut best = Best::new(simd);
        let mut last = splat(simd, f32::INFINITY);
        for table in 0..8 {
            let error = self.error(base, array_of!(selector in 4 => splat(simd, modifiers(table)[selector])));
            best.consider(error, [splat(simd, table as f32)]);
            if error.simd_ge(std::mem::replace(&mut last, error)).all_true() {
                break;
            }
        }
        best
    }
}

/// A choice of the flip bit and the differential bit, with the subblocks that follow from it.
#[derive(Clone, Copy)]
struct Layout<S: Simd> {
    subblocks: [Subblock<S>; 2],
    is_differential: Mask<S>,
    has_bias: Mask<S>,
    limit: Floats<S>,
    means: [Color<S>; 2],
}

impl<S: Simd> Layout<S> {
    #[simd]
    fn new(simd: S, colors: &[Plane<S>; 3], is_flipped: Mask<S>, is_differential: Mask<S>, has_bias: Mask<S>) -> Self {
        let subblocks = array_of!(subblock in 2 => Subblock::new(colors, is_flipped, subblock));
        let limit = is_differential.select(splat(simd, 31.0), splat(simd, 15.0));
        Self {
            subblocks,
            is_differential,
            has_bias,
            limit,
            means: array_of!(subblock in 2 => subblocks[subblock].mean(limit)),
        }
    }

    /// Returns whether the means are too far apart for the 3-bit delta of differential mode.
    #[inline(always)]
    fn exceeds_delta(&self) -> Mask<S> {
        let deltas = array_of!(channel in 3 => (self.means[1][channel] - self.means[0][channel] + 0.5).abs());
        deltas[0].max(deltas[1]).max(deltas[2]).simd_gt(4.0)
    }

    #[inline(always)]
    fn bases(&self, bias: u8) -> [Color<S>; 2] {
        let simd = self.limit.token();
        let [first, second] = array_of!(subblock in 2 => array_of!(channel in 3 => {
            let mean = self.means[subblock][channel];
            let offset = f32::from(BIAS_OFFSETS[usize::from(bias)][subblock][channel]);
            let biased = (mean + offset).simd_lt(0.0).select(mean - offset, mean + offset);
            let biased = mean.simd_eq(self.limit).select(mean + (offset - 1.0), biased);
            let biased = mean.simd_eq(0.0).select(splat(simd, if offset == -2.0 { 3.0 } else { offset + 1.0 }), biased);
            self.has_bias.select(biased, mean)
        }));
        let clamped = array_of!(channel in 3 => first[channel] + (second[channel] - first[channel]).max(-4.0).min(3.0));
        let stored = [(first, first), (clamped, second)];
        array_of!(subblock in 2 => array_of!(channel in 3 => {
            self.is_differential.select(expand_5_bits(stored[subblock].0[channel]), stored[subblock].1[channel] * 17.0)
        }))
    }

    /// Returns the error with the best intensity tables, and those tables.
    #[inline(always)]
    fn tables(&self, simd: S, bases: [Color<S>; 2]) -> (Floats<S>, [Floats<S>; 2]) {
        let [first, second] = [0, 1].map(|subblock| self.subblocks[subblock].table(simd, bases[subblock]));
        (first.cost + second.cost, [first.values[0], second.values[0]])
    }
}

/// The offset that each bias adds to each channel of each subblock.
const BIAS_OFFSETS: [[[i8; 3]; 2]; 32] = {
    const NONE: [i8; 3] = [0; 3];
    let mut offsets = [[NONE; 2]; 32];
    let mut bias = 0;
    while bias < 32 {
        offsets[bias as usize] = match bias {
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
    offsets
};

/// Returns the flip bit, the differential bit, the two intensity tables and the bias.
#[simd]
pub(super) fn find<S: Simd>(simd: S, colors: &[Plane<S>; 3], has_bias: Mask<S>, is_thorough: bool) -> [[u8; LANES]; 5] {
    let unbiased = Mask::splat(simd, false);
    let mut unbiased_best = Best::new(simd);
    for flip in [0.0, 1.0] {
        for differential in [1.0, 0.0] {
            let flip = splat(simd, flip);
            let differential = splat(simd, differential);
            let layout = Layout::new(simd, colors, flip.simd_gt(0.0), differential.simd_gt(0.0), unbiased);
            let (error, [first, second]) = layout.tables(simd, layout.bases(NEUTRAL_BIAS));
            unbiased_best.consider(error, [flip, differential, first, second]);
            if !is_thorough && layout.exceeds_delta().all_false() {
                break;
            }
        }
    }

    let [flip, differential, first, second] = unbiased_best.values;
    let layout = Layout::new(simd, colors, flip.simd_gt(0.0), differential.simd_gt(0.0), has_bias);
    let tables = [modifiers_of(first), modifiers_of(second)];
    let mut best = Best::new(simd);
    for &bias in &BIASES[..if is_thorough { BIASES.len() } else { DEFAULT_BIAS_COUNT }] {
        let bases = layout.bases(bias);
        let error = sum!(subblock in 2 => layout.subblocks[subblock].error(bases[subblock], tables[subblock]));
        let [[a, b, c], [d, e, f]] = bases;
        best.consider(error, [splat(simd, bias.into()), a, b, c, d, e, f]);
    }
    let [bias, a, b, c, d, e, f] = best.values;
    let (_, [first, second]) = layout.tables(simd, [[a, b, c], [d, e, f]]);
    array_of!(field in 5 => to_bytes([flip, differential, first, second, bias][field]))
}

/// Returns the intensity table, the selector and the base colour that best match a solid colour.
#[simd]
pub(crate) fn solid<S: Simd>(simd: S, color: Color<S>) -> [[u8; LANES]; 5] {
    let mut best = Best::new(simd);
    for table in 0..8 {
        for (selector, modifier) in modifiers(table).into_iter().enumerate() {
            let base = array_of!(channel in 3 => quantize_to_5_bits(color[channel] - modifier));
            let decoded = array_of!(channel in 3 => clamp(expand_5_bits(base[channel]) + modifier, 255.0));
            let error = sum!(channel in 3 => square(decoded[channel] - color[channel]));
            best.consider(error, [splat(simd, table as f32), splat(simd, selector as f32), base[0], base[1], base[2]]);
        }
    }
    array_of!(field in 5 => to_bytes(best.values[field]))
}
