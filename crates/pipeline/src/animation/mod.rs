//! Passes over animations.

mod channels;
mod curves;
mod rest;
mod rounding;
mod timelines;
mod tolerance;
mod track;

use gltfpack_document::{Animation, Channel, Document, Pin, Shape, Stream};

pub(crate) use channels::{remove_channels, retain_channels, select_clips};

use crate::{Options, Report};
use curves::{Outcome, Shrunk};

/// Drops the tracks and the keys that change nothing, and rounds the rest.
pub(crate) fn optimize(document: &mut Document, options: &Options, report: &mut Report) {
    if document.animations.is_empty() {
        return;
    }
    let tolerances = tolerance::tolerances(document, options.animation.slack.map_or(1.0, f64::from));
    let mut clips = std::mem::take(&mut document.animations);
    let shrunk = curves::shrink(&clips, &tolerances, options);
    for ((id, clip), shrunk) in clips.entries_mut().zip(shrunk) {
        if shrunk.iter().any(|curve| curve.outcome == Outcome::TooFast) {
            let text = format_args!("{id}: tracks whose motion -af or -ar would lose kept their own keys");
            report.notes.add("resampling-skipped", text);
        }
        let keeps_places = document.stable_indices || clip.meta.pinned(Pin::ORDER);
        let is_idle = |channel: &Channel| {
            let Shrunk { outcome, first_value, .. } = &shrunk[channel.curve];
            let may_go = *outcome == Outcome::Constant && !keeps_places && !options.animation.keep_constant;
            may_go && channel.meta.is_empty() && rest::is_at_rest(document, channel, first_value, &tolerances)
        };
        let idle: Vec<bool> = clip.channels.iter().map(is_idle).collect();
        replace_curves(clip, shrunk, idle);
        if !keeps_places {
            channels::share_curves(clip);
        }
    }
    document.animations = clips;
    if options.quantization.enabled {
        rest::shorten(document, &tolerances);
    }
}

/// If the tracks that stay no longer reach from the clip's start to its end, a constant one is stretched to do that.
fn replace_curves(clip: &mut Animation, shrunk: Vec<Shrunk>, mut idle: Vec<bool>) {
    let (start, end) = clip.span();
    let is_constant: Vec<bool> = shrunk.iter().map(|curve| curve.outcome == Outcome::Constant).collect();
    clip.curves = shrunk.into_iter().map(|shrunk| shrunk.curve).collect();

    let staying = clip.channels.iter().zip(&idle).filter(|(_, idle)| !**idle);
    let span =
        staying.map(|(channel, _)| clip.curves[channel.curve].span()).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let constants = (0..idle.len()).filter(|&channel| is_constant[clip.channels[channel].curve]);
    if let Some(holder) = constants.min_by_key(|&channel| idle[channel]).filter(|_| span != Some((start, end))) {
        idle[holder] = false;
        let curve = &mut clip.curves[clip.channels[holder].curve];
        if start < end {
            curve.times.set(Stream::from_floats(Shape::Scalar, &[start, end]));
            curve.values.select(&Vec::from_iter(0..curve.values.count() as u32).repeat(2));
        }
    }
    let mut idle = idle.into_iter();
    clip.channels.retain(|_| idle.next() == Some(false));
}
