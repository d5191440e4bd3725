//! The rows for atlases and baking.

use super::Takes::{Optional, Required};
use super::{Builder, Rows, option, switch};
use crate::options::BakeOptions;

pub(super) const BAKING: Rows = &[
    option(
        "",
        "atlas",
        Optional("N"),
        "Merge materials into atlases of at most N pixels a side (default: 4096)",
        |to, value| {
            let side =
                if value.is_absent() { BakeOptions::DEFAULT_ATLAS_SIDE } else { value.clamped(BakeOptions::SIDES)? };
            replacing_materials(to).atlas = Some(side);
            Ok(())
        },
        |from| from.bake.atlas.into(),
    ),
    switch(
        "",
        "bake",
        "Bake the look of the source into new maps for the simplified model",
        |to| replacing_materials(to).maps = true,
        |from| from.bake.maps,
    ),
    switch(
        "",
        "bake-occlusion",
        "Bake ambient occlusion",
        |to| replacing_materials(to).occlusion = true,
        |from| from.bake.occlusion,
    ),
    option(
        "",
        "bake-size",
        Required("N"),
        "Bake maps of N pixels a side (default: by the detail of the source)",
        |to, value| value.clamped(BakeOptions::SIDES).map(|side| to.options.bake.size = Some(side)),
        |from| from.bake.size.into(),
    ),
];

/// Returns the options for a flag that replaces materials and UVs, which overrides `--keep-scene` and `--keep-data`.
fn replacing_materials(to: &mut Builder) -> &mut BakeOptions {
    to.options.keep.scene = false;
    &mut to.editing().bake
}
