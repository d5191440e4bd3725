//! Converts specular-glossiness materials to metallic-roughness.

mod images;
mod metalness;

use glam::{Vec3, Vec4};
use gltfpack_document::extensions::{ANIMATION_POINTER, IOR, SPECULAR, SPECULAR_GLOSSINESS};
use gltfpack_document::{Channel, Document, Id, JsonMap, Material, Result, TextureUse, number, shortest_single};
use serde_json::{Value, json};

use crate::Report;
use images::Images;

/// At this index of refraction a dielectric reflects nearly all light, so its specular colour alone sets the reflectance.
/// The specification has the value 0 for that, which not every viewer knows.
const REFLECTIVE_IOR: u32 = 1000;

/// How a converted material keeps its specular colour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reflection {
    /// `KHR_materials_specular` and `KHR_materials_ior` hold it without loss.
    Extensions,
    /// Metalness approximates it, for viewers that lack those extensions.
    Metalness,
    /// It is not needed, since the material becomes unlit.
    Dropped,
}

/// The properties of a specular-glossiness material.
struct Source {
    json: JsonMap,
    diffuse: Vec4,
    specular: Vec3,
    glossiness: f32,
    diffuse_texture: Option<TextureUse>,
    specular_texture: Option<TextureUse>,
}

impl Source {
    fn of(material: &Material) -> Option<Self> {
        let json = material.meta.extensions.get(SPECULAR_GLOSSINESS)?;
        let factor = |value: &Value| value.as_f64().unwrap_or(1.0) as f32;
        let texture = |slot: &str| material.textures().into_iter().find(|texture| texture.slot.name() == slot);
        Some(Self {
            json: json.as_object().cloned().unwrap_or_default(),
            diffuse: material.base_color().map(|value| value as f32).into(),
            specular: [0, 1, 2].map(|channel| factor(&json["specularFactor"][channel])).into(),
            glossiness: factor(&json["glossinessFactor"]),
            diffuse_texture: texture("diffuseTexture"),
            specular_texture: texture("specularGlossinessTexture"),
        })
    }

    /// Returns the properties that `renames` lists, under their new keys.
    fn renamed(&self, renames: [(&str, &str); 2]) -> JsonMap {
        renames.into_iter().filter_map(|(old, new)| Some((new.to_owned(), self.json.get(old)?.clone()))).collect()
    }
}

const DIFFUSE_KEYS: [(&str, &str); 2] = [("diffuseFactor", "baseColorFactor"), ("diffuseTexture", "baseColorTexture")];
const SPECULAR_KEYS: [(&str, &str); 2] =
    [("specularFactor", "specularColorFactor"), ("specularGlossinessTexture", "specularColorTexture")];

pub(super) fn convert(document: &mut Document, reflection: Reflection, report: &mut Report) -> Result<()> {
    let mut images = Images::default();

    for id in document.materials.ids() {
        let Some(source) = Source::of(&document.materials[id]) else { continue };
        let approximated = match reflection {
            Reflection::Metalness => match authored_fallback(&document.materials[id], &source) {
                None => metalness::workflow(document, id, &source, &mut images)?,
                fallback => fallback,
            },
            _ => None,
        };
        let has_extensions = approximated.is_none() && reflection != Reflection::Dropped;
        let workflow = match approximated {
            Some(workflow) => workflow,
            None if has_extensions => dielectric(document, id, &source, &mut images)?,
            None => source.renamed(DIFFUSE_KEYS),
        };
        let material = &mut document.materials[id];
        material.fields.insert("pbrMetallicRoughness".to_owned(), workflow.into());
        material.meta.extensions.shift_remove(SPECULAR_GLOSSINESS);
        if has_extensions {
            material.meta.extensions.insert(SPECULAR.to_owned(), source.renamed(SPECULAR_KEYS).into());
            material.meta.extensions.insert(IOR.to_owned(), json!({ "ior": REFLECTIVE_IOR }));
        }
    }
    retarget_pointers(document, report);
    report.notes.add("metal-rough", "converted specular-glossiness materials to metallic-roughness");
    Ok(())
}

/// Returns the `pbrMetallicRoughness` that the author gave for viewers without the extension, if it has the textures of a
/// real fallback. Some exporters write one that only has defaults.
fn authored_fallback(material: &Material, source: &Source) -> Option<JsonMap> {
    let workflow = material.fields.get("pbrMetallicRoughness")?.as_object()?;
    let has_specular = source.specular_texture.is_none() || workflow.contains_key("metallicRoughnessTexture");
    (workflow.contains_key("baseColorTexture") && has_specular).then(|| workflow.clone())
}

/// Returns `pbrMetallicRoughness` for a material whose specular colour goes into an extension.
fn dielectric(document: &mut Document, id: Id<Material>, source: &Source, images: &mut Images) -> Result<JsonMap> {
    let mut workflow = source.renamed(DIFFUSE_KEYS);
    workflow.insert("metallicFactor".to_owned(), 0.into());
    let mut glossiness = source.glossiness;
    if let Some(texture) = &source.specular_texture {
        let pixels = images.decode(document, id, texture)?;
        let [min, max] = pixels.bounds().map(|texel| texel[3]);
        if min < max {
            let roughness = |[_, [.., alpha]]: [[u8; 4]; 2]| {
                let roughness = images::unorm(1.0 - source.glossiness * f32::from(alpha) / 255.0);
                [roughness, roughness, roughness, u8::MAX]
            };
            let info = &source.json["specularGlossinessTexture"];
            let derived =
                images.derive(document, "roughness", &[source.glossiness], [&pixels; 2], texture, roughness)?;
            workflow.insert("metallicRoughnessTexture".to_owned(), with_texture(info, derived.index()));
            return Ok(workflow);
        }
        glossiness *= f32::from(max) / 255.0;
    }
    workflow.insert("roughnessFactor".to_owned(), factor(1.0 - glossiness));
    Ok(workflow)
}

/// Returns a texture info that samples another texture in the same way.
fn with_texture(info: &Value, texture: usize) -> Value {
    let mut info = info.clone();
    info["index"] = texture.into();
    info
}

fn factor(value: f32) -> Value {
    number(shortest_single(value.clamp(0.0, 1.0)))
}

/// Makes the animations of diffuse and specular colours target their new properties, and drops those that have none.
fn retarget_pointers(document: &mut Document, report: &mut Report) {
    let prefix = format!("/extensions/{SPECULAR_GLOSSINESS}/");
    let is_outdated = |channel: &Channel| channel.pointer().is_some_and(|(_, path)| path.starts_with(&prefix));
    let new_pointer = |channel: &Channel| {
        let (object, path) = channel.pointer()?;
        let path = path.strip_prefix(&prefix)?;
        let renamed = |keys: [(&str, &str); 2]| {
            keys.into_iter().find_map(|(old, new)| Some(format!("{new}{}", path.strip_prefix(old)?)))
        };
        let has_specular = document.materials[object.of()?].meta.extensions.contains_key(SPECULAR);
        let specular = renamed(SPECULAR_KEYS)
            .filter(|_| has_specular)
            .map(|path| format!("{object}/extensions/{SPECULAR}/{path}"));
        specular.or_else(|| Some(format!("{object}/pbrMetallicRoughness/{}", renamed(DIFFUSE_KEYS)?)))
    };
    for (id, animation) in document.animations.entries_mut() {
        for channel in &mut animation.channels {
            if let Some(pointer) = new_pointer(channel) {
                channel.target.extensions[ANIMATION_POINTER]["pointer"] = pointer.into();
            }
        }
        if animation.channels.iter().any(is_outdated) {
            animation.remove_channels(is_outdated);
            let message = format_args!("{id}: channels that animate specular-glossiness have no counterpart; dropped");
            report.warnings.add("glossiness-animated", message);
        }
    }
}
