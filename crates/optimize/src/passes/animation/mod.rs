//! Passes over animations.

mod channels;
mod rest;
mod rounding;
mod samplers;
mod timelines;
mod tolerance;
mod track;

use foldhash::HashSet;
use gltfpack_document::{AccessorType, Animation, Channel, Document, Id, Node, Pin, Property, Stream};

pub(crate) use channels::select_clips;

use crate::{Options, Report};
use samplers::{Outcome, Shrunk};
use tolerance::Tolerance;

/// Drops the tracks and the keys that change nothing, and rounds the rest.
pub(crate) fn optimize(document: &mut Document, options: &Options, report: &mut Report) {
    if document.animations.is_empty() {
        return;
    }
    let tolerances = tolerance::tolerances(document, options.animation.slack.map_or(1.0, f64::from));
    let mut clips = std::mem::take(&mut document.animations);
    let shrunk = samplers::shrink(&clips, &tolerances, options);
    let idle = idle_channels(document, &clips, &shrunk, &tolerances, options);
    for (((id, clip), shrunk), idle) in clips.entries_mut().zip(shrunk).zip(idle) {
        if shrunk.iter().any(|sampler| sampler.outcome == Outcome::TooFast) {
            let text = format_args!("{id}: tracks whose motion -af or -ar would lose kept their own keys");
            report.notes.add("resampling-skipped", text);
        }
        replace_samplers(clip, shrunk, idle);
        if !keeps_places(document, clip) {
            channels::share_samplers(clip);
        }
    }
    document.animations = clips;
    if options.quantization.enabled {
        rest::shorten(document, &tolerances);
    }
}

fn keeps_places(document: &Document, clip: &Animation) -> bool {
    document.stable_indices || clip.meta.pinned(Pin::ORDER)
}

/// For each channel of each clip, whether it can go: it holds its node at rest, and no other channel moves that
/// property. A viewer leaves a property where the last clip put it, so a track at rest is what brings it back.
fn idle_channels(
    document: &Document,
    clips: &[Animation],
    shrunk: &[Vec<Shrunk>],
    tolerances: &[Tolerance],
    options: &Options,
) -> Vec<Vec<bool>> {
    let is_at_rest = |channel: &Channel, samplers: &[Shrunk]| {
        let Shrunk { outcome, first_value, .. } = &samplers[channel.sampler];
        *outcome == Outcome::Constant && rest::is_at_rest(document, channel, first_value, tolerances)
    };
    let mut driven = HashSet::default();
    for (clip, samplers) in clips.iter().zip(shrunk) {
        driven.extend(clip.channels.iter().filter(|channel| !is_at_rest(channel, samplers)).filter_map(node_target));
    }
    // The clips of a file without meshes play on the skeleton of another, which has a rest pose of its own.
    let has_meshes = document.nodes.iter().any(|node| node.mesh.is_some());
    let of_clip = |(clip, samplers): (&Animation, &Vec<Shrunk>)| {
        let may_go = has_meshes && !keeps_places(document, clip) && !options.animation.keep_constant;
        let is_idle = |channel: &Channel| {
            let is_driven = node_target(channel).is_some_and(|target| driven.contains(&target));
            may_go && !is_driven && channel.meta.is_empty() && is_at_rest(channel, samplers)
        };
        clip.channels.iter().map(is_idle).collect()
    };
    clips.iter().zip(shrunk).map(of_clip).collect()
}

/// The node and the property that a channel drives, in whole or, as a pointer to one morph weight does, in part.
fn node_target(channel: &Channel) -> Option<(Id<Node>, Property)> {
    match channel.pointer() {
        Some((object, path)) if path.starts_with("/weights/") => Some((object.of()?, Property::Weights)),
        _ => channel.node_property(),
    }
}

/// If the tracks that stay no longer reach from the clip's start to its end, a constant one is stretched to do that.
fn replace_samplers(clip: &mut Animation, shrunk: Vec<Shrunk>, mut idle: Vec<bool>) {
    let (start, end) = clip.span();
    let is_constant: Vec<bool> = shrunk.iter().map(|sampler| sampler.outcome == Outcome::Constant).collect();
    clip.samplers = shrunk.into_iter().map(|shrunk| shrunk.sampler).collect();

    let staying = clip.channels.iter().zip(&idle).filter(|(_, idle)| !**idle);
    let span =
        staying.map(|(channel, _)| clip.samplers[channel.sampler].span()).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let constants = (0..idle.len()).filter(|&channel| is_constant[clip.channels[channel].sampler]);
    if let Some(holder) = constants.min_by_key(|&channel| idle[channel]).filter(|_| span != Some((start, end))) {
        idle[holder] = false;
        let sampler = &mut clip.samplers[clip.channels[holder].sampler];
        if start < end {
            sampler.times.set(Stream::from_floats(AccessorType::Scalar, &[start, end]));
            sampler.values.select(&Vec::from_iter(0..sampler.values.count() as u32).repeat(2));
        }
    }
    let mut idle = idle.into_iter();
    clip.channels.retain(|_| idle.next() == Some(false));
}
