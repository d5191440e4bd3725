//! Writes a surface as the JSON of a glTF material.

use std::f64::consts::TAU;

use gltfpack_document::extensions::{EMISSIVE_STRENGTH, IOR, SPECULAR, TEXTURE_TRANSFORM};
use gltfpack_document::{AlphaMode, Document, JsonMap, Sampler, Texture, number, shortest_single};
use serde_json::{Value, json};

use super::Surface;
use super::images::MapImage;
use super::map::MapTransform;
use super::textures::Textures;

const DEFAULT_IOR: f64 = 1.5;
/// On an opaque surface, an index this near the default changes the reflectance by about 0.01 at most.
const IOR_TOLERANCE: f64 = 0.075;

/// Returns the glTF material. `info` adds a texture to the document, and returns its texture info.
pub(super) fn material(
    surface: &Surface,
    textures: &Textures,
    alpha_mode: AlphaMode,
    mut info: impl FnMut(MapImage) -> Value,
) -> JsonMap {
    let [red, green, blue] = if textures.has_color { [1.0; 3] } else { surface.base_color };
    let opacity = if textures.has_opacity { 1.0 } else { surface.opacity };
    let mut material = json!({});
    let pbr = &mut material["pbrMetallicRoughness"];
    pbr["baseColorFactor"] = [red, green, blue, opacity].map(unit).into();
    pbr["metallicFactor"] = unit(if textures.has_metallic { 1.0 } else { surface.metallic });
    if !textures.has_roughness && surface.roughness < 1.0 {
        pbr["roughnessFactor"] = unit(surface.roughness);
    }
    if let Some(texture) = textures.base_color {
        pbr["baseColorTexture"] = info(texture);
    }
    if let Some(texture) = textures.metallic_roughness {
        pbr["metallicRoughnessTexture"] = info(texture);
    }
    match alpha_mode {
        AlphaMode::Opaque => {}
        AlphaMode::Mask => material["alphaMode"] = "MASK".into(),
        AlphaMode::Blend => material["alphaMode"] = "BLEND".into(),
    }
    if surface.is_double_sided {
        material["doubleSided"] = true.into();
    }
    if let Some(texture) = textures.normal {
        material["normalTexture"] = info(texture);
        if texture.map.strength != 1.0 {
            material["normalTexture"]["scale"] = float(texture.map.strength.into());
        }
    }
    if let Some(texture) = textures.occlusion {
        material["occlusionTexture"] = info(texture);
    }
    add_emission(surface, &mut material, textures.emissive.map(&mut info));
    add_specular(surface, &mut material, textures.specular.map(&mut info));
    add_layers(surface, &mut material, textures.sheen.map(&mut info));
    object(material)
}

pub(super) fn texture_info(MapImage { image, map }: MapImage, with_transform: bool, document: &mut Document) -> Value {
    let [wrap_s, wrap_t] = map.clamps.map(|clamps| if clamps { Sampler::CLAMP_TO_EDGE } else { Sampler::REPEAT });
    let clamping = || Sampler { fields: object(json!({ "wrapS": wrap_s, "wrapT": wrap_t })), ..Sampler::default() };
    let sampler = map.clamps.contains(&true).then(|| document.samplers.add(clamping()));
    let texture = document.textures.add(Texture { source: Some(image), sampler, ..Texture::default() });
    let mut info = json!({ "index": texture.index() });
    if map.uv_set > 0 {
        info["texCoord"] = map.uv_set.into();
    }
    if with_transform && map.transform != MapTransform::IDENTITY {
        let MapTransform { scale, rotation, offset } = map.transform.flipped();
        let [scale, offset] = [scale, offset].map(|vector| vector.to_array().map(|value| float(value.into())));
        let transform = &mut info["extensions"][TEXTURE_TRANSFORM];
        *transform = json!({ "offset": offset, "scale": scale });
        if rotation != 0.0 {
            transform["rotation"] = float(rotation.into());
        }
        document.required.insert(TEXTURE_TRANSFORM.to_owned());
    }
    info
}

fn add_emission(surface: &Surface, material: &mut Value, texture: Option<Value>) {
    let color =
        if texture.is_some() { [1.0; 3] } else { surface.emission }.map(|value| value * surface.emission_strength);
    let peak = color.into_iter().fold(0.0, f64::max);
    if peak > 0.0 {
        material["emissiveFactor"] = color.map(|value| unit(value / peak.max(1.0))).into();
    }
    if peak > 1.0 {
        material["extensions"][EMISSIVE_STRENGTH]["emissiveStrength"] = float(peak);
    }
    if let Some(texture) = texture {
        material["emissiveTexture"] = texture;
    }
}

/// Only the colour factor of glTF can raise the reflectance.
fn add_specular(surface: &Surface, material: &mut Value, texture: Option<Value>) {
    let factor = if texture.is_some() { surface.specular_map_scale } else { surface.specular };
    if factor < 1.0 {
        material["extensions"][SPECULAR]["specularFactor"] = unit(factor);
    } else if factor > 1.0 {
        material["extensions"][SPECULAR]["specularColorFactor"] = vec![float(factor); 3].into();
    }
    if let Some(texture) = texture {
        material["extensions"][SPECULAR]["specularColorTexture"] = texture;
    }
    let tolerance = if surface.transmission > 0.0 { 0.0 } else { IOR_TOLERANCE };
    if let Some(ior) = surface.ior.filter(|&ior| ior >= 1.0 && (ior - DEFAULT_IOR).abs() > tolerance) {
        material["extensions"][IOR]["ior"] = float(ior);
    }
}

/// Adds transmission, sheen, a clear coat and anisotropy.
fn add_layers(surface: &Surface, material: &mut Value, sheen_texture: Option<Value>) {
    if surface.transmission > 0.0 {
        material["extensions"]["KHR_materials_transmission"]["transmissionFactor"] = unit(surface.transmission);
    }
    let sheen_color = if sheen_texture.is_some() { [1.0; 3] } else { surface.sheen };
    if sheen_color.iter().any(|&value| value > 0.0) {
        let sheen = &mut material["extensions"]["KHR_materials_sheen"];
        *sheen =
            json!({ "sheenColorFactor": sheen_color.map(unit), "sheenRoughnessFactor": unit(surface.sheen_roughness) });
        if let Some(texture) = sheen_texture {
            sheen["sheenColorTexture"] = texture;
        }
    }
    if surface.clearcoat > 0.0 {
        material["extensions"]["KHR_materials_clearcoat"] = json!({
            "clearcoatFactor": unit(surface.clearcoat),
            "clearcoatRoughnessFactor": unit(surface.clearcoat_roughness),
        });
    }
    // No tangents are read, and viewers derive them only for a material with a normal map.
    if surface.anisotropy > 0.0 && material.get("normalTexture").is_some() {
        material["extensions"]["KHR_materials_anisotropy"] = json!({
            "anisotropyStrength": unit(surface.anisotropy),
            "anisotropyRotation": float(surface.anisotropy_rotation * TAU),
        });
    }
}

/// Returns the shortest JSON number that a viewer reads as the same float. NaN becomes 0.
pub(crate) fn float(value: f64) -> Value {
    let finite = if value.is_nan() { 0.0 } else { value.clamp(f32::MIN.into(), f32::MAX.into()) };
    number(shortest_single(finite as f32))
}

/// Returns a factor clamped to the range from 0 to 1.
fn unit(value: f64) -> Value {
    float(value.clamp(0.0, 1.0))
}

fn object(json: Value) -> JsonMap {
    json.as_object().cloned().unwrap_or_default()
}
