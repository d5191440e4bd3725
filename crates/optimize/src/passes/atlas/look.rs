//! Splits a material into what an atlas can hold and what it cannot.

use std::sync::OnceLock;

use glam::Vec4;
use gltfpack_document::extensions::{EMISSIVE_STRENGTH, TextureClass, TextureSlot};
use gltfpack_document::{AlphaMode, Bytes, Document, Material, Sampler, TextureUse};
use gltfpack_texture::{Class, Header, Usage, Wrap, decode, is_smooth};
use serde_json::{Value, json};

use super::digest;
use crate::analysis::{TextureSampling, describe_image, emission_class, min_filter};

/// What a material looks like, apart from the document that it is in.
#[derive(Clone)]
pub(super) struct Look {
    /// This is the material without its inputs. It must be equal for materials that are merged.
    pub(super) remainder: Material,
    pub(super) is_pixelated: bool,
    /// This is the minification filter of its textures, if it has any. It is no part of the digest, so looks that differ
    /// only in this share their texels.
    pub(super) min_filter: Option<u32>,
    emission_class: u32,
    /// Equal remainders have the same slots, in the same order.
    pub(super) inputs: Vec<Input>,
    pub(super) digest: u128,
}

/// The texture and the factors of one slot.
#[derive(Clone)]
pub(super) struct Input {
    pub(super) slot: &'static TextureSlot,
    pub(super) image: Option<SourceImage>,
    /// This multiplies each channel. Without an image it is the value itself.
    pub(super) factor: Vec4,
    /// This is the `scale` of a normal texture, or the `strength` of an occlusion texture.
    pub(super) amount: f32,
}

#[derive(Clone)]
pub(super) struct SourceImage {
    pub(super) bytes: Bytes,
    pub(super) header: Header,
    pub(super) usage: Usage,
    pub(super) description: String,
    pub(super) digest: u128,
    /// A material that can be in no atlas has this image too.
    pub(super) is_needed_elsewhere: bool,
    is_smooth: OnceLock<bool>,
}

impl Look {
    /// Returns the look, or the reason why the material has to stay apart. `digests` has a hash of each image.
    pub(super) fn of(document: &Document, material: &Material, digests: &[u128]) -> Result<Self, &'static str> {
        let textures = material.textures();
        let differs = |info: &TextureUse| (info.uv_set, info.transform) != (textures[0].uv_set, textures[0].transform);
        if textures.iter().any(|info| differs(info) || !info.slot.reads_uvs) {
            return Err("its textures have different UVs");
        }
        let mut remainder = material.clone();
        (remainder.meta.name, remainder.meta.extras) = (None, None);
        remainder.fields.entry("pbrMetallicRoughness").or_insert_with(|| json!({}));
        remainder.meta.extensions.sort_keys();
        let strength = remainder
            .meta
            .extensions
            .shift_remove(EMISSIVE_STRENGTH)
            .and_then(|json| json["emissiveStrength"].as_f64());

        let mut inputs = Vec::new();
        let mut min_filters = Vec::new();
        let slots = Vec::from_iter(remainder.layers().flat_map(|(row, _)| row.textures));
        for slot in slots {
            let Some(parent) = remainder.slot_parent_mut(slot) else { continue };
            let json = parent.shift_remove(slot.name()).unwrap_or_default();
            let amount = json["scale"].as_f64().or(json["strength"].as_f64()).unwrap_or(1.0) as f32;
            let info = textures.iter().find(|info| info.slot == slot && amount != 0.0);
            let image = info
                .map(|info| SourceImage::of(document, material, info, digests).ok_or("an image cannot be decoded"))
                .transpose()?;
            min_filters.extend(
                info.zip(image.as_ref())
                    .map(|(info, image)| min_filter(document, &document.textures[info.texture], &image.header)),
            );
            let mut factor = Vec4::ONE;
            for group in slot.channel_groups {
                match (group.factor, group.neutral) {
                    (Some((key, _)), _) => {
                        let values = group.factor_in(parent).ok_or("a factor is invalid")?;
                        group.channels.clone().zip(values).for_each(|(channel, value)| factor[channel] = value as f32);
                        parent.shift_remove(key);
                    }
                    _ if image.is_some() && group.neutral.is_some() => {}
                    (None, Some(texel)) => {
                        factor = glam::Vec3::from(texel.map(|byte| f32::from(byte) / 255.0)).extend(1.0)
                    }
                    // No texel stands for a missing texture here, so its presence is a part of the remainder.
                    (None, None) => parent.extend(image.as_ref().map(|_| (slot.name().to_owned(), Value::Null))),
                }
            }
            if slot.path == "emissiveTexture" {
                factor = (factor * strength.unwrap_or(1.0) as f32).with_w(1.0);
            } else if slot.is_opacity && material.alpha_mode() == AlphaMode::Opaque {
                factor.w = 1.0;
            }
            inputs.push(Input { slot, image, factor, amount });
        }
        let is_pixelated = inputs.iter().flat_map(|input| &input.image).any(|image| image.usage.is_pixelated);
        let digest = digest(&(&remainder, is_pixelated, Vec::from_iter(inputs.iter().map(Input::key))));
        let min_filter = common_min_filter(min_filters);
        Ok(Self { remainder, is_pixelated, min_filter, emission_class: emission_class(material), inputs, digest })
    }

    /// Returns what has to be equal for looks that are merged.
    pub(super) fn key(&self) -> (&Material, bool, u32) {
        (&self.remainder, self.is_pixelated, self.emission_class)
    }

    pub(super) fn images(&self) -> impl Iterator<Item = &SourceImage> {
        self.inputs.iter().flat_map(|input| &input.image)
    }

    pub(super) fn images_mut(&mut self) -> impl Iterator<Item = &mut SourceImage> {
        self.inputs.iter_mut().flat_map(|input| &mut input.image)
    }

    /// Returns the width and the height of its largest images, or zeros if it has none.
    pub(super) fn texels(&self) -> [u32; 2] {
        [0, 1].map(|axis| self.images().map(|image| image.header.size[axis]).max().unwrap_or(0))
    }

    /// Returns for each axis by how much a UV can be shifted without a change, or zero if it cannot.
    pub(super) fn periods(&self) -> [f64; 2] {
        let period = |wrap: Wrap| match wrap {
            Wrap::Repeat => Some(1.0),
            Wrap::Mirror => Some(2.0),
            Wrap::Clamp => None,
        };
        [0, 1].map(|axis| {
            self.images()
                .try_fold(0.0, |most, image| Some(f64::max(most, period(image.usage.wrap[axis])?)))
                .unwrap_or(0.0)
        })
    }

    pub(super) fn has_normal_texture(&self) -> bool {
        self.inputs.iter().any(|input| input.slot.class == TextureClass::Normal && input.image.is_some())
    }
}

impl Input {
    /// Returns what the texels have to be multiplied by, in a material that has the factor `peak`.
    pub(super) fn factor_relative_to(&self, peak: Vec4) -> Vec4 {
        Vec4::select(peak.cmpgt(Vec4::ZERO), self.factor / peak, Vec4::ONE)
    }

    fn key(&self) -> impl std::hash::Hash {
        let image = self.image.as_ref().map(|image| (image.digest, image.usage.wrap.map(|wrap| wrap as u8)));
        (image, self.factor.to_array().map(f32::to_bits), self.amount.to_bits())
    }
}

impl SourceImage {
    fn of(document: &Document, material: &Material, info: &TextureUse, digests: &[u128]) -> Option<Self> {
        let TextureSampling { image, usage, .. } = TextureSampling::of(document, material, info)?;
        let bytes = document.images[image].bytes()?.clone();
        let header = Header::read_within_limits(&bytes).ok()?;
        Some(Self {
            bytes,
            header,
            usage,
            description: describe_image(document, image, None),
            digest: digests[image.index()],
            is_needed_elsewhere: false,
            is_smooth: OnceLock::new(),
        })
    }

    /// Returns whether the image looks nearly the same at half its size. The first call decodes it.
    pub(super) fn is_smooth(&self) -> bool {
        let is_srgb = self.usage.class == Class::Color;
        *self.is_smooth.get_or_init(|| decode(&self.bytes).is_ok_and(|pixels| is_smooth(&pixels, is_srgb)))
    }
}

/// Returns the minification filter that stands for several. It reads mip levels only if one of them does.
pub(super) fn common_min_filter(filters: impl IntoIterator<Item = u32>) -> Option<u32> {
    filters.into_iter().reduce(|a, b| match Sampler::reads_mips(a) || Sampler::reads_mips(b) {
        _ if a == b => a,
        true => Sampler::LINEAR_MIPMAP_LINEAR,
        false => Sampler::LINEAR,
    })
}

/// Says why two looks cannot be merged.
pub(super) fn difference(a: &Look, b: &Look) -> &'static str {
    let [first, second] = [&a.remainder, &b.remainder];
    let differences = [
        (first.alpha_mode() != second.alpha_mode(), "their alpha modes differ"),
        (first.is_double_sided() != second.is_double_sided(), "only one is double-sided"),
        (first.meta.extensions != second.meta.extensions, "their extensions differ"),
        (a.emission_class != b.emission_class, "one emits far more light"),
        (a.is_pixelated != b.is_pixelated, "their filters differ"),
    ];
    differences
        .into_iter()
        .find_map(|(applies, reason)| applies.then_some(reason))
        .unwrap_or("their alpha cutoffs differ")
}
