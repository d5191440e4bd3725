//! Reduces and quantizes the keyframes of each animation sampler.

use std::f64::consts::PI;

use gltfpack_document::{AccessorType, Animation, AnimationSampler, Interpolation, Pin, Property, Stream};
use rayon::prelude::*;

use super::key_times::{self, Candidate, Selection};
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

struct Plan {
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

    let finish = |(&(sampler, target, _), choice): (&(&AnimationSampler, &Target, _), Option<(&Plan, &Candidate)>)| {
        let Some((plan, candidate)) = choice else {
            return OptimizedSampler { sampler: sampler.clone(), outcome: Outcome::Animated, constant: Vec::new() };
        };
        let mut sampler = with_keyframes(sampler, &target.property, candidate, plan.outcome);
        let constant = if plan.outcome == Outcome::Constant { sampler.values.values().into() } else { Vec::new() };
        let bits = requested_bits(&target.property, &options.animation).filter(|_| plan.may_quantize);
        let rounded = match bits {
            Some(bits) => Some(rounding::to_bits(&sampler, &target.property, bits)),
            None if !options.quantization.enabled => Some(rounding::to_floats(&sampler, &target.property)),
            None => (candidate.remaining_tolerance > 0.0)
                .then(|| rounding::within(&sampler, &target.property, candidate.remaining_tolerance)),
        };
        rounded.into_iter().for_each(|values| sampler.values.set(values));
        OptimizedSampler { sampler, outcome: plan.outcome, constant }
    };
    let mut optimized = samplers.par_iter().zip(choices).map(finish).collect::<Vec<_>>().into_iter();
    animations.iter().map(|animation| optimized.by_ref().take(animation.samplers.len()).collect()).collect()
}

/// A sampler after keyframe reduction and quantization.
pub(super) struct OptimizedSampler {
    pub(super) sampler: AnimationSampler,
    pub(super) outcome: Outcome,
    /// The value of a constant sampler before quantization.
    pub(super) constant: Vec<f32>,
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
fn plan(sampler: &AnimationSampler, target: &Target, (start, end): (f32, f32), options: &Options) -> Option<Plan> {
    let keyframes = Keyframes::new(sampler, &target.property)?;
    let only = |selection: Selection, tolerance: f64| vec![Candidate::new(&keyframes, selection, tolerance)];
    let is_linear = keyframes.interpolation == Interpolation::Linear;
    let amplitude = keyframes.amplitude();
    // No step is longer than twice the amplitude, which saves looking at most samplers.
    let may_turn_half = is_linear && target.property == Property::Rotation && 2.0 * amplitude > HALF_TURN;
    if may_turn_half && keyframes.longest_step() > HALF_TURN {
        let ignores_options =
            matches!(options.animation.keys, Keys::PerSecond(_)) || options.animation.rotation_bits.is_some();
        let outcome = if ignores_options { Outcome::KeptOriginal } else { Outcome::Animated };
        return Some(Plan { candidates: only(Selection::All, 0.0), outcome, may_quantize: false });
    }
    // An earlier tool that quantized the sampler has already used up its tolerance.
    let tolerance = if sampler.values.is_quantized() { 0.0 } else { target.tolerance };
    let is_constant = amplitude <= tolerance * CONSTANT_TOLERANCE_RATIO;
    let tolerance =
        if is_constant { tolerance * CONSTANT_TOLERANCE_RATIO } else { tolerance.min(amplitude * MAX_RELATIVE_ERROR) };
    let (candidates, outcome) = match options.animation.keys {
        Keys::All => (only(Selection::All, tolerance), Outcome::Animated),
        _ if is_constant => (only(Selection::Times(vec![start]), tolerance), Outcome::Constant),
        Keys::PerSecond(rate) if is_linear && target.property != Target::UNKNOWN.property => {
            let keeps_motion = |times: &Vec<f32>| {
                keyframes
                    .distance_within(&keyframes.resampled(times.clone()), amplitude * MAX_RESAMPLING_ERROR)
                    .is_some_and(f64::is_finite)
            };
            match key_times::uniform_times(start, end, f64::from(rate).recip()).filter(keeps_motion) {
                Some(times) => (only(Selection::Times(times), tolerance), Outcome::Animated),
                None => (only(Selection::All, tolerance), Outcome::KeptOriginal),
            }
        }
        keys => (key_times::candidates(&keyframes, tolerance, keys == Keys::Smallest), Outcome::Animated),
    };
    Some(Plan { candidates, outcome, may_quantize: true })
}

/// Builds the sampler that has the keyframes of `candidate`.
fn with_keyframes(
    source: &AnimationSampler,
    property: &Property,
    candidate: &Candidate,
    outcome: Outcome,
) -> AnimationSampler {
    let mut sampler = source.clone();
    // Selecting elements keeps their format, which can be anything for an animation pointer.
    let per_key = (source.values.count() / source.times.count()) as u32;
    let mut select_keys = |keys: &[u32]| {
        sampler.values.select(&Vec::from_iter(keys.iter().flat_map(|key| key * per_key..(key + 1) * per_key)));
    };
    match &candidate.selection {
        Selection::All => {}
        Selection::Keys(keys) => {
            select_keys(keys);
            sampler.times.select(keys);
        }
        Selection::Times(times) => {
            let source_times = source.times.values();
            let key_at = |time: &f32| Some(source_times.binary_search_by(|key| key.total_cmp(time)).ok()? as u32);
            if outcome == Outcome::Constant {
                let parts = source.interpolation.values_per_key() as u32;
                let per_value = per_key / parts;
                sampler.values.select(&Vec::from_iter((0..per_value).map(|element| parts / 2 * per_value + element)));
                // A cubic spline needs at least two keyframes.
                if source.interpolation == Interpolation::CubicSpline {
                    sampler.interpolation = Interpolation::Linear;
                }
            } else if let Some(keys) = times.iter().map(key_at).collect::<Option<Vec<u32>>>() {
                select_keys(&keys);
            } else if let Some(keyframes) = Keyframes::new(source, property) {
                let values = Vec::from_iter(keyframes.resampled(times.clone()).components());
                sampler.values.set(Stream::from_floats(source.values.format().accessor_type, &values));
            }
            sampler.times.set(Stream::from_floats(AccessorType::Scalar, times));
        }
    }
    sampler
}
