//! The rows of the flag table for what only an engine of one's own reads.

use gltfpack_core::micromap::MAX_LEVEL;
use gltfpack_pipeline::{ExtraIndices, OpacityFormat, OpacityMapOptions};

use super::Settings;
use super::flag::Takes::{Optional, Value};
use super::flag::{Flag, option, switch};

type Choice = fn(&mut ExtraIndices) -> &mut bool;

pub(super) const LISTS: [(&str, Choice); 4] = [
    ("shadow", |all| &mut all.shadow),
    ("adjacency", |all| &mut all.adjacency),
    ("tessellation", |all| &mut all.tessellation),
    ("provoking", |all| &mut all.provoking),
];

pub(super) const ENGINES: &[Flag] = &[
    switch("", "strips", "write triangles as strips", |to| to.editing().mesh.strips = true),
    option(
        "",
        "extra-indices",
        Value("LISTS"),
        "add GPRS_extra_indices: any of shadow,adjacency,tessellation,provoking",
        |to, value| {
            let chosen = value.some_of(&LISTS)?;
            to.options.extra_indices = ExtraIndices::default();
            chosen.into_iter().for_each(|list| *list(&mut to.options.extra_indices) = true);
            Ok(())
        },
    ),
    option(
        "",
        "opacity-maps",
        Optional("STATES"),
        "add GPRS_opacity_maps for MASK materials, with 4 states (the default) or 2",
        |to, value| {
            let formats = [("4", OpacityFormat::FourState), ("2", OpacityFormat::TwoState)];
            let format = if value.is_absent() { Ok(OpacityFormat::default()) } else { value.one_of(&formats) };
            format.map(|format| maps(to).format = format)
        },
    ),
    option("", "opacity-level", Value("N"), "their highest subdivision level, 0 to 12 (default: 6)", |to, value| {
        value.clamped(0..=MAX_LEVEL.into()).map(|level| maps(to).max_level = level as u8)
    }),
    option("", "opacity-edge", Value("T"), "the texels along a microtriangle (default: 3)", |to, value| {
        value.at_least(0.0).map(|edge| maps(to).edge = edge)
    }),
    switch("", "drop-derived", "drop the source's meshlets, cluster LOD, extra indices and opacity maps", |to| {
        to.options.drop_derived = true
    }),
];

fn maps(to: &mut Settings) -> &mut OpacityMapOptions {
    to.options.opacity_maps.get_or_insert_default()
}
