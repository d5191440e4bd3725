//! Converts an image's importance into the bits that a squared error in a coefficient is worth.

use std::array::from_fn;

use crate::Importance;

/// Multiplied by the weight of a plane and that of a frequency, these give the weight of a coefficient.
pub(super) struct Weights {
    /// The number of luma subblocks that cover a row and a column of the image.
    size: [usize; 2],
    subblocks: Vec<f32>,
    /// The least weight of a DC coefficient. It keeps the mean colour of unsampled blocks near that of the source,
    /// because coarse mip levels mix them in.
    min_dc: f32,
    pub(super) luma_frequencies: [f32; 16],
    pub(super) y2_frequencies: [f32; 16],
    pub(super) chroma_frequencies: [f32; 16],
}

impl Weights {
    pub(super) fn new(importance: &Importance, size: [u32; 2], lambda: f32) -> Self {
        // A coefficient is twice that of an orthonormal transform.
        let scale = (1.0_f32) * 0.25 / lambda;
        let mut subblocks = importance.of_blocks(size, 4);
        subblocks.iter_mut().for_each(|weight| *weight *= scale);
        // This is the power that the decoder's enlargement gives each frequency of chroma along one axis.
        const ENLARGEMENT: [f32; 4] = [2.0, 1.78, 1.25, 0.72];
        let dc = |index: usize, factor: f32| if index == 0 { factor } else { 1.0 };
        let of = |frequencies: [usize; 2]| importance.of_frequency(frequencies);
        Self {
            size: size.map(|side| side.div_ceil(4) as usize),
            subblocks,
            min_dc: (1e-4_f32).min(scale / 16.0),
            luma_frequencies: from_fn(|index| dc(index, (1.0_f32)) * of([index % 4 * 2, index / 4 * 2])),
            y2_frequencies: from_fn(|index| {
                dc(index, (1.0_f32)) * (1.0_f32) * 0.25 * of([index % 4 / 2, index / 4 / 2])
            }),
            chroma_frequencies: from_fn(|index| {
                dc(index, (1.0_f32))
                    * (1.0_f32)
                    * ENLARGEMENT[index % 4]
                    * ENLARGEMENT[index / 4]
                    * of([index % 4, index / 4])
            }),
        }
    }

    /// Returns the weights of the DC coefficients and of the AC coefficients of a macroblock's luma subblocks.
    pub(super) fn of_luma(&self, [column, row]: [usize; 2]) -> [[f32; 16]; 2] {
        let weights: [f32; 16] = from_fn(|index| self.at(4 * column + index % 4, 4 * row + index / 4));
        [weights.map(|weight| weight.max(self.min_dc)), weights]
    }

    /// Returns the same for the subblocks of a chroma plane.
    pub(super) fn of_chroma(&self, [column, row]: [usize; 2]) -> [[f32; 4]; 2] {
        let weights: [f32; 4] = from_fn(|index| {
            let (x, y) = (4 * column + index % 2 * 2, 4 * row + index / 2 * 2);
            let inside = self.at(x, y) + self.at(x + 1, y) + self.at(x, y + 1) + self.at(x + 1, y + 1);
            // The enlargement and the loop filter carry a little of the error into the blocks around.
            let around = self.at(x.wrapping_sub(1), y)
                + self.at(x + 1, y.wrapping_sub(1))
                + self.at(x + 2, y + 1)
                + self.at(x, y + 2);
            (inside / 4.0).max(around * (1.0 / 64.0_f32))
        });
        [weights.map(|weight| weight.max(self.min_dc)), weights]
    }

    fn at(&self, x: usize, y: usize) -> f32 {
        if x < self.size[0] && y < self.size[1] { self.subblocks[y * self.size[0] + x] } else { 0.0 }
    }
}
