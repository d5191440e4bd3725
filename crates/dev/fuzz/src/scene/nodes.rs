//! Generates node hierarchies with mirroring and shear, and their meshes, skins, cameras and lights.

use glam::{Mat4, Vec3};
use gltfpack_testkit::floats;
use serde_json::{Value, json};

use super::Random;
use super::meshes::{self, JOINTS, Mesh};

pub(super) fn add(random: &mut Random, sketch: &mut Value, meshes: &[Mesh]) {
    let count = 1 + random.below(8);
    let mut nodes = Vec::<Value>::new();
    let mut roots = Vec::new();
    let mut skins = Vec::new();
    let mut root_of = Vec::new();
    for index in 0..count {
        nodes.push(node(random, index, meshes, sketch));
        let parent = (index > 0 && random.chance(0.6)).then(|| random.below(index));
        parent.into_iter().for_each(|parent| add_child(&mut nodes[parent], index));
        roots.extend(parent.is_none().then_some(index));
        root_of.push(parent.map_or(index, |parent| root_of[parent]));
    }
    for index in 0..count {
        let is_skinned = nodes[index]["mesh"].as_u64().is_some_and(|mesh| meshes[mesh as usize].is_skinned);
        if is_skinned && random.chance(0.9) {
            nodes[index]["skin"] = skins.len().into();
            skins.push(skin(random, &mut nodes, root_of[index]));
        }
    }
    let some_roots =
        Vec::from_iter(roots.iter().enumerate().filter(|&(at, _)| at == 0 || random.chance(0.5)).map(|(_, root)| root));
    let scenes = [json!({ "nodes": roots }), json!({ "nodes": some_roots })];
    sketch["scenes"] = json!(scenes[..random.pick(&[1, 1, 2])]);
    sketch["scene"] = 0.into();
    sketch["nodes"] = nodes.into();
    sketch["skins"] = skins.into();
}

fn add_child(parent: &mut Value, child: usize) {
    match &mut parent["children"] {
        Value::Array(children) => children.push(child.into()),
        none => *none = json!([child]),
    }
}

/// Returns a scale that may be non-uniform, which shears the rotated nodes below it.
fn scale(random: &mut Random) -> Vec3 {
    let size = if random.chance(0.5) { random.vector(0.6, 1.6) } else { Vec3::splat(random.between(0.6, 1.6)) };
    size * random.pick(&[Vec3::ONE, Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0), Vec3::NEG_ONE])
}

fn node(random: &mut Random, index: usize, meshes: &[Mesh], sketch: &mut Value) -> Value {
    let mut node = random.object(format!("n{index}"));
    if random.chance(0.15) {
        let matrix = Mat4::from_scale_rotation_translation(scale(random), random.rotation(), random.vector(-2.0, 2.0));
        node["matrix"] = json!(matrix.to_cols_array());
    } else {
        // Every node gets a translation, since copies of a mesh in one place would z-fight.
        node["translation"] = json!(random.vector(-2.0, 2.0).to_array());
        random.maybe_set(0.5, &mut node, "rotation", |random| json!(random.rotation().to_array()));
        random.maybe_set(0.5, &mut node, "scale", |random| json!(scale(random).to_array()));
    }
    if index == 0 || random.chance(0.7) {
        let number = random.below(meshes.len());
        let Mesh { is_skinned, targets, .. } = meshes[number];
        node["mesh"] = number.into();
        random.maybe_set(0.3 * targets.min(1) as f32, &mut node, "weights", |random| {
            meshes::weights(random, targets).into()
        });
        random.maybe_extend(if is_skinned { 0.0 } else { 0.12 }, &mut node, "EXT_mesh_gpu_instancing", instances);
    }
    random.maybe_set(0.05, &mut node, "camera", |_| {
        sketch["cameras"] =
            json!([{ "type": "perspective", "perspective": { "yfov": 0.8, "znear": 0.1, "zfar": 99 } }]);
        0.into()
    });
    random.maybe_extend(0.05, &mut node, "KHR_lights_punctual", |_| {
        let light = json!({ "type": "spot", "intensity": 0.1, "spot": { "outerConeAngle": 0.5 } });
        sketch["extensions"]["KHR_lights_punctual"] = json!({ "lights": [light] });
        json!({ "light": 0 })
    });
    random.maybe_extend(0.03, &mut node, "KHR_node_visibility", |_| json!({ "visible": true }));
    node
}

fn instances(random: &mut Random) -> Value {
    let copies = 0..1 + random.below(3);
    let mut attributes =
        json!({ "TRANSLATION": floats(&Vec::from_iter(copies.clone().map(|_| random.vector(-2.0, 2.0).to_array()))) });
    random.maybe_set(0.5, &mut attributes, "ROTATION", |random| {
        floats(&Vec::from_iter(copies.clone().map(|_| random.rotation().to_array())))
    });
    random.maybe_set(0.5, &mut attributes, "SCALE", |random| {
        floats(&Vec::from_iter(copies.map(|_| random.vector(0.5, 1.5).to_array())))
    });
    json!({ "attributes": attributes })
}

/// Adds a chain of joints below `root`.
fn skin(random: &mut Random, nodes: &mut Vec<Value>, root: usize) -> Value {
    let joints = Vec::from_iter(nodes.len()..nodes.len() + JOINTS);
    for &joint in &joints {
        add_child(&mut nodes[if joint == joints[0] { root } else { joint - 1 }], joint);
        let mut node = random.object(format!("joint{joint}"));
        node["translation"] = json!(random.vector(-0.3, 0.3).to_array());
        nodes.push(node);
    }
    let mut skin = json!({ "joints": joints });
    random.maybe_set(0.3, &mut skin, "skeleton", |_| root.into());
    random.maybe_set(0.8, &mut skin, "inverseBindMatrices", |random| {
        let rotation = random.rotation();
        floats(
            &[(); JOINTS].map(|()| Mat4::from_rotation_translation(rotation, random.vector(-0.2, 0.2)).to_cols_array()),
        )
    });
    skin
}
