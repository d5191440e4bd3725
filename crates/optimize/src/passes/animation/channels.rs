//! Removing channels without changing what a clip is.

use foldhash::HashMap;
use gltfpack_document::{Animation, Document, PerObject};

use crate::passes::scene;
use crate::{Pattern, Report};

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
            clip.remove_channels(|_| true);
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
    animation.drop_unused_samplers();
}
