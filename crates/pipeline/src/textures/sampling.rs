//! How one slot of a material reads its image, for the passes that look at texels in place of a GPU.

use glam::DAffine2;
use gltfpack_document::{Document, Error, Id, Image, Material, Result, TextureUse};
use gltfpack_texture::{self as texture, Pixels, Usage};

use super::uses;

#[derive(Clone, Copy)]
pub(crate) struct Sampling {
    /// Of a texture's several, the one that a loader with every extension takes.
    pub(crate) image: Id<Image>,
    pub(crate) uv_set: u32,
    pub(crate) transform: DAffine2,
    pub(crate) usage: Usage,
}

impl Sampling {
    /// None if the texture has no image.
    pub(crate) fn of(document: &Document, material: &Material, found: &TextureUse) -> Option<Self> {
        let texture = &document.textures[found.texture];
        let usage = uses::usage(document, material, found.slot, texture);
        Some(Self { image: texture.images().pop()?, uv_set: found.uv_set, transform: found.transform.matrix(), usage })
    }

    pub(crate) fn decode(&self, document: &Document) -> Result<Pixels> {
        let problem = |text: &dyn std::fmt::Display| {
            Error::input(format_args!("{} {text}", uses::subject(document, self.image, None)))
        };
        let bytes = document.images[self.image].bytes().ok_or_else(|| problem(&"could not be read"))?;
        texture::decode(bytes).map_err(|error| problem(&error))
    }
}
