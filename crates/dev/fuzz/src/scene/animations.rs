//! Generates animations with every kind of channel.

use glam::{Quat, Vec3};
use gltfpack_testkit::{floats, index, list, scalars};
use serde_json::{Value, json};

use super::Random;
use super::meshes::{self, Mesh};

/// Returns an animation, or `None` if it found nothing to animate.
pub(super) fn generate(random: &mut Random, number: usize, sketch: &Value, meshes: &[Mesh]) -> Option<Value> {
    let mut samplers = Vec::new();
    let mut channels = Vec::new();
    let mut targeted = Vec::new();
    for _ in 0..1 + random.below(4) {
        let node_index = random.below(list(&sketch["nodes"]).len());
        let node = &sketch["nodes"][node_index];
        let material = random.below(list(&sketch["materials"]).len());
        let targets = node.get("mesh").map_or(0, |mesh| meshes[index(mesh)].targets);
        let path =
            random.pick(&["translation", "rotation", "rotation", "scale", "weights", "weights", "color", "offset"]);
        let pointer = match path {
            "color" => format!("/materials/{material}/pbrMetallicRoughness/baseColorFactor"),
            "offset" => format!(
                "/materials/{material}/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset"
            ),
            _ => format!("/nodes/{node_index}/{path}"),
        };
        let exists = match path {
            "color" | "offset" => sketch.pointer(&pointer).is_some(),
            "weights" => targets > 0,
            _ => node.get("matrix").is_none(),
        };
        if exists && !targeted.contains(&pointer) {
            let target = match pointer.starts_with("/nodes") && random.chance(0.9) {
                true => json!({ "node": node_index, "path": path }),
                false => {
                    json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } })
                }
            };
            channels.push(json!({ "sampler": samplers.len(), "target": target }));
            samplers.push(sampler(random, path, targets));
            targeted.push(pointer);
        }
    }
    (!channels.is_empty())
        .then(|| json!({ "name": format!("clip{number}"), "samplers": samplers, "channels": channels }))
}

fn sampler(random: &mut Random, path: &str, targets: usize) -> Value {
    let keys = random.pick(&[1, 2, 3, 12]);
    let interpolation = random.pick(&["LINEAR", "LINEAR", "STEP", "CUBICSPLINE"]);
    let is_cubic = interpolation == "CUBICSPLINE";
    let start = random.pick(&[0.0, 0.0, 0.3]);
    let step = random.pick(&[1.0 / 30.0, 0.37]);
    let is_constant = random.chance(0.15);
    let times = Vec::from_iter((0..keys.max(1 + usize::from(is_cubic))).map(|key| start + step * key as f32));
    let base_rotation = random.rotation();
    let drift = random.vector(-0.3, 0.3);
    let mut values = Vec::new();
    for &time in &times {
        let offset = if is_constant { Vec3::ZERO } else { drift * time.sin() + random.vector(0.0, 0.1) };
        let value = match path {
            "translation" => (base_rotation * Vec3::ONE + offset).to_array().to_vec(),
            "rotation" => (base_rotation * Quat::from_scaled_axis(4.0 * offset)).to_array().to_vec(),
            "scale" => (1.0 + offset).to_array().to_vec(),
            "weights" => meshes::weights(random, targets),
            "color" => (0.5 + offset).extend(1.0).to_array().to_vec(),
            _ => vec![offset.x, offset.y],
        };
        let tangent = vec![0.05; if is_cubic { value.len() } else { 0 }];
        values.extend([&tangent[..], &value, &tangent].concat());
    }
    let output = match path {
        "weights" => scalars(&values),
        "offset" => floats::<2>(values.as_chunks().0),
        "rotation" | "color" => floats::<4>(values.as_chunks().0),
        _ => floats::<3>(values.as_chunks().0),
    };
    json!({ "input": scalars(&times), "output": output, "interpolation": interpolation })
}
