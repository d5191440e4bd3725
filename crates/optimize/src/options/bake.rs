//! The options for atlases and for baking.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Atlas;

/// The options that make new textures. The default makes none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BakeOptions {
    /// This flag gives the simplified meshes new UVs, and maps that hold the look of the source.
    pub maps: bool,
    /// This flag adds ambient occlusion to the materials.
    pub occlusion: bool,
    /// The largest baked maps have this side, in texels. By default it follows the detail of the source.
    pub size: Option<u32>,
    /// If this is set, materials are merged into atlases whose sides have at most this many texels.
    pub atlas: Option<u32>,
    /// Materials that this atlas holds take their textures from it, so that several models share them.
    pub shared_atlas: Option<Arc<Atlas>>,
}

impl BakeOptions {
    /// A baked map or an atlas may have a side in this range, in texels.
    pub const SIDES: RangeInclusive<u32> = 64..=8192;
    /// This is the default limit on the side of an atlas, which every GPU in use supports.
    pub const DEFAULT_ATLAS_SIDE: u32 = 4096;
}
