//! Removing channels without changing what a clip is.

use foldhash::HashMap;
use gltfpack_document::{
    AccessorType, Animation, AnimationSampler, Channel, Document, Interpolation, Meta, PerObject, Property, Stream,
};

use crate::{Pattern, Report, scene};

/// Keeps the clips whose name matches one of `patterns`, or all if there are none.
pub(crate) fn select_clips(document: &mut Document, patterns: &[Pattern], report: &mut Report) {
    if patterns.is_empty() {
        return;
    }
    let matches = |pattern: &Pattern, clip: &Animation| pattern.matches(clip.meta.name.as_deref().unwrap_or_default());
    for pattern in patterns.iter().filter(|pattern| !document.animations.iter().any(|clip| matches(pattern, clip))) {
        report.warnings.add("no-such-animation", format_args!("no animation is called {pattern}"));
    }
    let mut keep = PerObject::new(document, |_| true);
    let mut dropped = 0;
    for (id, clip) in document.animations.entries_mut() {
        if !patterns.iter().any(|pattern| matches(pattern, clip)) {
            // It stays as an empty clip if something may link to it.
            remove_channels(clip, |_| true);
            keep[id] = false;
            dropped = dropped + 1;
        }
    }
    document.stable_indices = document.has_unknown_links();
    if dropped > 0 {
        let fate = if document.stable_indices { "emptied, since an extension may link to them," } else { "dropped" };
        let text = format_args!("{fate} {dropped} of {} animations, as --animations asks", document.animations.len());
        report.notes.add("animations-selected", text);
    }
    scene::delete_unlinked(document, keep);
}

/// Removes the channels that `is_void` names. If the clip would be empty or shorter, it gets one without a target.
pub(crate) fn remove_channels(animation: &mut Animation, is_void: impl Fn(&Channel) -> bool) {
    let count = animation.channels.len();
    let (start, end) = animation.span();
    animation.channels.retain(|channel| !is_void(channel));
    if count > 0 && animation.channels.len() == count {
        return;
    }
    drop_unused_samplers(animation);
    if animation.channels.is_empty() || animation.span() != (start, end) {
        let times = if start < end { vec![start, end] } else { vec![end] };
        let values = Stream::from_floats(AccessorType::Vec3, &[0.0; 3].repeat(times.len()));
        let times = Stream::from_floats(AccessorType::Scalar, &times);
        let sampler = animation.samplers.len();
        let property = Property::Translation;
        animation.samplers.push(AnimationSampler {
            times,
            values,
            interpolation: Interpolation::Linear,
            meta: Meta::default(),
        });
        animation.channels.push(Channel {
            sampler,
            node: None,
            property,
            target: Meta::default(),
            meta: Meta::default(),
        });
    }
}

/// Removes the channels that `wanted` refuses, but for any that the clip needs to keep its start and its end.
pub(crate) fn retain_channels(animation: &mut Animation, mut wanted: impl FnMut(usize, &Channel) -> bool) {
    let mut keep: Vec<bool> =
        animation.channels.iter().enumerate().map(|(index, channel)| wanted(index, channel)).collect();
    let spans: Vec<(f32, f32)> =
        animation.channels.iter().map(|channel| animation.samplers[channel.sampler].span()).collect();
    for reach in [|(_, end): (f32, f32)| end, |(start, _): (f32, f32)| -start] {
        let furthest =
            (0..keep.len()).max_by(|&a, &b| reach(spans[a]).total_cmp(&reach(spans[b])).then(keep[a].cmp(&keep[b])));
        furthest.into_iter().for_each(|channel| keep[channel] = true);
    }
    let mut keep = keep.into_iter();
    animation.channels.retain(|_| keep.next() == Some(true));
    drop_unused_samplers(animation);
}

/// Makes the channels that have equal curves for one property use the same.
pub(super) fn share_samplers(animation: &mut Animation) {
    // Many channels may use one curve, so each curve is hashed only once.
    let mut by_content = HashMap::default();
    let equals: Vec<usize> = animation
        .samplers
        .iter()
        .enumerate()
        .map(|(index, sampler)| *by_content.entry(sampler).or_insert(index))
        .collect();
    let mut firsts = HashMap::default();
    for channel in &mut animation.channels {
        channel.sampler = *firsts.entry((equals[channel.sampler], channel.property.clone())).or_insert(channel.sampler);
    }
    drop_unused_samplers(animation);
}

fn drop_unused_samplers(animation: &mut Animation) {
    let mut unused: Vec<Option<AnimationSampler>> =
        std::mem::take(&mut animation.samplers).into_iter().map(Some).collect();
    let mut renumbered = vec![0; unused.len()];
    for channel in &mut animation.channels {
        if let Some(sampler) = unused[channel.sampler].take() {
            renumbered[channel.sampler] = animation.samplers.len();
            animation.samplers.push(sampler);
        }
        channel.sampler = renumbered[channel.sampler];
    }
}
