//! Reads the properties of a material that the pictures show.

use glam::{DAffine2, Vec2, Vec3, Vec4};
use gltfpack_document::extensions::{Shading, TextureClass};
use gltfpack_document::{AlphaMode, Document, Material, TextureUse, UvTransform};
use serde_json::Value;

use crate::images::{Images, MipChain, Sampling};
use crate::primitive::DecodedPrimitive;

/// Clear glass lets this ratio of the background through, so that the glass itself stays visible.
const MAX_TRANSMISSION: f32 = 0.7;

pub(crate) struct SampledMaterial<'a> {
    pub(crate) color: Vec4,
    pub(crate) emissive: Vec3,
    pub(crate) roughness: f32,
    pub(crate) metallic: f32,
    pub(crate) normal_scale: f32,
    pub(crate) base_color_map: Option<TextureMap<'a>>,
    pub(crate) emissive_map: Option<TextureMap<'a>>,
    pub(crate) metallic_roughness_map: Option<TextureMap<'a>>,
    pub(crate) normal_map: Option<TextureMap<'a>>,
    pub(crate) occlusion_map: Option<TextureMap<'a>>,
    pub(crate) alpha_mode: AlphaMode,
    pub(crate) alpha_cutoff: f32,
    /// The factor by which `KHR_materials_transmission` scales alpha.
    pub(crate) opacity: f32,
    pub(crate) is_double_sided: bool,
    pub(crate) is_lit: bool,
}

/// A texture with the sampler, the UV set and the UV transform of one material slot.
pub(crate) struct TextureMap<'a> {
    pub(crate) mips: &'a MipChain,
    sampling: Sampling,
    uv_set: u32,
    transform: DAffine2,
}

impl<'a> SampledMaterial<'a> {
    pub(crate) fn new(material: &Material, document: &Document, images: &'a Images) -> Self {
        let uses = material.textures();
        let map = |name: &str| {
            TextureMap::new(uses.iter().find(|texture_use| texture_use.slot.name() == name)?, document, images)
        };
        let field = |key: &str| material.fields.get(key).unwrap_or(&Value::Null);
        let extension = |name: &str| material.meta.extensions.get(name).unwrap_or(&Value::Null);
        let number = |json: &Value, default: f32| json.as_f64().map_or(default, |value| value as f32);
        let vector = |json: &Value, default: f32| Vec4::from([0, 1, 2, 3].map(|at| number(&json[at], default)));

        let pbr = field("pbrMetallicRoughness");
        let glossy = extension("KHR_materials_pbrSpecularGlossiness");
        let (color, base_color_map, roughness, metallic) = match glossy {
            Value::Null => {
                let [roughness, metallic] = ["roughnessFactor", "metallicFactor"].map(|key| number(&pbr[key], 1.0));
                (&pbr["baseColorFactor"], "baseColorTexture", roughness, metallic)
            }
            _ => (&glossy["diffuseFactor"], "diffuseTexture", 0.5, 0.0),
        };
        let strength = number(&extension("KHR_materials_emissive_strength")["emissiveStrength"], 1.0);
        Self {
            color: vector(color, 1.0),
            emissive: vector(field("emissiveFactor"), 0.0).truncate() * strength,
            roughness,
            metallic,
            normal_scale: number(&field("normalTexture")["scale"], 1.0),
            base_color_map: map(base_color_map),
            emissive_map: map("emissiveTexture"),
            metallic_roughness_map: map("metallicRoughnessTexture"),
            normal_map: map("normalTexture"),
            occlusion_map: map("occlusionTexture"),
            alpha_mode: material.alpha_mode(),
            alpha_cutoff: material.alpha_cutoff() as f32,
            opacity: 1.0
                - MAX_TRANSMISSION * number(&extension("KHR_materials_transmission")["transmissionFactor"], 0.0),
            is_double_sided: *field("doubleSided") == true,
            is_lit: material.layers().all(|(row, _)| row.shading != Shading::Unlit),
        }
    }

    /// Returns the texture of each slot, in a fixed order.
    pub(crate) fn maps(&self) -> [Option<&TextureMap<'a>>; 5] {
        [&self.base_color_map, &self.emissive_map, &self.metallic_roughness_map, &self.normal_map, &self.occlusion_map]
            .map(Option::as_ref)
    }

    pub(crate) fn is_transparent(&self) -> bool {
        self.alpha_mode == AlphaMode::Blend || self.opacity < 1.0
    }
}

impl<'a> TextureMap<'a> {
    /// Like a viewer, this prefers an extension's image to the texture's fallback `source`.
    fn new(texture_use: &TextureUse, document: &Document, images: &'a Images) -> Option<Self> {
        let texture = &document.textures[texture_use.texture];
        let mips = texture.images().into_iter().rev().find_map(|image| images.get(document.images[image].bytes()?))?;
        let sampling = Sampling::of(document, texture, texture_use.slot.class == TextureClass::Color);
        let UvTransform { offset, rotation, scale } = texture_use.transform;
        let transform = DAffine2::from_scale_angle_translation(scale, -rotation, offset);
        Some(Self { mips, sampling, uv_set: texture_use.uv_set, transform })
    }

    pub(crate) fn uvs(&self, primitive: &DecodedPrimitive, corners: [u32; 3]) -> [Vec2; 3] {
        primitive.uvs(self.uv_set, corners).map(|uv| self.transform.transform_point2(uv.as_dvec2()).as_vec2())
    }

    /// Returns whether the texture is magnified with nearest filtering.
    pub(crate) fn is_nearest_filtered(&self) -> bool {
        self.sampling.is_nearest_filtered
    }

    /// Samples the finest mip level at `uv`, as a close view does.
    pub(crate) fn magnified(&self, uv: Vec2) -> Vec4 {
        self.mips.sample(uv, 0.0, self.sampling)
    }

    /// Samples at barycentric `weights` in a triangle. `area` is twice the number of screen samples that it covers.
    pub(crate) fn sample(&self, [a, b, c]: [Vec2; 3], weights: Vec3, area: f32) -> Vec4 {
        let footprint = (b - a).perp_dot(c - a).abs() / area;
        self.mips.sample(a + (b - a) * weights.y + (c - a) * weights.z, footprint, self.sampling)
    }
}
