//! Canonicalizes materials and samplers, so that equivalent ones compare equal.

use gltfpack_document::{Document, JsonMap, Pin, Sampler, number, shortest_single};
use serde_json::{Value, json};

/// Rounds the numbers of core materials to `f32`, as viewers do, and removes properties that have their default value.
/// Numbers in extensions keep their values.
pub(super) fn canonicalize(document: &mut Document) {
    let texture = json!({ "texCoord": 0, "scale": 1, "strength": 1 });
    let defaults = json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": [1, 1, 1, 1],
            "metallicFactor": 1,
            "roughnessFactor": 1,
            "baseColorTexture": texture,
            "metallicRoughnessTexture": texture,
        },
        "normalTexture": texture,
        "occlusionTexture": texture,
        "emissiveTexture": texture,
        "emissiveFactor": [0, 0, 0],
        "alphaMode": "OPAQUE",
        "alphaCutoff": 0.5,
        "doubleSided": false,
    });
    // An animation pointer needs every object on its path to exist.
    for material in document.materials.iter_mut().filter(|material| !material.meta.pinned(Pin::NAME_AND_EXTRAS)) {
        material.layers_mut().for_each(|(_, layer)| reformat_members(layer, |float| float));
        reformat_members(&mut material.fields, |float| shortest_single(float as f32));
        remove_defaults(&mut material.fields, &defaults);
    }
    let defaults = json!({ "wrapS": Sampler::REPEAT, "wrapT": Sampler::REPEAT });
    document.samplers.iter_mut().for_each(|sampler| remove_defaults(&mut sampler.fields, &defaults));
}

/// Replaces each number outside extras and extensions with the shortest text for its value after `round`.
fn reformat_members(object: &mut JsonMap, round: fn(f64) -> f64) {
    let members = object.iter_mut().filter(|(key, _)| *key != "extras" && *key != "extensions");
    members.for_each(|(_, member)| reformat_numbers(member, round));
}

fn reformat_numbers(value: &mut Value, round: fn(f64) -> f64) {
    match value {
        Value::Object(members) => reformat_members(members, round),
        Value::Array(items) => items.iter_mut().for_each(|item| reformat_numbers(item, round)),
        // Large indices, and the huge numbers that stand for infinity, are left unchanged.
        _ => {
            if let Some(float) = value.as_f64().filter(|float| float.abs() < 1e6) {
                *value = number(round(float));
            }
        }
    }
}

fn remove_defaults(object: &mut JsonMap, defaults: &Value) {
    object.retain(|key, member| match (member, defaults.get(key)) {
        (Value::Object(members), Some(defaults)) => {
            remove_defaults(members, defaults);
            !members.is_empty()
        }
        (member, default) => default != Some(member),
    });
}
