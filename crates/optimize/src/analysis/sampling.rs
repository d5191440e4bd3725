//! How one slot of a material reads its image, for the passes that look at texels in place of a GPU.

use glam::DAffine2;
use gltfpack_document::extensions::{TextureClass, TextureSlot};
use gltfpack_document::{AlphaMode, Document, Error, Id, Image, Material, Pin, Result, Sampler, Texture, TextureUse};
use gltfpack_texture::{self as texture, Alpha, Class, Pixels, Usage, Wrap};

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
        let usage = usage(document, material, found.slot, texture);
        Some(Self { image: texture.images().pop()?, uv_set: found.uv_set, transform: found.transform.matrix(), usage })
    }

    pub(crate) fn decode(&self, document: &Document) -> Result<Pixels> {
        let problem =
            |text: &dyn std::fmt::Display| Error::input(format_args!("{} {text}", subject(document, self.image, None)));
        let bytes = document.images[self.image].bytes().ok_or_else(|| problem(&"could not be read"))?;
        texture::decode(bytes).map_err(|error| problem(&error))
    }
}

/// A slot of one material.
pub(crate) type Slot = (Id<Material>, &'static TextureSlot);

/// An image, as the subject of a sentence.
pub(crate) fn subject(document: &Document, image: Id<Image>, slot: Option<Slot>) -> String {
    let quoted = |name: Option<&str>| name.map(|name| format!(" ({name:?})")).unwrap_or_default();
    let role = slot.map(|(material, slot)| {
        format!(", the {} of {material}{},", slot.name(), quoted(document.materials[material].meta.name.as_deref()))
    });
    format!("{image}{}{}", quoted(label(&document.images[image])), role.unwrap_or_default())
}

/// What its user knows an image by.
pub(crate) fn label(image: &Image) -> Option<&str> {
    image.path.as_deref().or(image.meta.name.as_deref())
}

pub(crate) fn usage(document: &Document, material: &Material, slot: &TextureSlot, texture: &Texture) -> Usage {
    let mut usage = Usage::new(match slot.class {
        TextureClass::Color => Class::Color,
        TextureClass::Normal => Class::Normal,
        TextureClass::Data => Class::Data,
    });
    let reads = |channel: usize| slot.readings.iter().any(|reading| reading.channels.contains(&channel));
    usage.channels = [0, 1, 2].map(reads);
    usage.alpha = match (slot.is_opacity, material.alpha_mode()) {
        (true, AlphaMode::Blend) => Alpha::Blend,
        // A pointer may move the cutoff, or the factor.
        (true, AlphaMode::Mask) if material.meta.pinned(Pin::LABELS) => Alpha::Data,
        (true, AlphaMode::Mask) if material.alpha_cutoff() > 0.0 => {
            let factor = material.holder(slot).and_then(|holder| slot.readings.last()?.factor_in(holder)?.pop());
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

pub(crate) fn has_mips(document: &Document, texture: &Texture) -> bool {
    !matches!(sampler_field(document, texture, "minFilter"), Some(Sampler::NEAREST | Sampler::LINEAR))
}

fn sampler_field(document: &Document, texture: &Texture, key: &str) -> Option<u32> {
    document.samplers[texture.sampler?].fields.get(key)?.as_f64().map(|code| code as u32)
}
