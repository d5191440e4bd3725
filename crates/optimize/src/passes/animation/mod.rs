//! Passes that optimize animations.

mod channels;
mod key_times;
mod keyframes;
mod metric;
mod names;
mod reduction;
mod rest;
mod rounding;
mod samplers;
mod tolerance;

use foldhash::HashSet;
use gltfpack_document::{AccessorType, Animation, Channel, Document, Id, Node, Pin, Property, Stream};
use rayon::prelude::*;

pub(crate) use channels::select_animations;
pub(crate) use names::{name_targets, pin_target_names};

use crate::{Options, Report};
use samplers::{OptimizedSampler, Outcome};
use tolerance::Tolerance;

/// Drops the channels and keyframes that change nothing, and quantizes the rest. `slack` multiplies every
/// tolerance.
pub(crate) fn optimize(document: &mut Document, options: &Options, slack: f64, report: &mut Report) {
    if document.animations.is_empty() {
        return;
    }
    let tolerances = tolerance::tolerances(document, slack);
    let mut animations = std::mem::take(&mut document.animations);
    let optimized = samplers::optimize(&animations, &tolerances, options);
    let idle = idle_channels(document, &animations, &optimized, &tolerances, options);
    for (id, optimized) in animations.ids().zip(&optimized) {
        if optimized.iter().any(|sampler| sampler.outcome == Outcome::KeptOriginal) {
            let text = format_args!("{id}: channels whose motion -af or -ar would lose kept their original keyframes");
            report.notes.add("resampling-skipped", text);
        }
    }
    animations.par_iter_mut().zip(optimized).zip(idle).for_each(|((animation, optimized), idle)| {
        replace_samplers(animation, optimized, idle);
        if !has_fixed_indices(document, animation) {
            channels::share_samplers(animation);
        }
    });
    document.animations = animations;
    if options.quantization.enabled {
        rest::shorten(document, &tolerances);
    }
}

/// Returns whether the channels and samplers of an animation must keep their indices.
fn has_fixed_indices(document: &Document, animation: &Animation) -> bool {
    document.stable_indices || animation.meta.pinned(Pin::ORDER)
}

/// Returns, for each channel of each animation, whether it can be dropped: it holds its target at the rest value, and
/// no other channel animates that property. A viewer leaves a property where the last animation put it, so a constant
/// channel is needed to reset a property that another one animates.
fn idle_channels(
    document: &Document,
    animations: &[Animation],
    optimized: &[Vec<OptimizedSampler>],
    tolerances: &[Tolerance],
    options: &Options,
) -> Vec<Vec<bool>> {
    let is_at_rest = |channel: &Channel, samplers: &[OptimizedSampler]| {
        let OptimizedSampler { outcome, constant, .. } = &samplers[channel.sampler];
        *outcome == Outcome::Constant && rest::is_at_rest(document, channel, constant, tolerances)
    };
    let rest_flags = |(animation, samplers): (&Animation, &Vec<OptimizedSampler>)| {
        Vec::from_iter(animation.channels.iter().map(|channel| is_at_rest(channel, samplers)))
    };
    let at_rest: Vec<Vec<bool>> = animations.iter().zip(optimized).map(rest_flags).collect();
    let channels =
        animations.iter().zip(&at_rest).flat_map(|(animation, at_rest)| animation.channels.iter().zip(at_rest));
    let moving = channels.filter(|(_, at_rest)| !**at_rest);
    let animated: HashSet<_> = moving.filter_map(|(channel, _)| node_target(channel)).collect();

    // The animations of a file without meshes play on another file's skeleton, which has its own rest pose.
    let has_meshes = !options.animation.clip_files && document.nodes.iter().any(|node| node.mesh.is_some());
    let idle_flags = |(animation, at_rest): (&Animation, Vec<bool>)| {
        let may_drop = has_meshes && !has_fixed_indices(document, animation) && !options.animation.keep_constant;
        let is_idle = |(channel, at_rest): (&Channel, bool)| {
            let is_animated = node_target(channel).is_some_and(|target| animated.contains(&target));
            may_drop && at_rest && !is_animated && channel.meta.is_empty()
        };
        animation.channels.iter().zip(at_rest).map(is_idle).collect()
    };
    animations.iter().zip(at_rest).map(idle_flags).collect()
}

/// Returns the node and the property that a channel animates. A pointer to one morph weight counts as animating
/// `weights`.
fn node_target(channel: &Channel) -> Option<(Id<Node>, Property)> {
    match channel.pointer() {
        Some((object, path)) if path.starts_with("/weights/") => Some((object.of()?, Property::Weights)),
        _ => channel.node_property(),
    }
}

/// Installs the optimized samplers and drops the idle channels. If the remaining channels no longer span the
/// animation's duration, a constant one is extended to preserve it.
fn replace_samplers(animation: &mut Animation, optimized: Vec<OptimizedSampler>, mut idle: Vec<bool>) {
    let (start, end) = animation.span();
    let is_constant: Vec<bool> = optimized.iter().map(|sampler| sampler.outcome == Outcome::Constant).collect();
    animation.samplers = optimized.into_iter().map(|optimized| optimized.sampler).collect();

    let kept = animation.channels.iter().zip(&idle).filter(|(_, idle)| !**idle);
    let span =
        kept.map(|(channel, _)| animation.samplers[channel.sampler].span()).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let constants = (0..idle.len()).filter(|&channel| is_constant[animation.channels[channel].sampler]);
    if let Some(extended) = constants.min_by_key(|&channel| idle[channel]).filter(|_| span != Some((start, end))) {
        idle[extended] = false;
        let sampler = &mut animation.samplers[animation.channels[extended].sampler];
        if start < end {
            sampler.times.set(Stream::from_floats(AccessorType::Scalar, &[start, end]));
            sampler.values.select(&Vec::from_iter(0..sampler.values.count() as u32).repeat(2));
        }
    }
    let mut idle = idle.into_iter();
    animation.channels.retain(|_| idle.next() == Some(false));
}
