//! Finds the keyframes that interpolation cannot reconstruct.

use std::f64::consts::FRAC_PI_2;

use super::keyframes::Keyframes;
use super::metric::{Metric, larger};

/// A slerp takes the shortest path, so new keyframes are at most this many radians apart, well below a half turn.
pub(super) const MAX_ROTATION_STEP: f64 = FRAC_PI_2;

/// Returns the keyframes to keep, and the largest distance of the others from their interpolation.
pub(super) fn reduce(keyframes: &Keyframes, tolerance: f64) -> (Vec<u32>, f64) {
    let metric = keyframes.metric;
    let max_error = metric.error_for(tolerance);
    let max_change = if metric == Metric::Angle { metric.error_for(MAX_ROTATION_STEP) } else { f32::INFINITY };
    let (mut kept, mut worst) = (Vec::with_capacity(keyframes.len()), 0.0);
    kept.push(0);
    let mut from = 0;
    while from + 1 < keyframes.len() {
        let error = |length: usize, key: usize| keyframes.error_at((from, from + length), keyframes, from + key);
        let largest_error = |length: usize| {
            let mut errors = (1..length).map(|key| error(length, key));
            errors.try_fold(0.0, |worst, error| (error <= max_error).then_some(larger(worst, error)))
        };
        // The error of a smooth curve peaks in the middle, so that alone finds the length, which is then checked once.
        let may_fit = |length: usize| {
            error(length, length / 2) <= max_error && keyframes.change(from, from + length) <= max_change
        };
        let mut length = longest(keyframes.len() - 1 - from, may_fit);
        let error = largest_error(length).or_else(|| {
            length = longest(length - 1, |length| may_fit(length) && largest_error(length).is_some());
            largest_error(length)
        });
        worst = larger(worst, error.unwrap_or(0.0));
        from += length;
        kept.push(from as u32);
    }
    kept.shrink_to_fit();
    (kept, metric.distance(worst))
}

/// Returns a length from 1 to `max` that fits, and whose successor does not, by an exponential search.
#[inline(always)]
fn longest(max: usize, fits: impl Fn(usize) -> bool) -> usize {
    let (mut fitting, mut failing) = (1, max + 1);
    while fitting + 1 < failing {
        let length = if failing > max { max.min(2 * fitting) } else { fitting.midpoint(failing) };
        *(if fits(length) { &mut fitting } else { &mut failing }) = length;
    }
    fitting
}
