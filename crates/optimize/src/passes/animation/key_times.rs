//! Chooses the keyframe times of each sampler.
//!
//! Fewer keyframes do not always take fewer bytes: an input accessor that many samplers share is almost free, and close
//! keyframes have small deltas. So each sampler has several candidate lists of times, and the cheapest is chosen.

use std::f32::consts::SQRT_2;

use foldhash::HashMap;
use glam::Vec4;
use gltfpack_document::Interpolation;
use xxhash_rust::xxh3::xxh3_64;

use super::keyframes::Keyframes;
use super::metric::{Metric, dot};
use super::reduction::{MAX_ROTATION_STEP, reduce};

/// Keyframe reduction may use this ratio of the tolerance.
const REDUCTION_TOLERANCE_RATIO: f64 = 0.7;
/// Uniformly spaced keyframes are tried at these multiples of the source's mean interval.
const STRIDES: [usize; 7] = [2, 3, 4, 6, 8, 12, 16];
/// An input accessor costs about this many bits after general-purpose compression.
const ACCESSOR_BITS: f64 = 120.0;
/// Each time in an input accessor costs about this many bits more.
const TIME_BITS: f64 = 16.0;
/// The size of the values is estimated from about this many keyframes.
const ESTIMATED_KEYS: usize = 256;

/// The keyframes of a candidate.
pub(super) enum Selection {
    All,
    /// These keyframes of the source remain.
    Keys(Vec<u32>),
    /// The source is resampled at these times.
    Times(Vec<f32>),
}

/// One possible list of keyframe times for a sampler.
pub(super) struct Candidate {
    pub(super) selection: Selection,
    /// The part of the tolerance that is left for quantization.
    pub(super) remaining_tolerance: f64,
    /// The estimated size of the compressed values, in bits.
    bits: f64,
    /// The number of times and their hash tell which samplers would share an accessor.
    accessor: (usize, u64),
}

impl Candidate {
    /// Returns a candidate that has no others to be compared with.
    pub(super) fn new(source: &Keyframes, selection: Selection, remaining_tolerance: f64) -> Self {
        let digest = |times: &[f32]| (times.len(), xxh3_64(bytemuck::cast_slice(times)));
        let accessor = match &selection {
            Selection::All => digest(&source.times),
            Selection::Keys(keys) => digest(&Vec::from_iter(keys.iter().map(|&key| source.times[key as usize]))),
            Selection::Times(times) => digest(times),
        };
        Self { selection, remaining_tolerance, bits: 0.0, accessor }
    }

    /// Returns a candidate with an estimate of its size. `values` has the source's keyframes or the resampled ones.
    fn rated(values: &Keyframes, selection: Selection, tolerance: f64, error: f64) -> Self {
        // Interpolation errs most between keyframes and rounding at them, so the two add as independent errors do.
        let mut candidate = Self::new(values, selection, (tolerance * tolerance - error * error).max(0.0).sqrt());
        let key = |index: usize| match &candidate.selection {
            Selection::Keys(keys) => values.key(keys[index] as usize),
            Selection::All | Selection::Times(_) => values.key(index),
        };
        let (count, _) = candidate.accessor;
        // An odd stride does not lock to a pattern of two keyframes.
        let sampled = (1..count).step_by((count / ESTIMATED_KEYS) | 1);
        let share = (count - 1) as f64 / sampled.len().max(1) as f64;
        let step = candidate.remaining_tolerance as f32;
        let bits: f32 = sampled.map(|index| delta_bits(values, key(index - 1), key(index), step)).sum();
        candidate.bits = f64::from(bits) * share;
        candidate
    }
}

/// Returns at least one candidate that represents a non-constant sampler within `tolerance`.
pub(super) fn candidates(source: &Keyframes, tolerance: f64, may_add_times: bool) -> Vec<Candidate> {
    let max_error = tolerance * REDUCTION_TOLERANCE_RATIO;
    let (kept, error) = match source.interpolation {
        Interpolation::CubicSpline => return vec![Candidate::new(source, Selection::All, tolerance)],
        Interpolation::Step => reduce(source, 0.0),
        Interpolation::Linear => reduce(source, max_error),
    };
    let mut candidates = vec![Candidate::rated(source, Selection::All, tolerance, 0.0)];
    if may_add_times && tolerance > 0.0 && source.interpolation == Interpolation::Linear {
        let intervals = STRIDES.iter().map(|stride| (source.len() - 1).div_ceil(*stride));
        let mut intervals = Vec::from_iter(intervals.filter(|&count| count + 1 >= kept.len()));
        intervals.dedup();
        let [start, end] = [source.times[0], source.times[source.len() - 1]];
        candidates.extend(intervals.into_iter().filter_map(|count| {
            let uniform = source.resampled(uniform_times(start, end, f64::from(end - start) / count as f64)?);
            let error = source.distance_within(&uniform, max_error)?;
            let step = if source.metric == Metric::Angle { uniform.longest_step() } else { 0.0 };
            (step <= MAX_ROTATION_STEP || step <= source.longest_step())
                .then(|| Candidate::rated(&uniform, Selection::Times(uniform.times.to_vec()), tolerance, error))
        }));
    }
    if kept.len() < source.len() {
        candidates.push(Candidate::rated(source, Selection::Keys(kept), tolerance, error));
    }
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

/// Estimates the compressed size of a keyframe. The codec stores deltas, so a component costs about the logarithm of
/// its delta in quantization steps.
#[inline(always)]
fn delta_bits(keyframes: &Keyframes, before: &[Vec4], after: &[Vec4], step: f32) -> f32 {
    let bits = |change: Vec4| {
        // A component costs between half a bit and the 24 bits of a float's mantissa.
        let levels = 1.0 + change.abs() * (3.0 / step.max(1e-30));
        let [x, y, z, w] = levels.clamp(Vec4::splat(SQRT_2), Vec4::splat(16_777_216.0)).to_array();
        // The bits of a float are a piecewise linear logarithm.
        (x * y * z * w).to_bits() as f32 / 8_388_608.0 - 127.0
    };
    if keyframes.metric == Metric::Angle {
        // A quaternion changes by half the angle of rotation, and only three of its four components are stored.
        return 0.75 * bits(2.0 * (after[0] * dot(before[0], after[0]).signum() - before[0]));
    }
    let padding = (4 * before.len() - keyframes.width) as f32;
    before.iter().zip(after).map(|(before, after)| bits(after - before)).sum::<f32>() - padding / 2.0
}

/// Picks one candidate for each sampler. The cost of a list of times is divided among the samplers that use it: first
/// among all that could, and then among those that chose it.
pub(super) fn choose<'a>(samplers: &[&'a [Candidate]]) -> Vec<&'a Candidate> {
    let mut chosen: Vec<&Candidate> = samplers.iter().copied().flatten().collect();

    for _ in 0..3 {
        let mut users = HashMap::default();
        chosen.iter().for_each(|candidate| *users.entry(candidate.accessor).or_insert(0.0) += 1.0);
        let cost = |Candidate { bits, accessor, .. }: &Candidate| {
            bits + (ACCESSOR_BITS + TIME_BITS * accessor.0 as f64) / users.get(accessor).unwrap_or(&1.0)
        };
        let cheapest = |candidates: &&'a [Candidate]| {
            candidates.iter().map(|candidate| (cost(candidate), candidate)).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        chosen = samplers.iter().filter_map(cheapest).map(|(_, candidate)| candidate).collect();
    }
    chosen
}
