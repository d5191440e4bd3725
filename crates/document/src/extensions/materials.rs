//! The textures and factors of a material, which the extension table locates in its JSON.

use glam::{DAffine2, DVec2};
use serde_json::Value;

use super::properties::FLOAT_MAX;
use crate::extensions::{self, Extension, SPECULAR_GLOSSINESS, TextureSlot};
use crate::{Id, JsonMap, Material, Pin, Texture, json, number};

/// This describes how one slot of a material samples its texture.
#[derive(Clone, Copy, Debug)]
pub struct TextureUse {
    /// The slot is the material property that holds the texture.
    pub slot: &'static TextureSlot,
    /// The slot samples this texture.
    pub texture: Id<Texture>,
    /// This is the UV set that is sampled, after any override by `KHR_texture_transform`.
    pub uv_set: u32,
    /// The transform is applied to the UVs before sampling.
    pub transform: UvTransform,
    /// This is the texture info's own `texCoord`, which viewers without `KHR_texture_transform` use. An edit sets it to
    /// `uv_set`.
    pub fallback_uv_set: u32,
}

/// A UV transform holds the properties of `KHR_texture_transform`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvTransform {
    /// The offset is added last.
    pub offset: DVec2,
    /// The rotation is counter-clockwise, in radians.
    pub rotation: f64,
    /// The scale is applied first.
    pub scale: DVec2,
}

impl UvTransform {
    /// This transform leaves UVs unchanged.
    pub const IDENTITY: Self = Self { offset: DVec2::ZERO, rotation: 0.0, scale: DVec2::ONE };

    /// Returns the matrix that maps a vertex's UV to the sampled texture coordinate.
    pub fn matrix(self) -> DAffine2 {
        DAffine2::from_scale_angle_translation(self.scale, -self.rotation, self.offset)
    }
}

impl Material {
    /// Returns the JSON of the specular-glossiness extension if there is one, and of `pbrMetallicRoughness` otherwise.
    pub fn workflow(&self) -> &Value {
        self.meta
            .extensions
            .get(SPECULAR_GLOSSINESS)
            .or(self.fields.get("pbrMetallicRoughness"))
            .unwrap_or(&Value::Null)
    }

    /// Returns whether the material uses `KHR_materials_pbrSpecularGlossiness`.
    pub fn is_specular_glossiness(&self) -> bool {
        self.meta.extensions.contains_key(SPECULAR_GLOSSINESS)
    }

    /// Returns whether an extension disables lighting for the material.
    pub fn is_unlit(&self) -> bool {
        self.layers().any(|(row, _)| row.shading == extensions::Shading::Unlit)
    }

    /// Returns the base colour factor or the diffuse factor, as linear RGBA.
    pub fn base_color(&self) -> [f64; 4] {
        let factor = &self.workflow()[if self.is_specular_glossiness() { "diffuseFactor" } else { "baseColorFactor" }];
        [0, 1, 2, 3].map(|channel| factor[channel].as_f64().unwrap_or(1.0))
    }

    /// Returns the texture that multiplies [`Material::base_color`].
    pub fn base_texture(&self) -> Option<TextureUse> {
        let slot = if self.is_specular_glossiness() { "diffuseTexture" } else { "baseColorTexture" };
        self.textures().into_iter().find(|found| found.slot.name() == slot)
    }

    /// Iterates over the core material and its known extensions, with the table row and the JSON of each.
    pub fn layers(&self) -> impl Iterator<Item = (&'static Extension, &JsonMap)> {
        std::iter::once((&extensions::CORE_MATERIAL, &self.fields)).chain(extensions::known(&self.meta))
    }

    /// Iterates over the same layers as [`Material::layers`], mutably.
    pub fn layers_mut(&mut self) -> impl Iterator<Item = (&'static Extension, &mut JsonMap)> {
        let known = self.meta.extensions.iter_mut();
        let known = known.filter_map(|(name, value)| Some((extensions::find(name)?, value.as_object_mut()?)));
        std::iter::once((&extensions::CORE_MATERIAL, &mut self.fields)).chain(known)
    }

    /// Returns the textures in all known slots.
    pub fn textures(&self) -> Vec<TextureUse> {
        let mut uses = Vec::new();
        for (row, layer) in self.layers() {
            for slot in row.textures {
                json::select(layer, slot.path, &mut |info| uses.extend(TextureUse::read(slot, info)));
            }
        }
        uses
    }

    /// Returns the JSON object that contains a texture slot and its factors.
    pub fn slot_parent(&self, slot: &TextureSlot) -> Option<&JsonMap> {
        let (_, layer) = self.layers().find(|(row, _)| row.has(slot))?;
        slot.path.split_once('/').map_or(Some(layer), |(parent, _)| layer.get(parent)?.as_object())
    }

    /// Returns the same object as [`Material::slot_parent`], mutably.
    pub fn slot_parent_mut(&mut self, slot: &TextureSlot) -> Option<&mut JsonMap> {
        let (_, layer) = self.layers_mut().find(|(row, _)| row.has(slot))?;
        match slot.path.split_once('/') {
            Some((parent, _)) => layer.get_mut(parent)?.as_object_mut(),
            None => Some(layer),
        }
    }

    /// Lets `edit` change which texture each slot has, its UV set and its transform.
    pub fn edit_textures(&mut self, mut edit: impl FnMut(&mut TextureUse)) {
        // An animation pointer may target a transform, even an identity one.
        let keeps_transforms = self.meta.pinned(Pin::UV_SPACE);
        for (row, layer) in self.layers_mut() {
            for slot in row.textures {
                json::select_mut(layer, slot.path, &mut |info| {
                    let Some(before) = TextureUse::read(slot, info) else { return };
                    let mut after = before;
                    edit(&mut after);
                    info["index"] = after.texture.index().into();
                    if let Value::Object(info) = info
                        && [before.uv_set, before.fallback_uv_set]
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
        let fallback_uv_set = json::as_index(&info["texCoord"]).unwrap_or(0);
        Some(Self {
            slot,
            fallback_uv_set,
            texture: Id::new(json::as_index(&info["index"])? as usize),
            uv_set: json::as_index(&transform["texCoord"]).unwrap_or(fallback_uv_set),
            transform: UvTransform {
                offset: vector("offset", DVec2::ZERO),
                rotation: transform["rotation"].as_f64().unwrap_or(0.0),
                scale: vector("scale", DVec2::ONE),
            },
        })
    }

    /// The UV set is written to the texture info, where every loader finds it.
    fn write(&self, info: &mut JsonMap, keeps_transform: bool) {
        fn put(object: &mut JsonMap, key: &str, value: Option<Value>) {
            match value {
                Some(value) => object.insert(key.to_owned(), value),
                None => object.shift_remove(key),
            };
        }
        let vector = |value: DVec2, default: DVec2| {
            (value != default).then(|| value.to_array().map(|own| number(own.clamp(-FLOAT_MAX, FLOAT_MAX))).into())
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
