//! A plane together with the cost of its errors, and the part of it that settings are fitted to.

use std::ops::Range;

use super::dct::{self, Spectrum, ZIGZAG};
use super::plane::Plane;
use super::subsampling::GAINS;
use crate::Importance;

/// The width and the height of a tile of the training set, in texels. It has whole blocks at both resolutions.
const TILE: [usize; 2] = [128, 16];

/// The training set has about this many tiles that count, and at least one in `MAX_STRIDE` tiles.
const TRAINING_TILES: usize = 48;
const MAX_STRIDE: usize = 32;
/// A part of the image with less weight than this has too few levels to learn from.
const MIN_TRAINING_WEIGHT: f32 = 1.0 / 64.0;

/// The weights at one resolution. They are divided by λ, so that a weighted squared error is a number of bits.
pub(super) struct Weights {
    pub(super) blocks: Vec<f32>,
    pub(super) frequencies: Spectrum,
    /// The runs of blocks that settings are fitted to, each with its row. They cover the same texels at both
    /// resolutions.
    training_set: Vec<(usize, Range<usize>)>,
}

impl Weights {
    /// Returns the weights for an image of `size` at full resolution.
    pub(super) fn full(importance: &Importance, size: [u32; 2], lambda: f32) -> Self {
        Self::new(importance, size, 8, ZIGZAG.map(|frequency| importance.of_frequency(frequency) / lambda))
    }

    /// Returns the weights for the halved chroma of an image of `size`.
    pub(super) fn halved(importance: &Importance, size: [u32; 2], lambda: f32) -> Self {
        let of_frequency = |[u, v]: [usize; 2]| {
            let around = [[u / 2, v / 2], [u.div_ceil(2), v.div_ceil(2)]].map(|at| importance.of_frequency(at));
            GAINS[u] * GAINS[v] * (around[0] + around[1]) / 2.0 / lambda
        };
        Self::new(importance, size, 16, ZIGZAG.map(of_frequency))
    }

    fn new(importance: &Importance, size: [u32; 2], block_side: usize, frequencies: Spectrum) -> Self {
        let blocks = importance.of_blocks(size, block_side as u32);
        let stride = training_stride(importance, size);
        let size = size.map(|side| side as usize);
        let [columns, rows] = size.map(|side| side.div_ceil(block_side));
        let tiles_in_row = size[0].div_ceil(TILE[0]);
        // Multiples of the golden ratio spread the tiles evenly, whatever the period of the image's content is.
        let is_chosen = |tile: usize| (tile as u32).wrapping_mul(0x9e37_79b9) <= u32::MAX / stride;
        let length = TILE[0] / block_side;
        let runs = |row: usize| {
            let chosen = (0..tiles_in_row).filter(move |x| is_chosen(row * block_side / TILE[1] * tiles_in_row + x));
            chosen.map(move |x| (row, x * length..columns.min((x + 1) * length)))
        };
        Self { blocks, frequencies, training_set: (0..rows).flat_map(runs).collect() }
    }
}

/// Returns the number of tiles for each one in the training set.
fn training_stride(importance: &Importance, size: [u32; 2]) -> u32 {
    const SIDE: usize = 32;
    let squares = importance.of_blocks(size, SIDE as u32);
    let texels = SIDE * SIDE * squares.into_iter().filter(|&weight| weight >= MIN_TRAINING_WEIGHT).count();
    (texels / (TILE[0] * TILE[1] * TRAINING_TILES)).clamp(1, MAX_STRIDE) as u32
}

/// The coefficients of a block, and the weight of the block.
pub(super) struct Transformed {
    pub(super) spectrum: Spectrum,
    pub(super) weight: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Signal<'a> {
    pub(super) plane: &'a Plane,
    pub(super) weights: &'a Weights,
    /// The weight of the component.
    pub(super) weight: f32,
}

impl Signal<'_> {
    /// Returns the bits that a squared error of 1 is worth at each frequency, in a block of weight 1.
    pub(super) fn frequencies(&self) -> Spectrum {
        self.weights.frequencies.map(|frequency| frequency * self.weight)
    }

    /// Transforms some blocks of a row.
    pub(super) fn transform(&self, row: usize, columns: Range<usize>) -> Vec<Transformed> {
        let weights = &self.weights.blocks[row * self.plane.blocks()[0]..];
        let block =
            |column| Transformed { spectrum: dct::forward(&self.plane.block([column, row])), weight: weights[column] };
        columns.map(block).collect()
    }

    pub(super) fn training_set(&self) -> Vec<Vec<Transformed>> {
        self.weights.training_set.iter().map(|(row, columns)| self.transform(*row, columns.clone())).collect()
    }

    /// Returns the distortion of the training set, in bits, if a decoder shows `other` in place of the plane.
    pub(super) fn distortion(&self, other: &Plane) -> f32 {
        let frequencies = self.frequencies();
        let [ours, others] = [*self, Signal { plane: other, ..*self }].map(|signal| signal.training_set());
        let of_block = |(a, b): (&Transformed, &Transformed)| {
            a.weight * energy(&std::array::from_fn(|at| a.spectrum[at] - b.spectrum[at]), &frequencies)
        };
        ours.iter().flatten().zip(others.iter().flatten()).map(of_block).sum()
    }
}

/// Returns the quantization step whose square times `weight` is closest to `bits`.
pub(super) fn step_with_cost(bits: f32, weight: f32) -> u8 {
    (((bits / weight).sqrt() + 0.5) as u8).max(1)
}

/// Returns the weighted sum of squares.
pub(super) fn energy(spectrum: &Spectrum, frequencies: &Spectrum) -> f32 {
    // Eight separate sums let the compiler vectorize.
    let mut sums = [0.0; 8];
    (0..64).for_each(|at| sums[at % 8] += frequencies[at] * spectrum[at] * spectrum[at]);
    sums.into_iter().sum()
}
