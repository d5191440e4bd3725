//! Reads a material into the factors and textures that the BRDF takes.

use glam::{Affine2, Vec2, Vec4};
use gltfpack_document::extensions::{CORE_MATERIAL, Shading, TextureClass};
use gltfpack_document::{AlphaMode, Document, Id, Material, Texture, TextureUse};
use serde_json::Value;

use crate::images::Sampling;

/// A texture slot that the BRDF models. Its factors lie in the channels that the slot's texture has for them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Input {
    BaseColor,
    MetallicRoughness,
    Normal,
    Occlusion,
    Emissive,
    SpecularGlossiness,
    Specular,
    SpecularColor,
    Transmission,
    SheenColor,
    SheenRoughness,
    Clearcoat,
    ClearcoatRoughness,
    ClearcoatNormal,
}

const INPUT_COUNT: usize = Input::ClearcoatNormal as usize + 1;

/// The name of each slot, its input, and its factor in a material that lacks its extension.
const SLOTS: [(&str, Input, f32); 15] = [
    ("baseColorTexture", Input::BaseColor, 1.0),
    ("diffuseTexture", Input::BaseColor, 1.0),
    ("metallicRoughnessTexture", Input::MetallicRoughness, 1.0),
    ("normalTexture", Input::Normal, 1.0),
    ("occlusionTexture", Input::Occlusion, 1.0),
    ("emissiveTexture", Input::Emissive, 0.0),
    ("specularGlossinessTexture", Input::SpecularGlossiness, 1.0),
    ("specularTexture", Input::Specular, 1.0),
    ("specularColorTexture", Input::SpecularColor, 1.0),
    ("transmissionTexture", Input::Transmission, 0.0),
    ("sheenColorTexture", Input::SheenColor, 0.0),
    ("sheenRoughnessTexture", Input::SheenRoughness, 0.0),
    ("clearcoatTexture", Input::Clearcoat, 0.0),
    ("clearcoatRoughnessTexture", Input::ClearcoatRoughness, 0.0),
    ("clearcoatNormalTexture", Input::ClearcoatNormal, 1.0),
];

/// The linear value that each input's texture has at one point, which is 1 without a texture.
pub(super) type Texels = [Vec4; INPUT_COUNT];
pub(super) const NO_TEXELS: Texels = [Vec4::ONE; INPUT_COUNT];

pub(super) struct ViewerMaterial {
    factors: [Vec4; INPUT_COUNT],
    pub(super) maps: Vec<Map>,
    /// The scales of the base layer's and the clear coat's normal textures, if they exist.
    normal_scales: [Option<f32>; 2],
    pub(super) occlusion_strength: f32,
    pub(super) dielectric_f0: f32,
    pub(super) alpha_mode: AlphaMode,
    pub(super) alpha_cutoff: f32,
    pub(super) is_double_sided: bool,
    pub(super) is_glossy: bool,
    pub(super) is_lit: bool,
    /// An animation changes the material's factors or texture transforms, so its rest state says little.
    pub(super) is_animated: bool,
}

/// One texture of a material.
pub(super) struct Map {
    pub(super) texture: Id<Texture>,
    /// There is no input for a slot that the BRDF does not model.
    pub(super) input: Option<Input>,
    /// The slot reads the channels that are 1 here.
    pub(super) channels: Vec4,
    pub(super) uv_set: u32,
    pub(super) transform: Affine2,
    pub(super) sampling: Sampling,
    /// The width and the height of the image, divided by the longer of the two.
    pub(super) aspect: Vec2,
    /// The longer side of the image, in texels.
    pub(super) side: f32,
}

/// Returns the materials of a document, followed by the default material.
pub(super) fn read_all(document: &Document) -> Vec<ViewerMaterial> {
    let default = Material::default();
    let all = document.materials.iter().chain([&default]);
    let mut materials = Vec::from_iter(all.map(|material| ViewerMaterial::new(material, document)));
    let pointers = document.animations.iter().flat_map(|clip| &clip.channels).filter_map(|channel| channel.pointer());
    pointers.filter_map(|(target, _)| target.of::<Material>()).for_each(|id| materials[id.index()].is_animated = true);
    materials
}

impl ViewerMaterial {
    fn new(material: &Material, document: &Document) -> Self {
        let is_lit = material.layers().all(|(row, _)| row.shading != Shading::Unlit);
        let mut factors = NO_TEXELS;
        SLOTS.iter().for_each(|&(_, input, factor)| factors[input as usize] = Vec4::splat(factor));
        let mut slots = Vec::new();
        // Vendor extensions reuse the names of slots for other things.
        for (row, _) in
            material.layers().filter(|(row, _)| row.name == CORE_MATERIAL.name || row.name.starts_with("KHR_"))
        {
            for slot in row.textures {
                let Some(&(_, input, _)) = SLOTS.iter().find(|(name, ..)| *name == slot.name()) else { continue };
                // A later slot for the same input replaces the earlier one, as the diffuse texture does.
                slots.retain(|&(_, other)| other != input);
                slots.extend((is_lit || input == Input::BaseColor).then_some((slot, input)));
                for group in slot.channel_groups {
                    let values = material.slot_parent(slot).and_then(|parent| group.factor_in(parent));
                    let channels = group.channels.clone().zip(values.unwrap_or_default());
                    channels.for_each(|(channel, value)| factors[input as usize][channel] = value as f32);
                }
            }
        }
        let number = |json: &Value, default: f32| json.as_f64().map_or(default, |value| value as f32);
        let field = |key: &str| material.fields.get(key).unwrap_or(&Value::Null);
        let extension = |name: &str| material.meta.extensions.get(name).unwrap_or(&Value::Null);
        factors[Input::Emissive as usize] *=
            number(&extension("KHR_materials_emissive_strength")["emissiveStrength"], 1.0);
        let normal_infos = [field("normalTexture"), &extension("KHR_materials_clearcoat")["clearcoatNormalTexture"]];
        let ior = number(&extension("KHR_materials_ior")["ior"], 1.5);
        let map = |texture_use: &TextureUse| {
            let input = slots.iter().find(|(slot, _)| *slot == texture_use.slot).map(|&(_, input)| input);
            Map::new(texture_use, input, material.alpha_mode(), document)
        };
        let maps = Vec::from_iter(material.textures().iter().filter_map(map));
        let has_map = |input: Input| maps.iter().any(|map| map.input == Some(input));
        Self {
            factors,
            normal_scales: [(Input::Normal, normal_infos[0]), (Input::ClearcoatNormal, normal_infos[1])]
                .map(|(input, info)| has_map(input).then(|| number(&info["scale"], 1.0))),
            maps,
            occlusion_strength: number(&field("occlusionTexture")["strength"], 1.0),
            dielectric_f0: (ior - 1.0) * (ior - 1.0) / ((ior + 1.0) * (ior + 1.0)),
            alpha_mode: material.alpha_mode(),
            alpha_cutoff: material.alpha_cutoff() as f32,
            is_double_sided: material.is_double_sided(),
            is_glossy: material.is_specular_glossiness(),
            is_lit,
            is_animated: false,
        }
    }

    pub(super) fn factor(&self, input: Input) -> Vec4 {
        self.factors[input as usize]
    }

    /// Returns the scale of one of the two normal textures, if the material has that texture.
    pub(super) fn normal_scale(&self, input: Input) -> Option<f32> {
        self.normal_scales[usize::from(input == Input::ClearcoatNormal)]
    }

    /// Returns the texture whose UVs define the tangent space of a primitive without tangents.
    pub(super) fn tangent_map(&self) -> Option<&Map> {
        self.maps.iter().find(|map| matches!(map.input, Some(Input::Normal | Input::ClearcoatNormal)))
    }

    pub(super) fn is_transparent(&self) -> bool {
        self.alpha_mode == AlphaMode::Blend || self.factor(Input::Transmission).x > 0.0
    }
}

impl Map {
    /// Returns `None` for a texture without a readable image.
    fn new(texture_use: &TextureUse, input: Option<Input>, alpha_mode: AlphaMode, document: &Document) -> Option<Self> {
        let TextureUse { slot, texture, uv_set, transform, .. } = *texture_use;
        let images = document.textures[texture].images();
        let size = images.into_iter().rev().find_map(|image| document.images[image].size())?;
        let size = Vec2::from(size.map(|side| side.max(1) as f32));
        let is_read = |channel: usize| {
            let is_ignored_opacity = channel == 3 && slot.is_opacity && alpha_mode == AlphaMode::Opaque;
            !is_ignored_opacity && slot.channel_groups.iter().any(|group| group.channels.contains(&channel))
        };
        Some(Self {
            texture,
            input,
            channels: Vec4::from([0, 1, 2, 3].map(|channel| f32::from(is_read(channel)))),
            uv_set,
            transform: transform.matrix().as_affine2(),
            sampling: Sampling::of(document, &document.textures[texture], slot.class == TextureClass::Color),
            aspect: size / size.max_element(),
            side: size.max_element(),
        })
    }
}
