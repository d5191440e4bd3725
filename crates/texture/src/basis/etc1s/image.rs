//! All blocks of all mip levels, as the codebooks have to serve them.

use std::ops::Range;

use rayon::prelude::*;

use crate::basis::blocks::{self, Texels};
use crate::basis::lanes::TEXELS;
use crate::{Class, Pixels};

/// How much an error in each channel counts. Whole numbers keep the sums exact.
pub(super) type Metric = [f32; 3];
/// The sum of a metric.
pub(super) const METRIC_SUM: f32 = 9.0;

/// What is wholly opaque or clear must stay so, and with this weight it nearly always does by itself.
const SOLID_ALPHA_WEIGHT: f32 = 64.0;
/// The error of a block whose texels deviate by this much counts as it is. That of a flat one is divided by the share.
const BUSY: f32 = 12.0;
const CALM_SHARE: f32 = 0.3;

pub(super) struct Image {
    pub(super) blocks: Vec<Texels<3>>,
    /// How much the error of each block counts.
    pub(super) weights: Vec<f32>,
    /// For each level its colour and then, unless all are opaque, its alpha.
    pub(super) slices: Vec<Slice>,
    pub(super) metric: Metric,
}

/// The blocks of one level's colour or alpha, row by row.
#[derive(Clone)]
pub(super) struct Slice {
    pub(super) blocks: Range<usize>,
    pub(super) across: usize,
    pub(super) is_alpha: bool,
}

/// The entries of the two codebooks that a block names.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Pick {
    pub(super) endpoint: u16,
    pub(super) selector: u16,
}

impl Image {
    pub(super) fn new(levels: &[Pixels], class: Class) -> Self {
        let kinds: &[bool] = if levels.iter().all(Pixels::is_opaque) { &[false] } else { &[false, true] };
        let count = |pixels: &Pixels| blocks::counts(pixels).iter().product::<usize>();
        let total = kinds.len() * levels.iter().map(count).sum::<usize>();
        let mut blocks = Vec::with_capacity(total);
        let mut weights = Vec::with_capacity(total);
        let mut slices = Vec::new();
        for (pixels, &is_alpha) in levels.iter().flat_map(|pixels| kinds.iter().map(move |kind| (pixels, kind))) {
            let start = blocks.len();
            blocks.par_extend((0..count(pixels)).into_par_iter().with_min_len(1024).map(|index| {
                let [red, green, blue, alpha] = blocks::texels(pixels, index);
                if is_alpha { [alpha; 3] } else { [red, green, blue] }
            }));
            weights.par_extend(blocks[start..].par_iter().with_min_len(1024).map(|block| weight(block, is_alpha)));
            slices.push(Slice { blocks: start..blocks.len(), across: blocks::counts(pixels)[0], is_alpha });
        }
        // The eye is keenest for green.
        let metric = if class == Class::Color { [3.0, 4.0, 2.0] } else { [3.0; 3] };
        Self { blocks, weights, slices, metric }
    }
}

/// An error shows most where there is no detail to hide it.
fn weight(block: &Texels<3>, is_alpha: bool) -> f32 {
    if is_alpha && (block[0] == [0; TEXELS] || block[0] == [u8::MAX; TEXELS]) {
        return SOLID_ALPHA_WEIGHT;
    }
    let scatter = |channel: &[u8; TEXELS]| {
        let values = channel.iter().map(|&value| u32::from(value));
        16 * values.clone().map(|value| value * value).sum::<u32>() - values.sum::<u32>().pow(2)
    };
    let detail = (block.iter().map(scatter).sum::<u32>() as f32 / 768.0).sqrt();
    1.0 / (CALM_SHARE + (1.0 - CALM_SHARE) * (detail / BUSY).min(1.0))
}

/// The blocks that name each entry of a codebook.
pub(super) fn users(picks: &[Pick], entries: usize, entry: impl Fn(&Pick) -> u16) -> Vec<Vec<u32>> {
    let mut counts = vec![0; entries];
    picks.iter().for_each(|pick| counts[usize::from(entry(pick))] += 1);
    let mut users: Vec<Vec<u32>> = counts.into_iter().map(Vec::with_capacity).collect();
    picks.iter().zip(0..).for_each(|(pick, block)| users[usize::from(entry(pick))].push(block));
    users
}
