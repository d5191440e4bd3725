//! One spelling for materials and samplers that mean the same.

use gltfpack_document::{Document, JsonMap, Pin, Sampler, number, shortest_single};
use serde_json::{Value, json};

/// Rounds the numbers of core materials to the floats that viewers use, and removes properties that have their default
/// value. The numbers in extensions keep their values.
pub(super) fn tidy(document: &mut Document) {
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
    // A pointer needs the objects on its path.
    for material in document.materials.iter_mut().filter(|material| !material.meta.pinned(Pin::LABELS)) {
        material.layers_mut().for_each(|(_, layer)| respell_members(layer, |real| real));
        respell_members(&mut material.fields, |real| shortest_single(real as f32));
        strip(&mut material.fields, &defaults);
    }
    let defaults = json!({ "wrapS": Sampler::REPEAT, "wrapT": Sampler::REPEAT });
    document.samplers.iter_mut().for_each(|sampler| strip(&mut sampler.fields, &defaults));
}

/// Writes each number as the shortest text for what `round` makes of it.
fn respell_members(object: &mut JsonMap, round: fn(f64) -> f64) {
    let members = object.iter_mut().filter(|(key, _)| *key != "extras" && *key != "extensions");
    members.for_each(|(_, member)| respell(member, round));
}

fn respell(value: &mut Value, round: fn(f64) -> f64) {
    match value {
        Value::Object(members) => respell_members(members, round),
        Value::Array(items) => items.iter_mut().for_each(|item| respell(item, round)),
        // Indices and the huge numbers that stand for infinity stay as they are.
        _ => {
            if let Some(real) = value.as_f64().filter(|real| real.abs() < 1e6) {
                *value = number(round(real));
            }
        }
    }
}

fn strip(object: &mut JsonMap, defaults: &Value) {
    object.retain(|key, member| match (member, defaults.get(key)) {
        (Value::Object(members), Some(defaults)) => {
            strip(members, defaults);
            !members.is_empty()
        }
        (member, default) => default != Some(member),
    });
}
