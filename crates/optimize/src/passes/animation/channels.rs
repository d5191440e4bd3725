//! Selects animations by name, and deduplicates their samplers.

use foldhash::HashMap;
use gltfpack_document::{Animation, Document, PerObject};

use crate::passes::scene;
use crate::{Pattern, Report};

/// Keeps the animations whose name matches one of `patterns`, or all of them if there are no patterns.
pub(crate) fn select_animations(document: &mut Document, patterns: &[Pattern], report: &mut Report) {
    if patterns.is_empty() {
        return;
    }
    let matches =
        |pattern: &Pattern, animation: &Animation| pattern.matches(animation.meta.name.as_deref().unwrap_or_default());
    for pattern in
        patterns.iter().filter(|pattern| !document.animations.iter().any(|animation| matches(pattern, animation)))
    {
        report.warnings.add("no-such-animation", format_args!("no animation is called {pattern}"));
    }
    let mut keep = PerObject::new(document, |_| true);
    let mut dropped = 0;
    for (id, animation) in document.animations.entries_mut() {
        if !patterns.iter().any(|pattern| matches(pattern, animation)) {
            // The animation remains, without channels, if an extension may link to it.
            animation.remove_channels(|_| true);
            keep[id] = false;
            dropped += 1;
        }
    }
    let linking = Vec::from_iter(document.unknown_linking_extensions());
    document.stable_indices = !linking.is_empty();
    if dropped > 0 {
        let action = match document.stable_indices {
            true => format!("emptied, since {} may link to them,", linking.join(" or ")),
            false => "dropped".to_owned(),
        };
        let text = format_args!("{action} {dropped} of {} animations, as --animations asks", document.animations.len());
        report.notes.add("animations-selected", text);
    }
    scene::delete_unlinked(document, keep);
}

/// Makes channels that animate the same property with equal keyframes share one sampler.
pub(super) fn share_samplers(animation: &mut Animation) {
    // Many channels may use one sampler, so each sampler is hashed only once.
    let mut by_content = HashMap::default();
    let first_equal: Vec<usize> = animation
        .samplers
        .iter()
        .enumerate()
        .map(|(index, sampler)| *by_content.entry(sampler).or_insert(index))
        .collect();
    let mut firsts = HashMap::default();
    for channel in &mut animation.channels {
        channel.sampler =
            *firsts.entry((first_equal[channel.sampler], channel.property.clone())).or_insert(channel.sampler);
    }
    animation.drop_unused_samplers();
}
