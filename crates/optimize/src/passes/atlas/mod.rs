//! Merges materials by copying the UV islands that they use into shared images.
//!
//! An [`Atlas`] is built from [`Member`]s, which refer to no document. One atlas can therefore serve a whole batch.

mod areas;
mod budget;
mod canvas;
mod compose;
mod install;
mod islands;
mod layout;
mod look;
mod margins;
mod members;
mod plan;

use std::hash::Hash;

use gltfpack_document::{Document, Result};
use xxhash_rust::xxh3::Xxh3;

pub(crate) use members::{Member, members};

use super::scene;
use crate::options::{Atlas, AtlasEntry};
use crate::support::group_by;
use crate::{Context, Options, Report};
use budget::Budget;
use layout::{Layout, Limits};

/// Gives primitives a common material where they can have one, so that later passes can join them.
pub(crate) fn merge_materials(
    document: &mut Document,
    max_side: u32,
    options: &Options,
    context: &Context,
    report: &mut Report,
) -> Result<()> {
    let mut candidates = members::candidates(document, options, report);
    if let Some(shared) = &options.bake.shared_atlas {
        install::install(document, shared, &mut candidates);
    }
    let own = build(members::of_candidates(document, &candidates), max_side, options, context, report)?;
    install::install(document, &own, &mut candidates);
    scene::merge_equal_materials(document);
    Ok(())
}

/// Builds the pages for all members that can share one with another.
pub(crate) fn build(
    members: Vec<Member>,
    max_side: u32,
    options: &Options,
    context: &Context,
    report: &mut Report,
) -> Result<Atlas> {
    let members =
        group_by(members.into_iter().map(|member| (member.look.digest, member))).into_iter().filter_map(Member::union);
    // Materials that look the same may each cover few tiles, and many together.
    let (members, tiled): (Vec<_>, Vec<_>) = members.partition(islands::fit_few_tiles);
    for member in &tiled {
        report.notes.add("atlas-apart", format_args!("{} stays apart, since its textures are tiled", member.name));
    }
    let groups = group_by(members.iter().map(|member| (member.look.key(), member)));
    for group in groups.iter().skip(1) {
        let difference = look::difference(&group[0].look, &groups[0][0].look);
        report.notes.add(
            "atlas-apart",
            format_args!("{} stays apart from {}, since {difference}", group[0].name, groups[0][0].name),
        );
    }

    let limits = Limits::new(max_side, options);
    let mut pages = Vec::new();
    for group in groups.into_iter().filter(|group| group.len() > 1) {
        let count = group.len();
        let own = layout::pages(group, limits);
        if own.first().is_none_or(|page| page.len() < count) {
            let text =
                format_args!("some materials need several atlases of {max_side} pixels; --atlas N raises that limit");
            report.notes.add("atlas-pages", text);
        }
        pages.extend(own);
    }

    let reserve = |layout: &Layout, report: &mut Report| {
        context.memory.reserve_checked(layout.memory(), "an atlas", "; --atlas N makes it smaller", report)
    };
    let layouts = Budget { members: &members, tiled: &tiled, limits }.fit(&pages, |layout| {
        let _reservation = reserve(layout, report)?;
        margins::cropped(layout)
    })?;
    let mut atlas = Atlas::default();
    for (page, layout) in layouts.into_iter().enumerate() {
        for Member { name, .. } in layout.shrunk() {
            let text =
                format_args!("a texture of {name} has a lower resolution, to keep the atlas as small as its sources");
            report.notes.add("atlas-resolution", text);
        }
        if let [Member { name, .. }] = layout.members[..] {
            let text = format_args!("the textures of {name} are cropped, to make room for the atlas");
            report.notes.add("atlas-cropped", text);
        }
        let _reservation = reserve(&layout, report)?;
        atlas.pages.push(compose::page(&layout, &options.textures)?);
        let entries = layout.islands.into_iter().map(|islands| AtlasEntry { page, islands });
        atlas.entries.extend(layout.members.iter().map(|member| member.look.digest).zip(entries));
    }
    atlas.digest = digest(&(&atlas.pages, &atlas.entries));
    Ok(atlas)
}

fn digest(value: &impl Hash) -> u128 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.digest128()
}
