//! Giving each curve its fewest and coarsest keys.

use std::f64::consts::PI;

use gltfpack_document::{AccessorType, Animation, AnimationSampler, Interpolation, Pin, Property, Stream};
use rayon::prelude::*;

use super::rounding::{self, asked_bits};
use super::timelines::{self, Offer};
use super::tolerance::Tolerance;
use super::track::Track;
use crate::{Keys, Options};

/// A track that strays less than this share of its tolerance is constant.
pub(super) const STILL: f64 = 0.25;
/// Any other keeps its motion to this share, however small the motion is.
const MOTION_ERROR: f64 = 0.125;
/// A fixed rate that misses more than this share of a track's motion is not applied to it.
const RESAMPLING_ERROR: f64 = 0.25;
/// Which way round a viewer goes between rotations this far apart depends on their last bits.
const HALF_TURN: f64 = PI - 0.05;

/// What a curve drives, and the least tolerance among its channels.
#[derive(Clone)]
struct Role {
    property: Property,
    tolerance: f64,
}

impl Role {
    /// Only its exact values are known to mean the same.
    const OPAQUE: Self = Self { property: Property::Other(String::new()), tolerance: 0.0 };
}

/// What became of a curve.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Moves,
    /// It has one key, at the start of its clip.
    Constant,
    /// A fixed rate or precision was not applied, since it would have lost the motion.
    TooFast,
}

struct Plan<'a> {
    track: Track<'a>,
    offers: Vec<Offer>,
    outcome: Outcome,
    may_round: bool,
}

/// Returns what becomes of each curve of each clip.
pub(super) fn shrink(clips: &[Animation], tolerances: &[Tolerance], options: &Options) -> Vec<Vec<Shrunk>> {
    let roles: Vec<Vec<Role>> = clips.iter().map(|clip| roles(clip, tolerances)).collect();
    let samplers = clips.iter().zip(&roles).flat_map(|(clip, roles)| {
        let span = clip.span();
        let is_free = !clip.meta.pinned(Pin::DATA);
        clip.samplers.iter().zip(roles).map(move |(sampler, role)| (sampler, role, is_free.then_some(span)))
    });
    let samplers: Vec<_> = samplers.collect();
    let plans: Vec<Option<Plan>> =
        samplers.par_iter().map(|&(sampler, role, span)| plan(sampler, role, span?, options)).collect();
    let offers: Vec<&[Offer]> = plans.iter().flatten().map(|plan| plan.offers.as_slice()).collect();
    let mut chosen = timelines::choose(&offers).into_iter();
    let picks: Vec<_> = plans.iter().map(|plan| plan.as_ref().and_then(|plan| Some((plan, chosen.next()?)))).collect();

    let finish = |(&(sampler, ..), pick): (&(&AnimationSampler, &Role, _), Option<(&Plan, &Offer)>)| match pick {
        Some((plan, offer)) => Shrunk {
            sampler: rekeyed(sampler, plan, offer, options),
            outcome: plan.outcome,
            first_value: plan.track.key(0).to_vec(),
        },
        None => Shrunk { sampler: sampler.clone(), outcome: Outcome::Moves, first_value: Vec::new() },
    };
    let mut shrunk = samplers.par_iter().zip(picks).map(finish).collect::<Vec<_>>().into_iter();
    clips.iter().map(|clip| shrunk.by_ref().take(clip.samplers.len()).collect()).collect()
}

pub(super) struct Shrunk {
    pub(super) sampler: AnimationSampler,
    pub(super) outcome: Outcome,
    /// Before rounding.
    pub(super) first_value: Vec<f32>,
}

fn roles(clip: &Animation, tolerances: &[Tolerance]) -> Vec<Role> {
    let mut roles: Vec<Option<Role>> = vec![None; clip.samplers.len()];
    for channel in &clip.channels {
        let own = match (channel.node, &channel.property) {
            (None, _) | (_, Property::Other(_)) => Role::OPAQUE,
            (Some(node), property) => {
                Role { property: property.clone(), tolerance: tolerances[node.index()].of(property) }
            }
        };
        let role = roles[channel.sampler].get_or_insert_with(|| own.clone());
        *role = if role.property == own.property {
            Role { tolerance: role.tolerance.min(own.tolerance), ..own }
        } else {
            Role::OPAQUE
        };
    }
    roles.into_iter().map(|role| role.unwrap_or(Role::OPAQUE)).collect()
}

/// None leaves the curve as it is.
fn plan<'a>(
    sampler: &'a AnimationSampler,
    role: &'a Role,
    (start, end): (f32, f32),
    options: &Options,
) -> Option<Plan<'a>> {
    let track = Track::new(sampler, &role.property)?;
    let is_linear = track.interpolation == Interpolation::Linear;
    if is_linear && role.property == Property::Rotation && track.longest_step() > HALF_TURN {
        let is_refusal =
            matches!(options.animation.keys, Keys::PerSecond(_)) || options.animation.rotation_bits.is_some();
        let offers = Offer::only(track.times.to_vec(), 0.0);
        let outcome = if is_refusal { Outcome::TooFast } else { Outcome::Moves };
        return Some(Plan { track, offers, outcome, may_round: false });
    }
    // The tool that quantized a track has spent its tolerance.
    let amplitude = track.amplitude();
    let tolerance = if sampler.values.is_quantized() { 0.0 } else { role.tolerance };
    let is_constant = amplitude <= tolerance * STILL;
    let tolerance = if is_constant { tolerance * STILL } else { tolerance.min(amplitude * MOTION_ERROR) };
    let all = || Offer::only(track.times.to_vec(), tolerance);
    let (offers, outcome) = match options.animation.keys {
        Keys::All => (all(), Outcome::Moves),
        _ if is_constant => (Offer::only(vec![start], tolerance), Outcome::Constant),
        Keys::PerSecond(rate) if is_linear && role.property != Role::OPAQUE.property => {
            let resampled =
                timelines::even_times(start, end, f64::from(rate).recip()).map(|times| track.resampled(times));
            match resampled.filter(|even| track.error_of(even) < amplitude * RESAMPLING_ERROR) {
                Some(even) => (Offer::only(even.times.into(), tolerance), Outcome::Moves),
                None => (all(), Outcome::TooFast),
            }
        }
        keys => (timelines::offers(&track, tolerance, keys == Keys::Smallest), Outcome::Moves),
    };
    Some(Plan { track, offers, outcome, may_round: true })
}

fn rekeyed(
    source: &AnimationSampler,
    Plan { track, outcome, may_round, .. }: &Plan,
    offer: &Offer,
    options: &Options,
) -> AnimationSampler {
    let mut sampler = source.clone();
    sampler.times.set(Stream::from_floats(AccessorType::Scalar, &offer.times));
    // Picking elements keeps their format, which for a pointer may be any.
    let per_key = source.values.count() / track.len();
    let keys: Option<Vec<usize>> =
        offer.times.iter().map(|time| track.times.binary_search_by(|key| key.total_cmp(time)).ok()).collect();
    if *outcome == Outcome::Constant {
        let parts = source.interpolation.values_per_key();
        let per_value = per_key / source.interpolation.values_per_key();
        sampler.values.select(&Vec::from_iter((0..per_value).map(|element| (parts / 2 * per_value + element) as u32)));
        // A spline needs two keys.
        if source.interpolation == Interpolation::CubicSpline {
            sampler.interpolation = Interpolation::Linear;
        }
    } else if let Some(keys) = keys {
        sampler.values.select(&Vec::from_iter(
            keys.iter().flat_map(|key| key * per_key..(key + 1) * per_key).map(|at| at as u32),
        ));
    } else {
        sampler.values.set(Stream::from_floats(source.values.format().accessor_type, &track.sample(&offer.times)));
    }

    let Some(track) = Track::new(&sampler, track.property) else { return sampler };
    let rounded = match asked_bits(track.property, &options.animation).filter(|_| *may_round) {
        Some(bits) => rounding::to_bits(&track, &sampler.values, bits),
        None if !options.quantization.enabled => rounding::widened(&track, &sampler.values),
        None if offer.slack > 0.0 => rounding::within(&track, &sampler.values, offer.slack),
        None => return sampler,
    };
    sampler.values.set(rounded);
    sampler
}
