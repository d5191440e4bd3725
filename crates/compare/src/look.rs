//! The part of a material that the pictures show.

use glam::{DAffine2, Vec2, Vec3, Vec4};
use gltfpack_document::extensions::{Shading, TextureClass};
use gltfpack_document::{AlphaMode, Document, Material, Sampler, TextureUse, UvTransform};
use gltfpack_texture::Wrap;
use serde_json::Value;

use crate::images::{Images, Mips, Sampling};
use crate::shape::Shape;

/// The share of what is behind it that clear glass lets through. The rest shows the glass.
const CLEAREST: f32 = 0.7;

pub(crate) struct Look<'a> {
    pub(crate) color: Vec4,
    pub(crate) emission: Vec3,
    pub(crate) roughness: f32,
    pub(crate) metalness: f32,
    pub(crate) normal_scale: f32,
    pub(crate) color_map: Option<Map<'a>>,
    pub(crate) emission_map: Option<Map<'a>>,
    pub(crate) roughness_map: Option<Map<'a>>,
    pub(crate) normal_map: Option<Map<'a>>,
    pub(crate) occlusion_map: Option<Map<'a>>,
    pub(crate) alpha_mode: AlphaMode,
    pub(crate) alpha_cutoff: f32,
    /// What transmission leaves of alpha.
    pub(crate) solidity: f32,
    pub(crate) is_double_sided: bool,
    pub(crate) is_lit: bool,
}

/// A texture, as one slot samples it.
pub(crate) struct Map<'a> {
    pub(crate) mips: &'a Mips,
    sampling: Sampling,
    uv_set: u32,
    transform: DAffine2,
}

impl<'a> Look<'a> {
    pub(crate) fn new(material: &Material, document: &Document, images: &'a Images) -> Self {
        let uses = material.textures();
        let map = |name: &str| Map::new(uses.iter().find(|found| found.slot.name() == name)?, document, images);
        let field = |key: &str| material.fields.get(key).unwrap_or(&Value::Null);
        let extension = |name: &str| material.meta.extensions.get(name).unwrap_or(&Value::Null);
        let number = |json: &Value, default: f32| json.as_f64().map_or(default, |value| value as f32);
        let vector = |json: &Value, default: f32| Vec4::from([0, 1, 2, 3].map(|at| number(&json[at], default)));

        let metallic = field("pbrMetallicRoughness");
        let glossy = extension("KHR_materials_pbrSpecularGlossiness");
        let (color, color_map, roughness, metalness) = match glossy {
            Value::Null => {
                let [roughness, metalness] =
                    ["roughnessFactor", "metallicFactor"].map(|key| number(&metallic[key], 1.0));
                (&metallic["baseColorFactor"], "baseColorTexture", roughness, metalness)
            }
            _ => (&glossy["diffuseFactor"], "diffuseTexture", 0.5, 0.0),
        };
        let strength = number(&extension("KHR_materials_emissive_strength")["emissiveStrength"], 1.0);
        Self {
            color: vector(color, 1.0),
            emission: vector(field("emissiveFactor"), 0.0).truncate() * strength,
            roughness,
            metalness,
            normal_scale: number(&field("normalTexture")["scale"], 1.0),
            color_map: map(color_map),
            emission_map: map("emissiveTexture"),
            roughness_map: map("metallicRoughnessTexture"),
            normal_map: map("normalTexture"),
            occlusion_map: map("occlusionTexture"),
            alpha_mode: material.alpha_mode(),
            alpha_cutoff: material.alpha_cutoff() as f32,
            solidity: 1.0 - CLEAREST * number(&extension("KHR_materials_transmission")["transmissionFactor"], 0.0),
            is_double_sided: *field("doubleSided") == true,
            is_lit: material.layers().all(|(row, _)| row.shading != Shading::Unlit),
        }
    }

    /// One for each slot, in a fixed order.
    pub(crate) fn maps(&self) -> [Option<&Map<'a>>; 5] {
        [&self.color_map, &self.emission_map, &self.roughness_map, &self.normal_map, &self.occlusion_map]
            .map(Option::as_ref)
    }

    pub(crate) fn is_see_through(&self) -> bool {
        self.alpha_mode == AlphaMode::Blend || self.solidity < 1.0
    }
}

impl<'a> Map<'a> {
    /// A viewer prefers the image of an extension to the plain one.
    fn new(found: &TextureUse, document: &Document, images: &'a Images) -> Option<Self> {
        let texture = &document.textures[found.texture];
        let mips = texture.images().into_iter().rev().find_map(|image| images.get(document.images[image].bytes()?))?;
        let setting = |key: &str| Some(document.samplers[texture.sampler?].fields.get(key)?.as_f64()? as u32);
        let wrap = |key: &str| match setting(key) {
            Some(Sampler::MIRRORED_REPEAT) => Wrap::Mirror,
            Some(Sampler::CLAMP_TO_EDGE) => Wrap::Clamp,
            _ => Wrap::Repeat,
        };
        let sampling = Sampling {
            wrap: [wrap("wrapS"), wrap("wrapT")],
            is_srgb: found.slot.class == TextureClass::Color,
            is_pixelated: setting("magFilter") == Some(Sampler::NEAREST),
        };
        let UvTransform { offset, rotation, scale } = found.transform;
        let transform = DAffine2::from_scale_angle_translation(scale, -rotation, offset);
        Some(Self { mips, sampling, uv_set: found.uv_set, transform })
    }

    pub(crate) fn uvs(&self, shape: &Shape, corners: [u32; 3]) -> [Vec2; 3] {
        shape.uvs(self.uv_set, corners).map(|uv| self.transform.transform_point2(uv.as_dvec2()).as_vec2())
    }

    /// Whether it is magnified without a filter.
    pub(crate) fn is_pixelated(&self) -> bool {
        self.sampling.is_pixelated
    }

    /// What a close view shows at `uv`.
    pub(crate) fn magnified(&self, uv: Vec2) -> Vec4 {
        self.mips.sample(uv, 0.0, self.sampling)
    }

    /// At barycentric `weights` in a triangle. `area` is twice the samples that it covers.
    pub(crate) fn sample(&self, [a, b, c]: [Vec2; 3], weights: Vec3, area: f32) -> Vec4 {
        let footprint = (b - a).perp_dot(c - a).abs() / area;
        self.mips.sample(a + (b - a) * weights.y + (c - a) * weights.z, footprint, self.sampling)
    }
}
