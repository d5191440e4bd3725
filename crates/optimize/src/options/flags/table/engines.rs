//! The rows for data that custom engines read.

use gltfpack_core::micromap::MAX_LEVEL;

use super::Takes::{Optional, Required};
use super::{Builder, Rows, float, name_of, names, option, switch, toggle};
use crate::options::{ExtraIndices, OpacityFormat, OpacityMapOptions};

type Field = fn(&mut ExtraIndices) -> &mut bool;

const LISTS: [(&str, Field); 4] = [
    ("shadow", |all| &mut all.shadow),
    ("adjacency", |all| &mut all.adjacency),
    ("tessellation", |all| &mut all.tessellation),
    ("provoking", |all| &mut all.provoking),
];
const FORMATS: [(&str, OpacityFormat); 2] = [("4", OpacityFormat::FourState), ("2", OpacityFormat::TwoState)];

pub(super) const ENGINES: Rows = &[
    switch("", "strips", "Write triangle strips", |to| to.editing().mesh.strips = true, |from| from.mesh.strips),
    option(
        "",
        "extra-indices",
        Required("LISTS"),
        "Add GPRS_extra_indices: any of shadow,adjacency,tessellation,provoking",
        |to, value| {
            let chosen = value.some_of(&LISTS)?;
            to.options.extra_indices = ExtraIndices::default();
            chosen.into_iter().for_each(|field| *field(&mut to.options.extra_indices) = true);
            Ok(())
        },
        |from| {
            let mut lists = from.extra_indices;
            LISTS.iter().filter(|(_, field)| *field(&mut lists)).map(|(name, _)| *name).collect()
        },
    )
    .choices(|| names(&LISTS)),
    option(
        "",
        "opacity-maps",
        Optional("STATES"),
        "Add GPRS_opacity_maps for MASK materials, with 4 (the default) or 2 states",
        |to, value| {
            maps(to).format = value.one_of_or_default(&FORMATS)?;
            Ok(())
        },
        |from| name_of(&FORMATS, from.opacity_maps.map(|maps| maps.format)),
    )
    .choices(|| names(&FORMATS)),
    option(
        "",
        "opacity-level",
        Required("N"),
        "Subdivide opacity maps up to this level, 0 to 12 (default: 6)",
        |to, value| value.clamped(0..=MAX_LEVEL.into()).map(|level| maps(to).max_level = level as u8),
        |from| from.opacity_maps.map(|maps| maps.max_level).into(),
    ),
    option(
        "",
        "opacity-edge",
        Required("T"),
        "Aim for microtriangles that are T texels wide (default: 3)",
        |to, value| value.at_least(0.0).map(|edge| maps(to).edge = edge),
        |from| float(from.opacity_maps.map(|maps| maps.edge)),
    ),
    toggle("", "drop-derived", "Drop the source's meshlets, cluster LOD, extra indices and opacity maps", |all| {
        &mut all.drop_derived
    }),
];

/// Turns opacity maps on, and returns their options.
fn maps(to: &mut Builder) -> &mut OpacityMapOptions {
    to.options.opacity_maps.get_or_insert_default()
}
