//! Merges materials by copying the UV islands that they use into shared images.
//!
//! An [`Atlas`] is built from [`Member`]s, which refer to no document. One atlas can therefore serve a whole batch.

mod compose;
mod install;
mod islands;
mod layout;
mod look;
mod members;

use std::hash::Hash;

use gltfpack_document::extensions::TEXTURE_TRANSFORM;
use gltfpack_document::{Document, Result};
use xxhash_rust::xxh3::Xxh3;

pub(crate) use members::{Member, members};

use super::scene;
use crate::options::{Atlas, AtlasEntry, Limitation};
use crate::support::group_by;
use crate::{Context, Options, Report};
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

    let may_crop = options.viewers.load(TEXTURE_TRANSFORM) && !options.viewers.have(Limitation::TextureTransforms);
    let (groups, alone): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| group.len() > 1);
    let texel_budgets = layout::texel_budgets(&groups, alone.into_iter().flatten().chain(&tiled));
    let limits = Limits { max_side, may_crop, texel_budgets };
    let mut atlas = Atlas::default();
    for group in groups {
        let layouts = Layout::of_pages(group, &limits);
        if layouts.len() != 1 || layouts[0].is_partial {
            let text =
                format_args!("some materials need several atlases of {max_side} pixels; --atlas N raises that limit");
            report.notes.add("atlas-pages", text);
        }
        for layout in layouts {
            let _reservation =
                context.memory.reserve_checked(layout.memory(), "an atlas", "; --atlas N makes it smaller", report)?;
            atlas.pages.push(compose::page(&layout, &options.textures)?);
            let page = atlas.pages.len() - 1;
            atlas.entries.extend(
                layout
                    .members
                    .iter()
                    .zip(layout.islands)
                    .map(|(it, islands)| (it.look.digest, AtlasEntry { page, islands })),
            );
        }
    }
    atlas.digest = digest(&(&atlas.pages, &atlas.entries));
    Ok(atlas)
}

fn digest(value: &impl Hash) -> u128 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.digest128()
}
