//! Estimates how far an error in a macroblock's mean chroma is handed on by prediction.
//!
//! In a flat area, no macroblock gains enough from correcting a small error to pay for the correction, so all of them
//! repeat it. The first one therefore carries the weight of those that follow it. Luma needs no such weight, since
//! one Y2 coefficient corrects a whole macroblock.
//!
//! - Garrett-Glaser, "A novel macroblock-tree algorithm for high-performance optimization of dependent video coding in
//!   H.264/AVC", 2009.

use std::array::from_fn;

use rayon::prelude::*;

use super::color::ColorMetric;
use crate::Pixels;

/// A macroblock hands on at most this many times its own weight, because a later one can still make the correction.
const MAX_GROWTH: f32 = 4.0;
/// A macroblock whose chroma differs from its prediction by this distortion, in bits, gets levels half of the time.
const CORRECTION_BITS: f32 = 15.0;

/// Returns the weight that the DC of each macroblock's chroma inherits, given the `weights` of the macroblocks.
pub(super) fn inherited_weights(pixels: &Pixels, metric: &ColorMetric, weights: &[f32]) -> Vec<f32> {
    let columns = pixels.size()[0].div_ceil(16) as usize;
    let measure = |index: usize| Moments::new(pixels, metric, [index % columns, index / columns]);
    let moments: Vec<_> = (0..weights.len()).into_par_iter().with_min_len(256).map(measure).collect();
    let mut inherited = vec![0.0f32; weights.len()];
    for index in (0..weights.len()).rev() {
        let right = (index % columns + 1 < columns).then_some(index + 1);
        let below = (index + columns < weights.len()).then_some(index + columns);
        for next in [right, below].into_iter().flatten() {
            // A macroblock has 256 texels, and the weights are for coefficients, which have twice their scale.
            let distortion = 1024.0 * weights[next] * moments[next].error_from(moments[index].mean);
            let odds = (distortion / CORRECTION_BITS) * (distortion / CORRECTION_BITS);
            // Half of a prediction comes from above, and half from the left.
            inherited[index] += 0.5 * (weights[next] + inherited[next]).min(MAX_GROWTH * weights[next]) / (1.0 + odds);
        }
    }
    inherited
}

/// The distribution of a macroblock's weighted chroma.
struct Moments {
    mean: [f32; 2],
    variance: f32,
}

impl Moments {
    /// Measures one texel in each subblock.
    fn new(pixels: &Pixels, metric: &ColorMetric, [column, row]: [usize; 2]) -> Self {
        let [width, height] = pixels.size().map(|side| side as usize);
        let samples: [[f32; 2]; 16] = from_fn(|block| {
            let (x, y) = (16 * column + block % 4 * 4 + 2, 16 * row + block / 4 * 4 + 2);
            metric.weighted_chroma(pixels.row(y.min(height - 1))[x.min(width - 1)])
        });
        let mean = from_fn(|axis| samples.iter().map(|sample| sample[axis]).sum::<f32>() / 16.0);
        Self { mean, variance: samples.iter().map(|&sample| squared_distance(sample, mean)).sum::<f32>() / 16.0 }
    }

    /// Returns the mean squared error of a flat `prediction`.
    fn error_from(&self, prediction: [f32; 2]) -> f32 {
        squared_distance(self.mean, prediction) + self.variance
    }
}

fn squared_distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])
}
