//! Groups the macroblocks into up to four segments, each with its own quantizer (section 9.3).
//!
//! A macroblock loses by a step that does not suit its weight, and the more so the more bits it has. Naming its segment
//! takes bits too, so the grouping is an entropy-constrained quantizer.
//!
//! - Chou, Lookabaugh and Gray, "Entropy-constrained vector quantization", 1989.

use rayon::prelude::*;

use super::color::ColorMetric;
use super::quantizer::{IdealSteps, Quantizer};
use super::weights::Weights;
use crate::Pixels;
use crate::basis::lanes::log2;

const ITERATIONS: usize = 8;
/// The segments' part of the frame header takes about this many bits.
const HEADER_BITS: f64 = 96.0;
/// The bits that a step one octave off loses, for each unit of a macroblock's detail.
const STIFFNESS_PER_DETAIL: f32 = 16.0;

pub(super) struct Segments {
    /// There is one quantizer, or there are four.
    pub(super) quantizers: Vec<Quantizer>,
    /// The differences from the quantizer index of luma AC to those of the other kinds of coefficient.
    pub(super) deltas: [i8; 5],
    columns: usize,
    ids: Vec<u8>,
}

/// The steps that a macroblock would choose by itself.
#[derive(Clone, Copy)]
struct Preference {
    /// The octaves by which they are larger than the steps for a weight of 1.
    shift: f32,
    /// The bits that are lost if the steps are one octave off.
    stiffness: f32,
}

impl Preference {
    fn loss(self, shift: f32) -> f32 {
        let excess = shift - self.shift;
        // Even a flat macroblock needs a step that is fine enough to reach its colour.
        let coarseness = excess.max(0.0) * excess.max(0.0);
        self.stiffness * excess * excess + coarseness * coarseness
    }
}

impl Segments {
    pub(super) fn new(pixels: &Pixels, metric: &ColorMetric, weights: &Weights, may_split: bool) -> Self {
        let [columns, rows] = pixels.size().map(|side| side.div_ceil(16) as usize);
        let measure = |index: usize| {
            let at = [index % columns, index / columns];
            let [subblocks, _] = weights.of_luma(at);
            let sum: f32 = subblocks.iter().sum();
            // The levels go to the heavier subblocks.
            let weight = subblocks.iter().map(|weight| weight * weight).sum::<f32>() / sum;
            // The detail is roughly proportional to the macroblock's bits.
            (weight, log2(1.0 + roughness(pixels, metric, at) * sum / 16.0))
        };
        let measures: Vec<_> = (0..columns * rows).into_par_iter().with_min_len(256).map(measure).collect();
        let detail: f64 = measures.iter().map(|&(_, detail)| f64::from(detail.min(2.0))).sum();
        let ideal = IdealSteps::new(metric, weights, detail as f32 / measures.len() as f32);
        let [finest, coarsest] = ideal.shifts();
        let preferences = Vec::from_iter(measures.into_iter().map(|(weight, detail)| Preference {
            shift: (-0.5 * log2(weight)).clamp(finest, coarsest),
            stiffness: STIFFNESS_PER_DETAIL * detail + 0.1,
        }));

        let mut ids = vec![0; preferences.len()];
        let mean = centres(&preferences, &ids)[0].0;
        let loss: f64 = preferences.iter().map(|preference| f64::from(preference.loss(mean))).sum();
        let mut shifts = vec![mean];
        if may_split && loss > HEADER_BITS {
            let stiffness: f64 = preferences.iter().map(|preference| f64::from(preference.stiffness)).sum();
            let (split_ids, split_loss) = split(&preferences, mean, (loss / stiffness).sqrt() as f32);
            if split_loss + HEADER_BITS < loss {
                ids = split_ids;
                shifts = centres(&preferences, &ids).map(|(shift, _)| shift).to_vec();
            }
        }
        let deltas = ideal.deltas(mean);
        Self {
            quantizers: shifts.into_iter().map(|shift| ideal.quantizer(shift, mean, deltas)).collect(),
            deltas,
            columns,
            ids,
        }
    }

    pub(super) fn id(&self, [column, row]: [usize; 2]) -> u8 {
        self.ids[row * self.columns + column]
    }

    pub(super) fn quantizer(&self, at: [usize; 2]) -> &Quantizer {
        &self.quantizers[usize::from(self.id(at))]
    }

    /// Returns the number of macroblocks in each segment.
    pub(super) fn counts(&self) -> [u32; 4] {
        let mut counts = [0; 4];
        self.ids.iter().for_each(|&id| counts[usize::from(id)] += 1);
        counts
    }
}

/// Returns the weighted mean of the squared differences between diagonal neighbours, on four rows of a macroblock.
fn roughness(pixels: &Pixels, metric: &ColorMetric, [column, row]: [usize; 2]) -> f32 {
    let [width, height] = pixels.size().map(|side| side as usize);
    let mut sums = [0u32; 4];
    for y in (16 * row + 1..height).step_by(4).take(4) {
        let [above, below] = [y - 1, y].map(|y| &pixels.row(y)[16 * column..width.min(16 * column + 17)]);
        for (above, below) in above.iter().zip(&below[1..]) {
            sums = std::array::from_fn(|channel| {
                sums[channel] + u32::from(above[channel].abs_diff(below[channel])).pow(2)
            });
        }
    }
    metric.channels.iter().zip(sums).map(|(weight, sum)| weight * sum as f32).sum::<f32>() / 64.0
}

/// Runs Lloyd's algorithm. Returns a segment for each macroblock, and the sum of the losses and the map's bits.
fn split(preferences: &[Preference], mean: f32, deviation: f32) -> (Vec<u8>, f64) {
    let mut segments = [-1.5, -0.5, 0.5, 1.5].map(|offset| (mean + offset * deviation, 2.0));
    let mut ids = vec![0; preferences.len()];
    let mut total = 0.0;
    for _ in 0..ITERATIONS {
        total = 0.0;
        for (id, preference) in ids.iter_mut().zip(preferences) {
            let costs = segments.map(|(shift, bits)| preference.loss(shift) + bits);
            let best = (1..4).fold(0, |best, segment| if costs[segment] < costs[best] { segment } else { best });
            *id = best as u8;
            total += f64::from(costs[best]);
        }
        segments = centres(preferences, &ids);
    }
    (ids, total)
}

/// Returns the best shift for each segment, and the bits that name the segment.
fn centres(preferences: &[Preference], ids: &[u8]) -> [(f32, f32); 4] {
    let mut sums = [(0.0, 0.0, 0u32); 4];
    for (preference, &id) in preferences.iter().zip(ids) {
        let (moment, stiffness, count) = &mut sums[usize::from(id)];
        *moment += f64::from(preference.stiffness * preference.shift);
        *stiffness += f64::from(preference.stiffness);
        *count += 1;
    }
    sums.map(|(moment, stiffness, count)| match count {
        0 => (0.0, f32::INFINITY),
        _ => ((moment / stiffness) as f32, log2(ids.len() as f32 / count as f32)),
    })
}
