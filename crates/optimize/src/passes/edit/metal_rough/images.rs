//! Decodes the textures of specular-glossiness materials, and derives new ones from them.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use gltfpack_document::{Document, Error, Id, Image, ImageData, ImageFormat, Material, Result, Texture, TextureUse};
use gltfpack_texture::{self as texture, Alpha, Class, Pixels, Usage};
use rayon::prelude::*;

use crate::analysis::{describe_image, image_error};

/// An image with its texels.
#[derive(Clone)]
pub(super) struct Decoded {
    id: Id<Image>,
    pixels: Arc<Pixels>,
}

impl std::ops::Deref for Decoded {
    type Target = Pixels;

    fn deref(&self) -> &Pixels {
        &self.pixels
    }
}

/// What a derived image is for, the bits of the factors that went into it, and its sources.
type Recipe = (&'static str, Vec<u32>, [Id<Image>; 2]);

/// The work that materials with the same images share.
#[derive(Default)]
pub(super) struct Images {
    /// Only the images of one material are held, since neighbours in the list are the likeliest to share them.
    recent: Vec<Decoded>,
    derived: HashMap<Recipe, Id<Image>>,
}

impl Images {
    pub(super) fn decode(
        &mut self,
        document: &Document,
        material: Id<Material>,
        sampled: &TextureUse,
    ) -> Result<Decoded> {
        let is_decodable = |&id: &Id<Image>| {
            use ImageFormat::{Jpeg, Ktx2, Png, Webp};
            matches!(document.images[id].format(), Some(Png | Jpeg | Webp | Ktx2))
        };
        let image = document.textures[sampled.texture].images().into_iter().find(is_decodable);
        let (id, bytes) = image.and_then(|id| Some((id, document.images[id].bytes()?))).ok_or_else(|| {
            let slot = sampled.slot.name();
            Error::at(
                material,
                format_args!("cannot become metallic-roughness, since its {slot} has no image to decode"),
            )
        })?;
        if let Some(known) = self.recent.iter().find(|decoded| decoded.id == id) {
            return Ok(known.clone());
        }
        let description = describe_image(document, id, Some((material, sampled.slot)));
        let pixels = Arc::new(texture::decode(bytes).map_err(|error| image_error(&description, error))?);
        self.recent.truncate(1);
        self.recent.insert(0, Decoded { id, pixels });
        Ok(self.recent[0].clone())
    }

    /// Adds a texture with the sampler of `like`, each of whose texels `convert` computes from those of two images.
    pub(super) fn derive(
        &mut self,
        document: &mut Document,
        purpose: &'static str,
        factors: &[f32],
        sources: [&Decoded; 2],
        like: &TextureUse,
        convert: impl Fn([[u8; 4]; 2]) -> [u8; 4] + Sync,
    ) -> Result<Id<Texture>> {
        let recipe =
            (purpose, factors.iter().map(|factor| factor.to_bits()).collect(), sources.map(|source| source.id));
        let image = match self.derived.get(&recipe) {
            Some(&image) => image,
            None => {
                let size = [0, 1].map(|axis| sources[0].size()[axis].max(sources[1].size()[axis]));
                let [first, second] = sources.map(|source| at_size(source, size));
                let texels = first.texels().par_iter().zip(second.texels()).map(|(&a, &b)| convert([a, b])).collect();
                let png = texture::encode_png(&Pixels::new(size, texels));
                let png = png.map_err(|error| image_error(&format!("the {purpose} image"), error))?;
                let mut image = Image::new(ImageData::Bytes(png[..].into()));
                image.path = document.images[sources[0].id]
                    .path
                    .as_ref()
                    .map(|path| format!("{}-{purpose}.png", Path::new(path).with_extension("").display()));
                *self.derived.entry(recipe).or_insert(document.images.add(image))
            }
        };
        let sampler = document.textures[like.texture].sampler;
        Ok(document.textures.add(Texture { source: Some(image), sampler, ..Texture::default() }))
    }
}

fn at_size(source: &Decoded, size: [u32; 2]) -> Arc<Pixels> {
    if source.size() == size {
        return source.pixels.clone();
    }
    let mut usage = Usage::new(Class::Color);
    usage.alpha = Alpha::Data;
    Arc::new(texture::resize(Pixels::clone(source), size, false, &usage))
}

/// Converts a linear value from 0 to 1 to a byte.
pub(super) fn unorm(value: f32) -> u8 {
    gltfpack_core::quantize::unorm(value, 8) as u8
}
