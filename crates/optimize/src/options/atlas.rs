//! A finished atlas, which any number of models can take their textures from.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use glam::IVec2;
use gltfpack_document::{Bytes, Material, Sampler};
use gltfpack_texture::Codec;

/// Merged materials with their images, and the places of their sources in those.
#[derive(Default)]
pub struct Atlas {
    pub(crate) pages: Vec<AtlasPage>,
    /// The key is a hash of what a source material looks like, so it finds that material in any model.
    pub(crate) entries: BTreeMap<u128, AtlasEntry>,
    /// This is a hash of the pages and the entries.
    pub(crate) digest: u128,
}

/// This prints only the digest, since the cache's keys include the debug form of the options.
impl fmt::Debug for Atlas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Atlas({:032x})", self.digest)
    }
}

/// One merged material.
#[derive(Hash)]
pub(crate) struct AtlasPage {
    /// The indices of its textures refer to `images`.
    pub(crate) material: Material,
    pub(crate) images: Vec<NewImage>,
    pub(crate) size: [u32; 2],
    pub(crate) filters: Filters,
    /// Primitives can be joined only if they have the same attributes, so all get those that one needs.
    pub(crate) has_normals: bool,
    pub(crate) has_tangents: bool,
    /// This is the number of components of vertex colours, or zero.
    pub(crate) color_width: usize,
}

/// The place of one source material.
#[derive(Hash)]
pub(crate) struct AtlasEntry {
    pub(crate) page: usize,
    pub(crate) islands: Islands,
}

/// The parts of a material's UV space that are in use, on a grid of square cells.
#[derive(Clone, Hash)]
pub(crate) struct Islands {
    /// The UV square has this many texels. Both are zero for a material without textures.
    pub(crate) texels: [u32; 2],
    /// This is the side of a cell, in texels.
    pub(crate) cell: u32,
    /// On each axis, this says whether the islands end at the border of the image, with no gutter beyond it.
    pub(crate) is_clipped: [bool; 2],
    /// Each run is a row, a range of its cells and the index of their island. They are sorted.
    pub(crate) runs: Vec<(i32, Range<i32>, usize)>,
    /// Each island moves by this many cells to its place in the atlas.
    pub(crate) offsets: Vec<IVec2>,
}

/// An image that a pass has made.
#[derive(Hash)]
pub(crate) struct NewImage {
    pub(crate) png: Bytes,
    /// The image gets this codec, unless an option chooses another.
    pub(crate) codec: Codec,
}

/// The `magFilter` and the `minFilter` of a sampler.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Filters {
    pub(crate) magnification: u32,
    pub(crate) minification: u32,
}

impl Filters {
    pub(crate) const TRILINEAR: Self =
        Self { magnification: Sampler::LINEAR, minification: Sampler::LINEAR_MIPMAP_LINEAR };
}
