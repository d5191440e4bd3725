//! Replaces a channel that hardly counts by the values that make the other two cheapest.
//!
//! Changing one channel moves Y, Cb and Cr along a line, so it can make any one of them flat. Which one is best differs
//! between blocks. Where only roughness varies, for example, a flat Y leaves Cb flat too.

use std::array::from_fn;

use rayon::prelude::*;

use super::color::{self, CB, CR, FROM_RGB, Stage, Y};
use super::dct::{self, Samples, Spectrum};
use super::plane::{Plane, read_block, write_block};
use super::signal::Weights;
use crate::Pixels;

/// The component that each channel has the largest part in. If it is zero, the other two are always within range.
const MAIN_COMPONENTS: [usize; 3] = [CR, Y, CB];

/// A channel with more weight than this is not considered.
const MAX_WEIGHT: f32 = 0.01;
/// Replacing a channel saves about this many bits in a block, so it may add that much distortion.
const SAVED_BITS: f32 = 2.0;
/// The replacement gets this multiple of the product of the other weights. With none, the errors of one component would
/// be fed into a flat one in full.
const REPLACEMENT_WEIGHT: f32 = 0.4;
/// Another flat component than the main one has to lower the estimated cost to this ratio, since it also interrupts
/// runs of empty blocks.
const MAX_COST_RATIO: f32 = 0.85;

/// The index of red, green or blue.
#[derive(Clone, Copy)]
pub(super) struct FreeChannel(usize);

impl FreeChannel {
    /// Returns the weakest of `channels`, if replacing it saves more than it loses.
    pub(super) fn find(pixels: &Pixels, channels: [f32; 3], weights: &Weights) -> Option<Self> {
        let free = Self((0..3).min_by(|&a, &b| channels[a].total_cmp(&channels[b]))?);
        let weight = channels[free.0];
        let is_worthwhile = || {
            let changes = color::weighted_sum(pixels, &weights.blocks, |color| free.change(color) * free.change(color));
            changes * weight * weights.frequencies[0] <= SAVED_BITS * weights.blocks.len() as f32
        };
        (weight == 0.0 || weight <= MAX_WEIGHT && is_worthwhile()).then_some(free)
    }

    /// Returns the weights of red, green and blue after the replacement.
    pub(super) fn reweighted(self, mut channels: [f32; 3]) -> [f32; 3] {
        channels[self.0] += REPLACEMENT_WEIGHT * channels[(self.0 + 1) % 3] * channels[(self.0 + 2) % 3];
        channels
    }

    /// Returns how far the channel of `color` has to move to make its main component zero.
    fn change(self, color: [f32; 3]) -> f32 {
        let parts = FROM_RGB[MAIN_COMPONENTS[self.0]];
        (parts[0] * color[0] + parts[1] * color[1] + parts[2] * color[2]) * (1.0 / parts[self.0])
    }

    /// Returns Y, Cb and Cr, of which one is flat in each block.
    pub(super) fn planes(self, pixels: &Pixels, weights: &Weights, stages: &[Stage; 3]) -> [Plane; 3] {
        let mut components = [0.0; 3];
        stages.iter().for_each(|stage| components[stage.component] = stage.weight);
        let main = MAIN_COMPONENTS[self.0];
        let parts = |component: usize| {
            from_fn(|channel| FROM_RGB[component][channel] - self.slope(component, main) * FROM_RGB[main][channel])
        };
        let mut planes = from_fn(|component| color::plane(pixels, parts(component)));
        let width = planes[0].size[0];
        let [y, cb, cr] = planes.each_mut().map(|plane| plane.samples.par_chunks_mut(8 * width));
        (y, cb, cr, weights.blocks.par_chunks(width.div_ceil(8))).into_par_iter().for_each(|(y, cb, cr, blocks)| {
            let mut strips = [y, cb, cr];
            for (column, &weight) in blocks.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
                let block = from_fn(|component| read_block(strips[component], width, column));
                let components = components.map(|component| component * weight);
                if let Some(block) = self.cheaper_block(&block, components, &weights.frequencies) {
                    (0..3).for_each(|component| write_block(strips[component], width, column, &block[component]));
                }
            }
        });
        planes
    }

    /// Returns how far `component` moves when the channel moves `other` by one.
    fn slope(self, component: usize, other: usize) -> f32 {
        FROM_RGB[component][self.0] / FROM_RGB[other][self.0]
    }

    /// Returns the block with another flat component than the main one, if that is cheaper and within range.
    fn cheaper_block(self, block: &[Samples; 3], weights: [f32; 3], frequencies: &Spectrum) -> Option<[Samples; 3]> {
        let main = MAIN_COMPONENTS[self.0];
        let spectra: [Spectrum; 3] = from_fn(|at| if at == main { [0.0; 64] } else { dct::forward(&block[at]) });
        let cost = |flat: usize| -> u32 {
            let of_component = |component: usize| {
                let slope = self.slope(component, flat);
                let moved = from_fn(|at| spectra[component][at] - slope * spectra[flat][at]);
                estimated_cost(&moved, weights[component], frequencies)
            };
            (0..3).filter(|&component| component != flat).map(of_component).sum()
        };
        let costs = [0, 1, 2].map(cost);
        let mut choices = [(main + 1) % 3, (main + 2) % 3];
        choices.sort_by_key(|&flat| costs[flat]);
        let is_cheaper = |&flat: &usize| (costs[flat] as f32) < MAX_COST_RATIO * costs[main] as f32;
        choices.into_iter().filter(is_cheaper).find_map(|flat| {
            let mean = spectra[flat][0] / 8.0;
            let moved: [Samples; 3] = from_fn(|component| {
                let slope = self.slope(component, flat);
                from_fn(|y| from_fn(|x| block[component][y][x] - slope * (block[flat][y][x] - mean)))
            });
            is_in_range(moved.as_flattened().as_flattened()).then_some(moved)
        })
    }
}

fn is_in_range(samples: &[f32]) -> bool {
    let range = Plane::RANGE[0] - 0.5..=Plane::RANGE[1] + 0.5;
    samples.iter().filter(|&sample| !range.contains(sample)).count() == 0
}

/// Returns a multiple of the sum of log(1 + weighted energy) over the AC coefficients. The bits of a float are close
/// enough to its logarithm.
fn estimated_cost(spectrum: &Spectrum, weight: f32, frequencies: &Spectrum) -> u32 {
    let log = |value: f32| (value.to_bits() - 1f32.to_bits()) >> 8;
    let cost = |at: usize| log(1.0 + weight * frequencies[at] * spectrum[at] * spectrum[at]);
    (0..64).map(cost).sum::<u32>() - cost(0)
}
