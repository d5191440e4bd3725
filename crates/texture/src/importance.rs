//! How much an error in each texel, channel and frequency of an image shows on the screen.

use std::ops::Range;

use crate::mask::Mask;

/// The weight that an encoder gives to unsampled texels, which keeps their colours plausible.
const UNSAMPLED_WEIGHT: f32 = 1.0 / 256.0;

/// The cosines of the eight frequencies of an 8-point DCT.
const COSINES: [f32; 8] = [
    1.0,
    0.923_879_5,
    std::f32::consts::FRAC_1_SQRT_2,
    0.382_683_43,
    0.0,
    -0.382_683_43,
    -std::f32::consts::FRAC_1_SQRT_2,
    -0.923_879_5,
];

/// The weights of an image's errors.
///
/// An encoder minimizes `D + λ·bits`. The distortion `D` is the sum of the squared errors in 8-bit levels, each
/// multiplied by the weights of its texel, its channel and its frequency.
#[derive(Clone, Debug, PartialEq)]
pub struct Importance {
    size: [u32; 2],
    /// The cells lie over the image row by row. Their mean is 1, leaving out the unsampled ones, which are 0.
    cells: Vec<f32>,
    channels: [f32; 4],
    levels: [f32; Self::LEVELS],
}

impl Default for Importance {
    /// Gives every texel and every colour channel the same weight.
    fn default() -> Self {
        Self { size: [1, 1], cells: vec![1.0], channels: [1.0 / 3.0; 4], levels: [1.0, 0.0, 0.0, 0.0] }
    }
}

impl Importance {
    /// The number of mip levels that are told apart. The last one stands for all coarser levels too.
    pub const LEVELS: usize = 4;

    /// Creates the weights from a grid of `size` cells that covers the image, whatever the image's own size is.
    ///
    /// Only the ratios between the cells count. A cell of zero holds no texel that any surface samples, so its texels
    /// may be replaced. A grid without a positive cell gives all texels the same weight.
    ///
    /// # Panics
    ///
    /// Panics if the number of cells does not match `size`.
    pub fn new(size: [u32; 2], mut cells: Vec<f32>) -> Self {
        assert_eq!(cells.len(), size[0] as usize * size[1] as usize, "cells for {size:?}");
        let sampled = cells.iter().filter(|&&weight| weight > 0.0).count();
        let mean = (cells.iter().map(|&weight| f64::from(weight)).sum::<f64>() / sampled as f64) as f32;
        if !mean.is_normal() {
            return Self::default();
        }
        cells.iter_mut().filter(|weight| **weight > 0.0).for_each(|weight| *weight = (*weight / mean).max(1e-6));
        Self { size, cells, ..Self::default() }
    }

    /// Sets the relative weights of red, green, blue and alpha. A channel that no material reads has the weight zero.
    #[must_use]
    pub fn with_channels(self, channels: [f32; 4]) -> Self {
        let colors: f32 = channels[..3].iter().sum();
        let total = if colors.is_normal() { colors } else { channels[3] };
        if total.is_normal() { Self { channels: channels.map(|weight| weight / total), ..self } } else { self }
    }

    /// Sets how much of the error is seen through each mip level of the encoded image, starting with the base level.
    #[must_use]
    pub fn with_levels(self, levels: [f32; Self::LEVELS]) -> Self {
        let total: f32 = levels.iter().sum();
        if total.is_normal() { Self { levels: levels.map(|weight| weight / total), ..self } } else { self }
    }

    /// Returns weights for the same sampled texels that follow a measurement.
    ///
    /// `totals` is a coarser grid of `size` cells, each with the sum of the weights of its texels. It may be noisy, so it
    /// is smoothed, and no sampled texel ends up with much less than a tenth of the mean weight.
    #[must_use]
    pub fn with_totals(&self, size: [u32; 2], totals: &[f32]) -> Self {
        const MIN_WEIGHT: f32 = 0.1;
        let fine_size = [0, 1].map(|axis| self.size[axis].max(size[axis]));
        let mut cells = self.of_blocks(fine_size, 1);
        let [width, height] = size.map(|side| side as usize);
        let [columns, rows] = [0, 1]
            .map(|axis| Vec::from_iter((0..fine_size[axis]).map(|at| (at * size[axis] / fine_size[axis]) as usize)));
        let coarse_cells = || rows.iter().flat_map(|y| columns.iter().map(move |x| y * width + x));
        let mut counts = vec![0.0; totals.len()];
        cells.iter().zip(coarse_cells()).for_each(|(&weight, coarse)| counts[coarse] += f32::from(weight > 0.0));

        let smoothed = |values: &[f32], at: usize| -> f32 {
            let taps = |centre: usize, side: usize| {
                (centre.saturating_sub(1)..side.min(centre + 2))
                    .map(move |at| (at, if at == centre { 3.0 } else { 1.0 }))
            };
            let of_row = |y: usize| taps(at % width, width).map(|(x, tap)| tap * values[y * width + x]).sum::<f32>();
            taps(at / width, height).map(|(y, tap)| tap * of_row(y)).sum()
        };
        let floor = (MIN_WEIGHT * totals.iter().sum::<f32>() / counts.iter().sum::<f32>()).max(1e-20);
        let weights = Vec::from_iter((0..totals.len()).map(|at| smoothed(totals, at) / smoothed(&counts, at) + floor));
        cells
            .iter_mut()
            .zip(coarse_cells())
            .filter(|(weight, _)| **weight > 0.0)
            .for_each(|(weight, at)| *weight = weights[at]);
        Self { channels: self.channels, levels: self.levels, ..Self::new(fine_size, cells) }
    }

    /// Returns the weights of red, green, blue and alpha. Those of the colours add up to 1 unless all three are zero.
    pub fn channels(&self) -> [f32; 4] {
        self.channels
    }

    /// Returns the ratio of the image that surfaces sample.
    pub fn coverage(&self) -> f32 {
        self.cells.iter().filter(|&&weight| weight > 0.0).count() as f32 / self.cells.len() as f32
    }

    /// Returns the bytes that determine these weights, for a cache to hash.
    pub fn as_bytes(&self) -> [&[u8]; 4] {
        use bytemuck::cast_slice;
        [cast_slice(&self.size), cast_slice(&self.cells), cast_slice(&self.channels), cast_slice(&self.levels)]
    }

    pub(crate) fn levels(&self) -> [f32; Self::LEVELS] {
        self.levels
    }

    /// Returns the weights for an image that is flipped vertically.
    pub(crate) fn flipped(&self) -> Self {
        Self { cells: self.cells.rchunks(self.size[0] as usize).flatten().copied().collect(), ..*self }
    }

    /// Returns the mean weight of each block of `side` by `side` texels, row by row, in an image of `size`.
    pub(crate) fn of_blocks(&self, size: [u32; 2], side: u32) -> Vec<f32> {
        let [columns, rows] = [0, 1].map(|axis| {
            let cells =
                |block: u32| self.cells_under(axis, block * side..size[axis].min((block + 1) * side), size[axis]);
            Vec::from_iter((0..size[axis].div_ceil(side)).map(cells))
        });
        let mean = |columns: &Range<usize>, rows: &Range<usize>| {
            let in_row = |row: usize| self.cells[row * self.size[0] as usize..][columns.clone()].iter().sum::<f32>();
            rows.clone().map(in_row).sum::<f32>() / (columns.len() * rows.len()) as f32
        };
        rows.iter().flat_map(|rows| columns.iter().map(|columns| mean(columns, rows))).collect()
    }

    /// Returns the texels that overlap a sampled cell, in an image of `size`.
    pub(crate) fn sampled(&self, [width, height]: [u32; 2]) -> Mask {
        let columns = Vec::from_iter((0..width).map(|x| self.cells_under(0, x..x + 1, width)));
        let mut flags = Vec::with_capacity(width as usize * height as usize);
        let mut previous = 0..0;
        for rows in (0..height).map(|y| self.cells_under(1, y..y + 1, height)) {
            if std::mem::replace(&mut previous, rows.clone()) == rows {
                flags.extend_from_within(flags.len() - width as usize..);
                continue;
            }
            let mut is_sampled = vec![false; self.size[0] as usize];
            for cells in self.cells.chunks(is_sampled.len()).take(rows.end).skip(rows.start) {
                is_sampled.iter_mut().zip(cells).for_each(|(flag, &weight)| *flag |= weight > 0.0);
            }
            flags.extend(columns.iter().map(|columns| is_sampled[columns.clone()].iter().any(|&flag| flag)));
        }
        Mask::new(width as usize, flags)
    }

    /// Returns weights that are equal for all sampled cells and for the given `channels`, as those of a PSNR are.
    pub(crate) fn uniform(&self, channels: [bool; 4]) -> Self {
        let cells = self.cells.iter().map(|&weight| if weight > 0.0 { 1.0 } else { 0.0 }).collect();
        Self::new(self.size, cells).with_channels(channels.map(|is_sampled| u8::from(is_sampled).into()))
    }

    /// Returns the weights for an encoder of an image of `size`, in which the texels that filtering mixes into sampled
    /// ones count too. No cell is zero.
    pub(crate) fn with_gutter(&self, size: [u32; 2]) -> Self {
        let reach: f32 = self.levels.iter().zip(0..).map(|(weight, level)| weight * (1 << level) as f32).sum();
        let mut cells = self.cells.clone();
        spread(
            &mut cells,
            self.size[0] as usize,
            [0, 1].map(|axis| size[axis] as f32 / self.size[axis] as f32 / reach),
        );
        Self { cells, ..*self }
    }

    /// Returns the weight of each block of 4×4 texels in a stored mip `level`, which has `size`. None is zero.
    pub(crate) fn of_mip_blocks(&self, size: [u32; 2], level: usize) -> Vec<f32> {
        /// The base level counts at least this much, since a viewer can always come closer.
        const MIN_BASE_WEIGHT: f32 = 1.0 / 16.0;
        // A texel covers four of the level before it. It never counts for less than those, since a viewer can always
        // move away.
        let weights = self.levels.iter().zip(0..=level).map(|(weight, level)| weight * (1 << (2 * level)) as f32);
        let of_level = weights.fold(MIN_BASE_WEIGHT, f32::max);
        let mut blocks = self.of_blocks(size, 4);
        blocks.iter_mut().for_each(|weight| *weight *= of_level);
        spread(&mut blocks, size[0].div_ceil(4) as usize, [4.0; 2]);
        blocks
    }

    /// Returns the cells that overlap some `texels` along an axis of an image with `length` texels.
    fn cells_under(&self, axis: usize, texels: Range<u32>, length: u32) -> Range<usize> {
        let scaled = |texel: u32| u64::from(texel) * u64::from(self.size[axis]);
        (scaled(texels.start) / u64::from(length)) as usize..scaled(texels.end).div_ceil(length.into()) as usize
    }

    /// Returns the weight of a coefficient of an 8×8 DCT, which is 1 for DC. A 4×4 DCT has the even `frequencies`.
    ///
    /// It is the power that is left of the frequency after a GPU's box-filtered mip levels and bilinear filtering.
    pub(crate) fn of_frequency(&self, frequencies: [usize; 2]) -> f32 {
        let mut cosines = frequencies.map(|frequency| COSINES[frequency]);
        let mut in_level = 1.0;
        let mut power = 0.0;
        for weight in self.levels {
            power += weight * in_level * cosines.map(|cosine| (2.0 + cosine) / 3.0).into_iter().product::<f32>();
            in_level *= cosines.map(|cosine| (1.0 + cosine) / 2.0).into_iter().product::<f32>();
            cosines = cosines.map(|cosine| 2.0 * cosine * cosine - 1.0);
        }
        power
    }
}

/// Lets the weights of a grid fall off gradually, also around its edges. `spacing` is the distance between two cells
/// along each axis, in units of the filter's radius.
fn spread(cells: &mut [f32], width: usize, spacing: [f32; 2]) {
    let [across, down] = spacing.map(|spacing| 1.0 / (1.0 + 1.5 * spacing));
    let height = cells.len() / width;
    // The second lap carries weight around the edge, where it soon falls below that of unsampled texels.
    let laps = |length: usize| (0..length).chain(0..length.min(32));
    for row in cells.chunks_mut(width) {
        let mut carried = [UNSAMPLED_WEIGHT; 2];
        for x in laps(width) {
            for (carried, x) in carried.iter_mut().zip([x, width - 1 - x]) {
                row[x] = row[x].max(*carried);
                *carried = (row[x] * across).max(UNSAMPLED_WEIGHT);
            }
        }
    }
    let mut carried = [vec![0.0; width], vec![0.0; width]];
    for y in laps(height) {
        for (carried, y) in carried.iter_mut().zip([y, height - 1 - y]) {
            for (weight, carried) in cells[y * width..].iter_mut().zip(carried) {
                *weight = weight.max(*carried);
                *carried = *weight * down;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_get_the_mean_of_the_cells_that_they_overlap() {
        let importance = Importance::new([4, 1], vec![0.0, 2.0, 6.0, 0.0]);
        assert_eq!(importance.coverage(), 0.5);
        assert_eq!(importance.of_blocks([16, 4], 4), [0.0, 0.5, 1.5, 0.0]);
        assert_eq!(importance.of_blocks([16, 4], 8), [0.25, 0.75]);
        assert_eq!(importance.of_blocks([6, 1], 4), [2.0 / 3.0, 0.75]);
    }

    #[test]
    fn the_gutter_falls_off_on_both_sides_and_coarser_levels_count_more() {
        let importance = Importance::new([6, 1], vec![1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
        assert_eq!(importance.with_gutter([12, 2]).cells, [1.0, 0.25, 0.0625, 0.015625, 0.0625, 0.25]);
        let importance = Importance::default().with_levels([0.5, 0.5, 0.0, 0.0]);
        assert_eq!([0, 1, 5].map(|level| importance.of_mip_blocks([4, 4], level)), [[0.5], [2.0], [2.0]]);
    }

    #[test]
    fn filtering_hides_high_frequencies() {
        let magnified = Importance::default();
        let minified = Importance::default().with_levels([0.0, 1.0, 0.0, 0.0]);
        assert_eq!([magnified.of_frequency([0, 0]), minified.of_frequency([0, 0])], [1.0, 1.0]);
        assert_eq!(magnified.of_frequency([4, 0]), 2.0 / 3.0);
        assert_eq!(minified.of_frequency([4, 0]), 1.0 / 6.0);
    }
}
