//! Scales the properties that glTF measures in world space, and that no node's transform reaches.

use glam::DVec3;
use gltfpack_document::extensions::{LIGHTS, VOLUME};
use gltfpack_document::{Document, Handle, JsonMap, Kind, Node, Transform, Trs, number, shortest_single};
use serde_json::Value;

const CAMERA_LENGTHS: [&str; 4] = ["xmag", "ymag", "znear", "zfar"];
const ATTENUATION: &str = "attenuationDistance";

/// Adjusts cameras, lights and volumes to a model that is `factor` times as large, so that it looks the same.
pub(super) fn scale(document: &mut Document, factor: f64) {
    let mut has_falloff = Vec::new();
    let lights = document.meta.extensions.get_mut(LIGHTS).and_then(|json| json.get_mut("lights")?.as_array_mut());
    for light in lights.into_iter().flatten() {
        has_falloff.push(light["type"] != "directional");
        let Some(light) = light.as_object_mut().filter(|light| light["type"] != "directional") else { continue };
        // Light falls off with the square of the distance.
        light.entry("intensity").or_insert(1.into());
        multiply(light, "intensity", factor * factor);
        multiply(light, "range", factor);
    }
    for projection in document.cameras.iter_mut().flat_map(|camera| camera.fields.values_mut()) {
        let Some(projection) = projection.as_object_mut() else { continue };
        CAMERA_LENGTHS.into_iter().for_each(|key| multiply(projection, key, factor));
    }
    for material in document.materials.iter_mut() {
        let volume = material.layers_mut().find(|(row, _)| row.name == VOLUME);
        volume.into_iter().for_each(|(_, volume)| multiply(volume, ATTENUATION, factor));
    }
    scale_keyframes(document, |Handle { kind, index }, key| match (kind, key) {
        (Kind::Light, "intensity") if has_falloff[index as usize] => Some(factor * factor),
        (Kind::Light, "range") | (Kind::Material, ATTENUATION) => Some(factor),
        (Kind::Camera, _) => CAMERA_LENGTHS.contains(&key).then_some(factor),
        _ => None,
    });
    unscale_cameras(document, factor);
}

fn multiply(object: &mut JsonMap, key: &str, factor: f64) {
    if let Some(value) = object.get_mut(key)
        && let Some(length) = Value::as_f64(value)
    {
        *value = number(shortest_single(((length * factor) as f32).clamp(f32::MIN, f32::MAX)));
    }
}

/// Multiplies the keyframes of each animation pointer by the factor for its object and the last key of its path.
fn scale_keyframes(document: &mut Document, factor_of: impl Fn(Handle, &str) -> Option<f64>) {
    for animation in document.animations.iter_mut() {
        let sampler_count = animation.samplers.len();
        for channel in &mut animation.channels {
            let factor = channel.pointer().and_then(|(object, path)| factor_of(object, path.rsplit('/').next()?));
            let Some(factor) = factor else { continue };
            // Other channels may share the sampler.
            let mut sampler = animation.samplers[channel.sampler].clone();
            sampler.values.edit_values(|values| values.iter_mut().for_each(|value| *value *= factor as f32));
            channel.sampler = animation.samplers.len();
            animation.samplers.push(sampler);
        }
        if animation.samplers.len() > sampler_count {
            animation.drop_unused_samplers();
        }
    }
}

/// Moves each camera to a child that undoes the scale, since viewers disagree on whether a scale applies to a view.
fn unscale_cameras(document: &mut Document, factor: f64) {
    let transform = Transform::Trs(Trs { scale: DVec3::splat(factor.recip()), ..Trs::IDENTITY });
    for id in document.nodes.ids() {
        if let Some(camera) = document.nodes[id].camera.take() {
            let child =
                document.nodes.add(Node { camera: Some(camera), transform: transform.clone(), ..Node::default() });
            document.nodes[id].children.push(child);
        }
    }
}
