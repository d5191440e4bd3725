//! Reduces and quantizes the keyframes of each animation sampler.

use std::f64::consts::PI;

use gltfpack_document::{AccessorType, Animation, AnimationSampler, Interpolation, Pin, Property, Stream};
use rayon::prelude::*;

use super::key_times::{self, Candidate};
use super::keyframes::Keyframes;
use super::rounding::{self, requested_bits};
use super::tolerance::Tolerance;
use crate::{Keys, Options};

/// A sampler whose values vary by less than this ratio of its tolerance is constant.
pub(super) const CONSTANT_TOLERANCE_RATIO: f64 = 0.25;
/// The error of any other sampler is at most this ratio of its amplitude, however small that amplitude is.
const MAX_RELATIVE_ERROR: f64 = 0.125;
/// A sampler is not resampled at a fixed rate if the error would exceed this ratio of its amplitude.
const MAX_RESAMPLING_ERROR: f64 = 0.25;
/// Between rotations this many radians apart, the direction of a slerp depends on their last bits.
const HALF_TURN: f64 = PI - 0.05;

/// The property that a sampler animates, and the smallest tolerance among its channels.
#[derive(Clone)]
struct Target {
    property: Property,
    tolerance: f64,
}

impl Target {
    /// This target has unknown semantics, so the sampler's values must stay exact.
    const UNKNOWN: Self = Self { property: Property::Other(String::new()), tolerance: 0.0 };
}

/// The result of optimizing a sampler.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    /// The sampler is kept as a changing one.
    Animated,
    /// The sampler was reduced to one keyframe, at the start of its animation.
    Constant,
    /// The requested rate or precision was not applied, since it would have lost the motion.
    KeptOriginal,
}

struct Plan<'a> {
    keyframes: Keyframes<'a>,
    candidates: Vec<Candidate>,
    outcome: Outcome,
    may_quantize: bool,
}

/// Returns the optimized form of each sampler of each animation.
pub(super) fn optimize(
    animations: &[Animation],
    tolerances: &[Tolerance],
    options: &Options,
) -> Vec<Vec<OptimizedSampler>> {
    let targets: Vec<Vec<Target>> = animations.iter().map(|animation| targets(animation, tolerances)).collect();
    let samplers = animations.iter().zip(&targets).flat_map(|(animation, targets)| {
        let span = animation.span();
        let may_change = !animation.meta.pinned(Pin::DATA);
        animation
            .samplers
            .iter()
            .zip(targets)
            .map(move |(sampler, target)| (sampler, target, may_change.then_some(span)))
    });
    let samplers: Vec<_> = samplers.collect();
    let plans: Vec<Option<Plan>> =
        samplers.par_iter().map(|&(sampler, target, span)| plan(sampler, target, span?, options)).collect();
    let candidates: Vec<&[Candidate]> = plans.iter().flatten().map(|plan| plan.candidates.as_slice()).collect();
    let mut chosen = key_times::choose(&candidates).into_iter();
    let choices: Vec<_> =
        plans.iter().map(|plan| plan.as_ref().and_then(|plan| Some((plan, chosen.next()?)))).collect();

    let finish =
        |(&(sampler, ..), choice): (&(&AnimationSampler, &Target, _), Option<(&Plan, &Candidate)>)| match choice {
            Some((plan, candidate)) => OptimizedSampler {
                sampler: with_keyframes(sampler, plan, candidate, options),
                outcome: plan.outcome,
                first_value: plan.keyframes.key(0).to_vec(),
            },
            None => OptimizedSampler { sampler: sampler.clone(), outcome: Outcome::Animated, first_value: Vec::new() },
        };
    let mut optimized = samplers.par_iter().zip(choices).map(finish).collect::<Vec<_>>().into_iter();
    animations.iter().map(|animation| optimized.by_ref().take(animation.samplers.len()).collect()).collect()
}

/// A sampler after keyframe reduction and quantization.
pub(super) struct OptimizedSampler {
    pub(super) sampler: AnimationSampler,
    pub(super) outcome: Outcome,
    /// The value of the first keyframe before quantization.
    pub(super) first_value: Vec<f32>,
}

fn targets(animation: &Animation, tolerances: &[Tolerance]) -> Vec<Target> {
    let mut targets: Vec<Option<Target>> = vec![None; animation.samplers.len()];
    for channel in &animation.channels {
        let current = match (channel.node, &channel.property) {
            (None, _) | (_, Property::Other(_)) => Target::UNKNOWN,
            (Some(node), property) => {
                Target { property: property.clone(), tolerance: tolerances[node.index()].of(property) }
            }
        };
        let target = targets[channel.sampler].get_or_insert_with(|| current.clone());
        *target = if target.property == current.property {
            Target { tolerance: target.tolerance.min(current.tolerance), ..current }
        } else {
            Target::UNKNOWN
        };
    }
    targets.into_iter().map(|target| target.unwrap_or(Target::UNKNOWN)).collect()
}

/// Plans the keyframes of a sampler, or returns `None` if it must be left unchanged.
fn plan<'a>(
    sampler: &'a AnimationSampler,
    target: &'a Target,
    (start, end): (f32, f32),
    options: &Options,
) -> Option<Plan<'a>> {
    let keyframes = Keyframes::new(sampler, &target.property)?;
    let is_linear = keyframes.interpolation == Interpolation::Linear;
    if is_linear && target.property == Property::Rotation && keyframes.longest_step() > HALF_TURN {
        let ignores_options =
            matches!(options.animation.keys, Keys::PerSecond(_)) || options.animation.rotation_bits.is_some();
        let candidates = Candidate::only(keyframes.times.to_vec(), 0.0);
        let outcome = if ignores_options { Outcome::KeptOriginal } else { Outcome::Animated };
        return Some(Plan { keyframes, candidates, outcome, may_quantize: false });
    }
    // An earlier tool that quantized the sampler has already used up its tolerance.
    let amplitude = keyframes.amplitude();
    let tolerance = if sampler.values.is_quantized() { 0.0 } else { target.tolerance };
    let is_constant = amplitude <= tolerance * CONSTANT_TOLERANCE_RATIO;
    let tolerance =
        if is_constant { tolerance * CONSTANT_TOLERANCE_RATIO } else { tolerance.min(amplitude * MAX_RELATIVE_ERROR) };
    let all_keys = || Candidate::only(keyframes.times.to_vec(), tolerance);
    let (candidates, outcome) = match options.animation.keys {
        Keys::All => (all_keys(), Outcome::Animated),
        _ if is_constant => (Candidate::only(vec![start], tolerance), Outcome::Constant),
        Keys::PerSecond(rate) if is_linear && target.property != Target::UNKNOWN.property => {
            let resampled =
                key_times::uniform_times(start, end, f64::from(rate).recip()).map(|times| keyframes.resampled(times));
            match resampled.filter(|uniform| keyframes.error_of(uniform) < amplitude * MAX_RESAMPLING_ERROR) {
                Some(uniform) => (Candidate::only(uniform.times.into(), tolerance), Outcome::Animated),
                None => (all_keys(), Outcome::KeptOriginal),
            }
        }
        keys => (key_times::candidates(&keyframes, tolerance, keys == Keys::Smallest), Outcome::Animated),
    };
    Some(Plan { keyframes, candidates, outcome, may_quantize: true })
}

/// Builds the sampler that has its keyframes at the times of `candidate`.
fn with_keyframes(
    source: &AnimationSampler,
    Plan { keyframes, outcome, may_quantize, .. }: &Plan,
    candidate: &Candidate,
    options: &Options,
) -> AnimationSampler {
    let mut sampler = source.clone();
    sampler.times.set(Stream::from_floats(AccessorType::Scalar, &candidate.times));
    // Selecting elements keeps their format, which can be anything for an animation pointer.
    let per_key = source.values.count() / keyframes.len();
    let keys: Option<Vec<usize>> =
        candidate.times.iter().map(|time| keyframes.times.binary_search_by(|key| key.total_cmp(time)).ok()).collect();
    if *outcome == Outcome::Constant {
        let parts = source.interpolation.values_per_key();
        let per_value = per_key / source.interpolation.values_per_key();
        sampler.values.select(&Vec::from_iter((0..per_value).map(|element| (parts / 2 * per_value + element) as u32)));
        // A cubic spline needs at least two keyframes.
        if source.interpolation == Interpolation::CubicSpline {
            sampler.interpolation = Interpolation::Linear;
        }
    } else if let Some(keys) = keys {
        sampler.values.select(&Vec::from_iter(
            keys.iter().flat_map(|key| key * per_key..(key + 1) * per_key).map(|index| index as u32),
        ));
    } else {
        sampler
            .values
            .set(Stream::from_floats(source.values.format().accessor_type, &keyframes.sample(&candidate.times)));
    }

    let Some(keyframes) = Keyframes::new(&sampler, keyframes.property) else { return sampler };
    let rounded = match requested_bits(keyframes.property, &options.animation).filter(|_| *may_quantize) {
        Some(bits) => rounding::to_bits(&keyframes, &sampler.values, bits),
        None if !options.quantization.enabled => rounding::to_floats(&keyframes, &sampler.values),
        None if candidate.remaining_tolerance > 0.0 => {
            rounding::within(&keyframes, &sampler.values, candidate.remaining_tolerance)
        }
        None => return sampler,
    };
    sampler.values.set(rounded);
    sampler
}
