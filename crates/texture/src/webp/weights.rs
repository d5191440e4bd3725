//! Converts an image's importance into the bits that a squared error in a coefficient is worth.

use std::array::from_fn;

use super::color::ColorMetric;
use super::inheritance::inherited_weights;
use crate::{Importance, Pixels};

/// The power that the decoder's enlargement gives each frequency of chroma along one axis.
const ENLARGEMENT: [f32; 4] = [2.0, 1.78, 1.25, 0.72];
/// With this weight, a macroblock corrects its mean once that is some ten levels off.
const PLAUSIBLE_DC: f32 = 1e-4;

/// The weights of subblocks. Multiplied by those of a plane and a frequency, they give the weight of a coefficient.
pub(super) struct Weights {
    /// The number of luma subblocks that cover a row and a column of the image.
    size: [usize; 2],
    subblocks: Vec<f32>,
    /// The weight that the DC of each macroblock's chroma has in addition.
    inherited: Vec<f32>,
    /// The least weight of a DC coefficient. It keeps the mean colour of unsampled blocks near that of the source,
    /// because coarse mip levels mix them in.
    min_dc: f32,
    pub(super) luma_frequencies: [f32; 16],
    pub(super) y2_frequencies: [f32; 16],
    pub(super) chroma_frequencies: [f32; 16],
}

impl Weights {
    pub(super) fn new(pixels: &Pixels, importance: &Importance, metric: &ColorMetric, lambda: f32) -> Self {
        // A coefficient is twice that of an orthonormal transform, and a Y2 coefficient twice that again.
        let scale = 0.25 / lambda;
        let of_blocks =
            |side| Vec::from_iter(importance.of_blocks(pixels.size(), side).into_iter().map(|weight| weight * scale));
        let table = |weight: &dyn Fn(usize, usize) -> f32| from_fn(|index| weight(index % 4, index / 4));
        Self {
            size: pixels.size().map(|side| side.div_ceil(4) as usize),
            subblocks: of_blocks(4),
            inherited: inherited_weights(pixels, metric, &of_blocks(16)),
            min_dc: PLAUSIBLE_DC.min(scale / 16.0),
            luma_frequencies: table(&|x, y| importance.of_frequency([2 * x, 2 * y])),
            y2_frequencies: table(&|x, y| 0.25 * importance.of_frequency([x / 2, y / 2])),
            chroma_frequencies: table(&|x, y| ENLARGEMENT[x] * ENLARGEMENT[y] * importance.of_frequency([x, y])),
        }
    }

    /// Returns the weights of the DC coefficients and of the AC coefficients of a macroblock's luma subblocks.
    pub(super) fn of_luma(&self, [column, row]: [usize; 2]) -> [[f32; 16]; 2] {
        let weights: [f32; 16] = from_fn(|index| self.at(4 * column + index % 4, 4 * row + index / 4));
        [weights.map(|weight| weight.max(self.min_dc)), weights]
    }

    /// Returns the weights of the DC coefficients and of the AC coefficients of a macroblock's chroma subblocks.
    pub(super) fn of_chroma(&self, [column, row]: [usize; 2]) -> [[f32; 4]; 2] {
        let weights: [f32; 4] = from_fn(|index| {
            let (x, y) = (4 * column + index % 2 * 2, 4 * row + index / 2 * 2);
            let inside = self.at(x, y) + self.at(x + 1, y) + self.at(x, y + 1) + self.at(x + 1, y + 1);
            // The enlargement and the loop filter carry a little of the error into the blocks around.
            let before = self.at(x.wrapping_sub(1), y) + self.at(x + 1, y.wrapping_sub(1));
            let after = self.at(x + 2, y + 1) + self.at(x, y + 2);
            (inside / 4.0).max((before + after) / 64.0)
        });
        let inherited = self.inherited[row * self.size[0].div_ceil(4) + column];
        [weights.map(|weight| (weight + inherited).max(self.min_dc)), weights]
    }

    fn at(&self, x: usize, y: usize) -> f32 {
        if x < self.size[0] && y < self.size[1] { self.subblocks[y * self.size[0] + x] } else { 0.0 }
    }
}
