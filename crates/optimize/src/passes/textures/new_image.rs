//! Adding the images that a pass has made, so that they are encoded like those of the source.

use glam::Vec4;
use gltfpack_document::extensions::TextureClass;
use gltfpack_document::{Document, Id, Image, ImageData, Result, Sampler, Texture};
use gltfpack_texture::{Codec, Pixels, encode_plain_png, srgb_from_linear, store_png};

use super::plan::unplanned_tag;
use crate::analysis::image_error;
use crate::options::Filters;
use crate::{NewImage, TextureOptions};

/// Converts linear values from 0 to 1 to the bytes of a texel.
pub(crate) fn to_texel(value: Vec4, class: TextureClass) -> [u8; 4] {
    let [red, green, blue, alpha] = (value * 255.0 + 0.5).to_array().map(|scaled| scaled as u8);
    match class {
        TextureClass::Color => [srgb_from_linear(value.x), srgb_from_linear(value.y), srgb_from_linear(value.z), alpha],
        _ => [red, green, blue, alpha],
    }
}

impl NewImage {
    /// Stores pixels until they are encoded. They get `codec` unless an option chooses another.
    pub(crate) fn new(pixels: &Pixels, class: TextureClass, codec: Codec, options: &TextureOptions) -> Result<Self> {
        let loses_alpha = codec == Codec::Jpeg && pixels.bounds()[0][3] < u8::MAX;
        let codec = if loses_alpha || options.unpacks(codec) { Codec::Png } else { codec };
        let is_final = codec == Codec::Png && options.of_class(class).codec.is_none() && options.search.is_none();
        let png = if is_final { encode_plain_png(pixels) } else { store_png(pixels) };
        Ok(Self { png: png.map_err(|error| image_error("a new image", error))?[..].into(), codec })
    }

    /// Adds a texture that shows the image. It is clamped, since the opposite edges of an atlas are unrelated.
    pub(crate) fn add_to(&self, document: &mut Document, filters: Filters) -> Id<Texture> {
        let fields = [
            ("magFilter", filters.magnification),
            ("minFilter", filters.minification),
            ("wrapS", Sampler::CLAMP_TO_EDGE),
            ("wrapT", Sampler::CLAMP_TO_EDGE),
        ];
        let fields = fields.into_iter().map(|(key, code)| (key.to_owned(), code.into())).collect();
        let sampler = Some(document.samplers.add(Sampler { fields, ..Sampler::default() }));
        let image = Image::new(ImageData::Bytes(self.png.clone()));
        let source = Some(document.images.add(image));
        document.textures.add(Texture { source, sampler, tag: Some(unplanned_tag(self.codec)), ..Texture::default() })
    }
}
