//! How one texture slot of a material samples its image.

use glam::{DAffine2, DVec2};
use gltfpack_document::extensions::{TextureClass, TextureSlot};
use gltfpack_document::{AlphaMode, Document, Error, Id, Image, Material, Pin, Result, Sampler, Texture, TextureUse};
use gltfpack_texture::{self as texture, Alpha, Class, Header, Pixels, Usage, Wrap};

use super::{describe_image, image_error};

/// The image, UV set, texture transform and sampler state of one texture slot.
#[derive(Clone, Copy)]
pub(crate) struct TextureSampling {
    /// If the texture has alternative images, this is the one that a loader with every extension uses.
    pub(crate) image: Id<Image>,
    pub(crate) uv_set: u32,
    pub(crate) transform: DAffine2,
    pub(crate) usage: Usage,
}

impl TextureSampling {
    /// Reads the sampling of one of a material's textures. Returns `None` if the texture has no image.
    pub(crate) fn of(document: &Document, material: &Material, info: &TextureUse) -> Option<Self> {
        let texture = &document.textures[info.texture];
        let usage = texture_usage(document, material, info.slot, texture);
        Some(Self { image: texture.images().pop()?, uv_set: info.uv_set, transform: info.transform.matrix(), usage })
    }

    /// Applies the slot's texture transform to a vertex's UV.
    pub(crate) fn transform_uv(&self, uv: [f32; 2]) -> DVec2 {
        self.transform.transform_point2(uv.map(f64::from).into())
    }

    /// Decodes the image. The error names it.
    pub(crate) fn decode(&self, document: &Document) -> Result<Pixels> {
        let description = || describe_image(document, self.image, None);
        let Some(bytes) = document.images[self.image].bytes() else {
            return Err(Error::input(format_args!("{} could not be read", description())));
        };
        texture::decode(bytes).map_err(|error| image_error(&description(), error))
    }
}

/// A material and one of its texture slots.
pub(crate) type MaterialSlot = (Id<Material>, &'static TextureSlot);

/// Returns which channels a slot reads, what its alpha means, and how its sampler wraps and filters.
pub(crate) fn texture_usage(document: &Document, material: &Material, slot: &TextureSlot, texture: &Texture) -> Usage {
    let mut usage = Usage::new(match slot.class {
        TextureClass::Color => Class::Color,
        TextureClass::Normal => Class::Normal,
        TextureClass::Data => Class::Data,
    });
    let reads = |channel: usize| slot.channel_groups.iter().any(|group| group.channels.contains(&channel));
    usage.channels = [0, 1, 2].map(reads);
    usage.alpha = match (slot.is_opacity, material.alpha_mode()) {
        (true, AlphaMode::Blend) => Alpha::Blend,
        // An animation pointer may change the cutoff or the alpha factor.
        (true, AlphaMode::Mask) if material.meta.pinned(Pin::NAME_AND_EXTRAS) => Alpha::Data,
        (true, AlphaMode::Mask) if material.alpha_cutoff() > 0.0 => {
            let factor =
                material.slot_parent(slot).and_then(|parent| slot.channel_groups.last()?.factor_in(parent)?.pop());
            Alpha::Mask((material.alpha_cutoff() / factor.unwrap_or(1.0)) as f32)
        }
        (false, _) if reads(3) => Alpha::Data,
        _ => Alpha::Unused,
    };
    usage.wrap = ["wrapS", "wrapT"].map(|key| match sampler_field(document, texture, key) {
        Some(Sampler::CLAMP_TO_EDGE) => Wrap::Clamp,
        Some(Sampler::MIRRORED_REPEAT) => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    usage.is_pixelated = sampler_field(document, texture, "magFilter") == Some(Sampler::NEAREST);
    usage.has_mips = has_mips(document, texture);
    usage
}

/// Returns whether a texture's minification filter may read mip levels.
pub(crate) fn has_mips(document: &Document, texture: &Texture) -> bool {
    sampler_field(document, texture, "minFilter").is_none_or(Sampler::reads_mips)
}

/// Returns the minification filter with which viewers draw a texture whose image has this `header`.
pub(crate) fn min_filter(document: &Document, texture: &Texture, header: &Header) -> u32 {
    // Viewers generate no mip levels for a KTX2 that has none.
    if header.codec.is_ktx2() && header.levels == 1 && has_mips(document, texture) {
        let is_pixelated = sampler_field(document, texture, "magFilter") == Some(Sampler::NEAREST);
        return if is_pixelated { Sampler::NEAREST } else { Sampler::LINEAR };
    }
    sampler_field(document, texture, "minFilter").unwrap_or(Sampler::LINEAR_MIPMAP_LINEAR)
}

fn sampler_field(document: &Document, texture: &Texture, key: &str) -> Option<u32> {
    document.samplers[texture.sampler?].fields.get(key)?.as_f64().map(|code| code as u32)
}
