//! Materials. They stay JSON, and the extension table says where their textures are.

use glam::{DAffine2, DVec2};
use serde_json::Value;

use crate::extensions::properties::HUGE;
use crate::extensions::{self, Extension, TextureSlot};
use crate::{Id, JsonMap, Meta, Pin, Texture, json, number};

const GLOSSY: &str = "KHR_materials_pbrSpecularGlossiness";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Material {
    /// The JSON properties, but for those in `meta`.
    pub fields: JsonMap,
    pub meta: Meta,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaMode {
    Opaque,
    Mask,
    Blend,
}

/// A texture in one of a material's slots.
#[derive(Clone, Copy, Debug)]
pub struct TextureUse {
    pub slot: &'static TextureSlot,
    pub texture: Id<Texture>,
    /// The UV set that is really sampled, which a transform can override.
    pub uv_set: u32,
    pub transform: UvTransform,
    /// The set of the texture info itself, for viewers without transforms. An edit replaces it by `uv_set`.
    pub named_set: u32,
}

/// `KHR_texture_transform`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvTransform {
    pub offset: DVec2,
    pub rotation: f64,
    pub scale: DVec2,
}

impl UvTransform {
    pub const IDENTITY: Self = Self { offset: DVec2::ZERO, rotation: 0.0, scale: DVec2::ONE };

    /// From a vertex's UV to the place that is sampled.
    pub fn matrix(self) -> DAffine2 {
        DAffine2::from_scale_angle_translation(self.scale, -self.rotation, self.offset)
    }
}

impl Material {
    pub fn alpha_mode(&self) -> AlphaMode {
        match self.fields.get("alphaMode").and_then(Value::as_str) {
            Some("MASK") => AlphaMode::Mask,
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        }
    }

    /// Whether back faces are drawn too.
    pub fn is_double_sided(&self) -> bool {
        self.fields.get("doubleSided").is_some_and(|json| *json == true)
    }

    /// What alpha has to reach in a masked material.
    pub fn alpha_cutoff(&self) -> f64 {
        self.fields.get("alphaCutoff").and_then(Value::as_f64).unwrap_or(0.5)
    }

    /// The object with the base colour and the roughness, or with their counterparts in the older workflow.
    pub fn workflow(&self) -> &Value {
        self.meta.extensions.get(GLOSSY).or(self.fields.get("pbrMetallicRoughness")).unwrap_or(&Value::Null)
    }

    /// Whether its [`Material::workflow`] is specular and glossiness.
    pub fn is_glossy(&self) -> bool {
        self.meta.extensions.contains_key(GLOSSY)
    }

    /// Whether an extension turns its lighting off.
    pub fn is_unlit(&self) -> bool {
        self.layers().any(|(row, _)| row.shading == extensions::Shading::Unlit)
    }

    /// The factor, with its alpha.
    pub fn base_color(&self) -> [f64; 4] {
        let factor = &self.workflow()[if self.is_glossy() { "diffuseFactor" } else { "baseColorFactor" }];
        [0, 1, 2, 3].map(|channel| factor[channel].as_f64().unwrap_or(1.0))
    }

    /// The factor, without any strength.
    pub fn emissive_color(&self) -> [f64; 3] {
        [0, 1, 2]
            .map(|channel| self.fields.get("emissiveFactor").and_then(|json| json[channel].as_f64()).unwrap_or(0.0))
    }

    /// The texture that multiplies [`Material::base_color`].
    pub fn base_texture(&self) -> Option<TextureUse> {
        let slot = if self.is_glossy() { "diffuseTexture" } else { "baseColorTexture" };
        self.textures().into_iter().find(|found| found.slot.name() == slot)
    }

    /// The row of the core material and of each known extension, with the JSON that it describes.
    pub fn layers(&self) -> impl Iterator<Item = (&'static Extension, &JsonMap)> {
        std::iter::once((&extensions::CORE_MATERIAL, &self.fields)).chain(extensions::known(&self.meta))
    }

    /// [`Material::layers`], for editing.
    pub fn layers_mut(&mut self) -> impl Iterator<Item = (&'static Extension, &mut JsonMap)> {
        let known = self.meta.extensions.iter_mut();
        let known = known.filter_map(|(name, value)| Some((extensions::find(name)?, value.as_object_mut()?)));
        std::iter::once((&extensions::CORE_MATERIAL, &mut self.fields)).chain(known)
    }

    /// The textures in all known slots.
    pub fn textures(&self) -> Vec<TextureUse> {
        let mut uses = Vec::new();
        for (row, layer) in self.layers() {
            for slot in row.textures {
                json::select(layer, slot.path, &mut |info| uses.extend(TextureUse::read(slot, info)));
            }
        }
        uses
    }

    /// The object that holds one of [`Material::textures`], with the factors beside it.
    pub fn holder(&self, slot: &TextureSlot) -> Option<&JsonMap> {
        let (_, layer) = self.layers().find(|(row, _)| row.has(slot))?;
        slot.path.split_once('/').map_or(Some(layer), |(parent, _)| layer.get(parent)?.as_object())
    }

    /// [`Material::holder`], for editing.
    pub fn holder_mut(&mut self, slot: &TextureSlot) -> Option<&mut JsonMap> {
        let (_, layer) = self.layers_mut().find(|(row, _)| row.has(slot))?;
        match slot.path.split_once('/') {
            Some((parent, _)) => layer.get_mut(parent)?.as_object_mut(),
            None => Some(layer),
        }
    }

    /// Lets `edit` change which texture each slot has, its UV set and its transform.
    pub fn edit_textures(&mut self, mut edit: impl FnMut(&mut TextureUse)) {
        // A pointer may name a transform, even one that does nothing.
        let keeps_transforms = self.meta.pinned(Pin::REAL_UVS);
        for (row, layer) in self.layers_mut() {
            for slot in row.textures {
                json::select_mut(layer, slot.path, &mut |info| {
                    let Some(before) = TextureUse::read(slot, info) else { return };
                    let mut after = before;
                    edit(&mut after);
                    info["index"] = after.texture.index().into();
                    if let Value::Object(info) = info
                        && [before.uv_set, before.named_set]
                            .iter()
                            .any(|&set| (set, before.transform) != (after.uv_set, after.transform))
                    {
                        after.write(info, keeps_transforms);
                    }
                });
            }
        }
    }
}

impl TextureUse {
    fn read(slot: &'static TextureSlot, info: &Value) -> Option<Self> {
        let transform = &info["extensions"][extensions::TEXTURE_TRANSFORM];
        let vector = |key: &str, default: DVec2| json::as_numbers(&transform[key]).map_or(default, DVec2::from);
        let named_set = json::as_index(&info["texCoord"]).unwrap_or(0);
        Some(Self {
            slot,
            named_set,
            texture: Id::new(json::as_index(&info["index"])? as usize),
            uv_set: json::as_index(&transform["texCoord"]).unwrap_or(named_set),
            transform: UvTransform {
                offset: vector("offset", DVec2::ZERO),
                rotation: transform["rotation"].as_f64().unwrap_or(0.0),
                scale: vector("scale", DVec2::ONE),
            },
        })
    }

    /// The set goes on the texture info, where every loader finds it.
    fn write(&self, info: &mut JsonMap, keeps_transform: bool) {
        fn put(object: &mut JsonMap, key: &str, value: Option<Value>) {
            match value {
                Some(value) => object.insert(key.to_owned(), value),
                None => object.shift_remove(key),
            };
        }
        let vector = |value: DVec2, default: DVec2| {
            (value != default).then(|| value.to_array().map(|own| number(own.clamp(-HUGE, HUGE))).into())
        };
        put(info, "texCoord", (self.uv_set != 0).then(|| self.uv_set.into()));

        let all = json::object_entry(info, "extensions");
        let stays = keeps_transform && all.contains_key(extensions::TEXTURE_TRANSFORM);
        let transform = json::object_entry(all, extensions::TEXTURE_TRANSFORM);
        put(transform, "texCoord", None);
        put(transform, "offset", vector(self.transform.offset, DVec2::ZERO));
        put(transform, "rotation", (self.transform.rotation != 0.0).then(|| number(self.transform.rotation)));
        put(transform, "scale", vector(self.transform.scale, DVec2::ONE));
        if transform.is_empty() && !stays {
            put(all, extensions::TEXTURE_TRANSFORM, None);
        }
        if all.is_empty() {
            put(info, "extensions", None);
        }
    }
}
