//! The blocks of all mip levels, which share one pair of codebooks.

use std::ops::Range;

use rayon::prelude::*;

use crate::basis::blocks::{self, Texels};
use crate::basis::lanes::TEXELS;
use crate::{Importance, Pixels};

/// The weight of each channel in the squared error. Multiples of [`METRIC_STEP`] keep the products exact.
pub(super) type Metric = [f32; 3];
/// The channel weights of every metric add up to about this.
pub(super) const METRIC_SUM: f32 = 9.0;
const METRIC_STEP: f32 = 0.125;

/// A fully opaque or fully transparent block must remain so. With this weight, the search nearly always achieves that
/// unaided.
const SOLID_ALPHA_WEIGHT: f32 = 64.0;
/// Alpha counts at least this much beside the colours, since it is stored only if it is sampled.
const MIN_ALPHA_WEIGHT: f32 = 0.25;
/// Detail masks error. A block whose texels have this standard deviation has a weight of one, and a flat block has a
/// weight of `1 / FLAT_LAMBDA_RATIO`.
const FULL_LAMBDA_DEVIATION: f32 = 12.0;
const FLAT_LAMBDA_RATIO: f32 = 0.3;

pub(super) struct Image {
    pub(super) blocks: Vec<Texels<3>>,
    /// The weight of each block's error.
    pub(super) weights: Vec<f32>,
    /// Each level has a colour slice, followed by an alpha slice unless all levels are opaque.
    pub(super) slices: Vec<Slice>,
    pub(super) metric: Metric,
}

/// The blocks of one level's colour or alpha, row by row.
#[derive(Clone)]
pub(super) struct Slice {
    pub(super) blocks: Range<usize>,
    pub(super) columns: usize,
    pub(super) is_alpha: bool,
}

/// The indices of a block into the two codebooks.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Assignment {
    pub(super) endpoint: u16,
    pub(super) selector: u16,
}

impl Image {
    pub(super) fn new(levels: &[Pixels], importance: &Importance) -> Self {
        let kinds: &[bool] = if levels.iter().all(Pixels::is_opaque) { &[false] } else { &[false, true] };
        let count = |pixels: &Pixels| blocks::counts(pixels).iter().product::<usize>();
        let total = kinds.len() * levels.iter().map(count).sum::<usize>();
        let mut blocks = Vec::with_capacity(total);
        let mut weights = Vec::with_capacity(total);
        let mut slices = Vec::new();
        let [red, green, blue, alpha] = importance.channels();
        for (level, pixels) in levels.iter().enumerate() {
            let of_level = importance.of_mip_blocks(pixels.size(), level);
            for &is_alpha in kinds {
                let start = blocks.len();
                blocks.par_extend((0..count(pixels)).into_par_iter().with_min_len(1024).map(|index| {
                    let [red, green, blue, alpha] = blocks::texels(pixels, index);
                    if is_alpha { [alpha; 3] } else { [red, green, blue] }
                }));
                let weight = |(block, weight): (&Texels<3>, &f32)| match is_alpha {
                    true if block[0] == [0; TEXELS] || block[0] == [u8::MAX; TEXELS] => SOLID_ALPHA_WEIGHT,
                    true => weight * alpha.max(MIN_ALPHA_WEIGHT) * visibility(block),
                    false => weight * visibility(block),
                };
                weights.par_extend(blocks[start..].par_iter().zip(&of_level).with_min_len(1024).map(weight));
                slices.push(Slice { blocks: start..blocks.len(), columns: blocks::counts(pixels)[0], is_alpha });
            }
        }
        Self { blocks, weights, slices, metric: metric([red, green, blue]) }
    }
}

/// Returns the metric for channel weights that add up to one, or are all zero. No channel is left without any weight.
fn metric(channels: [f32; 3]) -> Metric {
    let channels = if channels == [0.0; 3] { [1.0 / 3.0; 3] } else { channels };
    channels.map(|weight| (weight * METRIC_SUM / METRIC_STEP).round().max(1.0) * METRIC_STEP)
}

/// Returns how visible an error is in a block, which is most where no detail masks it.
fn visibility(block: &Texels<3>) -> f32 {
    let scatter = |channel: &[u8; TEXELS]| {
        let values = channel.iter().map(|&value| u32::from(value));
        16 * values.clone().map(|value| value * value).sum::<u32>() - values.sum::<u32>().pow(2)
    };
    let deviation = (block.iter().map(scatter).sum::<u32>() as f32 / 768.0).sqrt();
    1.0 / (FLAT_LAMBDA_RATIO + (1.0 - FLAT_LAMBDA_RATIO) * (deviation / FULL_LAMBDA_DEVIATION).min(1.0))
}

/// Lists the blocks that are assigned to each entry of a codebook.
pub(super) fn members(assignments: &[Assignment], entries: usize, entry: impl Fn(&Assignment) -> u16) -> Vec<Vec<u32>> {
    let mut counts = vec![0; entries];
    assignments.iter().for_each(|assignment| counts[usize::from(entry(assignment))] += 1);
    let mut members: Vec<Vec<u32>> = counts.into_iter().map(Vec::with_capacity).collect();
    assignments.iter().zip(0..).for_each(|(assignment, block)| members[usize::from(entry(assignment))].push(block));
    members
}
