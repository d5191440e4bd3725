//! Chooses the keyframe times of each sampler.
//!
//! Fewer keyframes do not always take fewer bytes: an input accessor that many samplers share is almost free, and close
//! keyframes have small deltas. So each sampler has several candidate lists of times, and the cheapest is chosen.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use foldhash::HashMap;
use gltfpack_document::{Interpolation, Property};

use super::keyframes::{Keyframes, normalized};

/// Keyframe reduction may use this ratio of the tolerance. Quantization gets the remainder.
const REDUCTION_TOLERANCE_RATIO: f64 = 0.7;
/// Uniformly spaced keyframes are tried at these multiples of the source's mean interval.
const STRIDES: [usize; 7] = [2, 3, 4, 6, 8, 12, 16];
/// A slerp takes the shortest path, so new keyframes are at most this many radians apart, well below a half turn.
const MAX_ROTATION_STEP: f64 = FRAC_PI_2;
/// An input accessor costs about this many bits after general-purpose compression.
const ACCESSOR_BITS: f64 = 120.0;
/// Each time in an input accessor costs about this many bits more.
const TIME_BITS: f64 = 16.0;

/// One possible list of keyframe times for a sampler.
pub(super) struct Candidate {
    pub(super) times: Vec<f32>,
    /// The part of the tolerance that is left for quantization.
    pub(super) remaining_tolerance: f64,
    /// The estimated size of the compressed values, in bits.
    bits: f64,
}

impl Candidate {
    /// Returns a list with these times as its only candidate.
    pub(super) fn only(times: Vec<f32>, remaining_tolerance: f64) -> Vec<Self> {
        vec![Self { times, remaining_tolerance, bits: 0.0 }]
    }

    fn new(source: &Keyframes, times: Vec<f32>, tolerance: f64) -> Option<Self> {
        let keyframes = source.resampled(times);
        let error = source.error_of(&keyframes);
        let rotates_too_far = *source.property == Property::Rotation
            && keyframes.longest_step() > MAX_ROTATION_STEP.max(source.longest_step());
        let remaining_tolerance = tolerance - error;
        (error <= tolerance * REDUCTION_TOLERANCE_RATIO && !rotates_too_far).then(|| Self {
            bits: value_bits(&keyframes, remaining_tolerance),
            times: keyframes.times.into(),
            remaining_tolerance,
        })
    }

    fn key(&self) -> &[u32] {
        bytemuck::cast_slice(&self.times)
    }
}

/// Returns at least one candidate that represents a non-constant sampler within `tolerance`.
pub(super) fn candidates(keyframes: &Keyframes, tolerance: f64, may_add_times: bool) -> Vec<Candidate> {
    let all_times = || keyframes.times.to_vec();
    let reduced = match keyframes.interpolation {
        Interpolation::CubicSpline => return Candidate::only(all_times(), tolerance),
        Interpolation::Step => reduced_times(keyframes, 0.0),
        Interpolation::Linear => reduced_times(keyframes, tolerance * REDUCTION_TOLERANCE_RATIO),
    };
    let intervals = STRIDES.iter().map(|stride| (keyframes.len() - 1).div_ceil(*stride));
    let mut intervals: Vec<usize> = intervals.filter(|&count| count + 1 >= reduced.len()).collect();
    intervals.dedup();
    let is_smooth = may_add_times && tolerance > 0.0 && keyframes.interpolation == Interpolation::Linear;
    let uniform = intervals.into_iter().filter(|_| is_smooth).filter_map(|count| {
        let start = keyframes.times[0];
        let end = keyframes.times[keyframes.len() - 1];
        uniform_times(start, end, (f64::from(end) - f64::from(start)) / count as f64)
    });
    let mut candidates =
        vec![Candidate { times: all_times(), remaining_tolerance: tolerance, bits: value_bits(keyframes, tolerance) }];
    let others = uniform.chain((reduced.len() < keyframes.len()).then(|| reduced.clone()));
    candidates.extend(others.filter_map(|times| Candidate::new(keyframes, times, tolerance)));
    candidates
}

/// Returns times from `start` that are `interval` apart, followed by `end`. Returns `None` if there are too many, or if
/// floats cannot tell them apart.
pub(super) fn uniform_times(start: f32, end: f32, interval: f64) -> Option<Vec<f32>> {
    const MAX_KEYS: f64 = (1 << 20) as f64;
    let count =
        Some(((f64::from(end) - f64::from(start)) / interval).round().max(1.0)).filter(|&count| count < MAX_KEYS)?;
    let times = (0..count as u32).map(|key| (f64::from(start) + f64::from(key) * interval) as f32).chain([end]);
    Some(Vec::from_iter(times)).filter(|times| times.is_sorted_by(|a, b| a < b))
}

/// Returns the times of the keyframes that interpolation cannot reconstruct. An exponential search finds the end of
/// each segment.
fn reduced_times(keyframes: &Keyframes, tolerance: f64) -> Vec<f32> {
    let mut interpolated = vec![0.0; keyframes.width];
    let mut can_interpolate = |from: usize, to: usize| {
        let rotates_too_far = *keyframes.property == Property::Rotation
            && keyframes.distance(keyframes.key(from), keyframes.key(to)) > MAX_ROTATION_STEP;
        !rotates_too_far
            && (from + 1..to).all(|key| {
                keyframes.interpolate((from, to), keyframes.times[key], &mut interpolated);
                keyframes.distance(keyframes.key(key), &interpolated) <= tolerance
            })
    };
    let mut times = vec![keyframes.times[0]];
    let mut from = 0;
    while from + 1 < keyframes.len() {
        let mut to = from + 1;
        let mut stride = 1;
        let mut grows = true;
        while stride > 0 {
            let fits = to + stride < keyframes.len() && can_interpolate(from, to + stride);
            to += if fits { stride } else { 0 };
            grows &= fits;
            stride = if grows { stride * 2 } else { stride / 2 };
        }
        times.push(keyframes.times[to]);
        from = to;
    }
    times
}

/// Estimates the compressed size of the values. The codec stores deltas, so a component costs about the logarithm of
/// its delta in quantization steps.
fn value_bits(keyframes: &Keyframes, step: f64) -> f64 {
    // A component costs between half a bit and the 24 bits of a float's mantissa.
    let levels = |change: f64| {
        if change == 0.0 { SQRT_2 } else { (1.0 + 3.0 * change.abs() / step).clamp(SQRT_2, f64::from(1 << 24)) }
    };
    let of_key = |key: usize| -> f64 {
        let before = keyframes.key(key - 1);
        let after = keyframes.key(key);
        if *keyframes.property != Property::Rotation {
            return before.iter().zip(after).map(|(&before, &after)| libm::log2(levels((after - before).into()))).sum();
        }
        // A quaternion changes by half the angle of rotation, and only three of its four components are stored.
        let before = normalized(before);
        let after = normalized(after);
        let change = after * before.dot(after).signum() - before;
        0.75 * libm::log2(change.to_array().map(|change| levels(2.0 * change)).iter().product())
    };
    (1..keyframes.len()).map(of_key).sum()
}

/// Picks one candidate for each sampler. The cost of a list of times is divided among the samplers that use it: first
/// among all that could, and then among those that chose it.
pub(super) fn choose<'a>(samplers: &[&'a [Candidate]]) -> Vec<&'a Candidate> {
    let mut chosen: Vec<&Candidate> = samplers.iter().copied().flatten().collect();
    for _ in 0..3 {
        let mut users = HashMap::default();
        chosen.iter().for_each(|candidate| *users.entry(candidate.key()).or_insert(0.0) += 1.0);
        let cost = |candidate: &Candidate| {
            candidate.bits
                + (ACCESSOR_BITS + TIME_BITS * candidate.times.len() as f64)
                    / users.get(candidate.key()).unwrap_or(&1.0)
        };
        let cheapest = |candidates: &&'a [Candidate]| {
            candidates.iter().map(|candidate| (cost(candidate), candidate)).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        chosen = samplers.iter().filter_map(cheapest).map(|(_, candidate)| candidate).collect();
    }
    chosen
}
