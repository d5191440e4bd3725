//! Hierarchies with mirrors and shear, and what hangs on them.

use glam::{Mat4, Vec3};
use gltfpack_testkit::floats;
use serde_json::{Value, json};

use super::Dice;
use super::meshes::{self, JOINTS, Mesh};

pub(super) fn add(dice: &mut Dice, sketch: &mut Value, meshes: &[Mesh]) {
    let count = 1 + dice.below(8);
    let mut nodes = Vec::<Value>::new();
    let mut roots = Vec::new();
    let mut skins = Vec::new();
    // The root of each node's tree.
    let mut trees = Vec::new();
    for index in 0..count {
        nodes.push(node(dice, index, meshes, sketch));
        let parent = (index > 0 && dice.chance(0.6)).then(|| dice.below(index));
        parent.into_iter().for_each(|parent| adopt(&mut nodes[parent], index));
        roots.extend(parent.is_none().then_some(index));
        trees.push(parent.map_or(index, |parent| trees[parent]));
    }
    for index in 0..count {
        let is_skinned = nodes[index]["mesh"].as_u64().is_some_and(|mesh| meshes[mesh as usize].is_skinned);
        if is_skinned && dice.chance(0.9) {
            nodes[index]["skin"] = skins.len().into();
            skins.push(skin(dice, &mut nodes, trees[index]));
        }
    }
    let some =
        Vec::from_iter(roots.iter().enumerate().filter(|&(at, _)| at == 0 || dice.chance(0.5)).map(|(_, root)| root));
    let scenes = [json!({ "nodes": roots }), json!({ "nodes": some })];
    sketch["scenes"] = json!(scenes[..dice.pick(&[1, 1, 2])]);
    sketch["scene"] = 0.into();
    sketch["nodes"] = nodes.into();
    sketch["skins"] = skins.into();
}

fn adopt(parent: &mut Value, child: usize) {
    match &mut parent["children"] {
        Value::Array(children) => children.push(child.into()),
        none => *none = json!([child]),
    }
}

/// An uneven scale above a rotation is a shear.
fn scale(dice: &mut Dice) -> Vec3 {
    let size = if dice.chance(0.5) { dice.vector(0.6, 1.6) } else { Vec3::splat(dice.between(0.6, 1.6)) };
    size * dice.pick(&[Vec3::ONE, Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0), Vec3::NEG_ONE])
}

fn node(dice: &mut Dice, index: usize, meshes: &[Mesh], sketch: &mut Value) -> Value {
    let mut node = dice.object(format!("n{index}"));
    if dice.chance(0.15) {
        let matrix = Mat4::from_scale_rotation_translation(scale(dice), dice.rotation(), dice.vector(-2.0, 2.0));
        node["matrix"] = json!(matrix.to_cols_array());
    } else {
        // Always, since copies in one place would fight for their pixels.
        node["translation"] = json!(dice.vector(-2.0, 2.0).to_array());
        dice.perhaps(0.5, &mut node, "rotation", |dice| json!(dice.rotation().to_array()));
        dice.perhaps(0.5, &mut node, "scale", |dice| json!(scale(dice).to_array()));
    }
    if index == 0 || dice.chance(0.7) {
        let number = dice.below(meshes.len());
        let Mesh { is_skinned, targets, .. } = meshes[number];
        node["mesh"] = number.into();
        dice.perhaps(0.3 * targets.min(1) as f32, &mut node, "weights", |dice| meshes::weights(dice, targets).into());
        dice.extend(if is_skinned { 0.0 } else { 0.12 }, &mut node, "EXT_mesh_gpu_instancing", instances);
    }
    dice.perhaps(0.05, &mut node, "camera", |_| {
        sketch["cameras"] =
            json!([{ "type": "perspective", "perspective": { "yfov": 0.8, "znear": 0.1, "zfar": 99 } }]);
        0.into()
    });
    dice.extend(0.05, &mut node, "KHR_lights_punctual", |_| {
        let light = json!({ "type": "spot", "intensity": 0.1, "spot": { "outerConeAngle": 0.5 } });
        sketch["extensions"]["KHR_lights_punctual"] = json!({ "lights": [light] });
        json!({ "light": 0 })
    });
    dice.extend(0.03, &mut node, "KHR_node_visibility", |_| json!({ "visible": true }));
    node
}

fn instances(dice: &mut Dice) -> Value {
    let copies = 0..1 + dice.below(3);
    let mut all =
        json!({ "TRANSLATION": floats(&Vec::from_iter(copies.clone().map(|_| dice.vector(-2.0, 2.0).to_array()))) });
    dice.perhaps(0.5, &mut all, "ROTATION", |dice| {
        floats(&Vec::from_iter(copies.clone().map(|_| dice.rotation().to_array())))
    });
    dice.perhaps(0.5, &mut all, "SCALE", |dice| {
        floats(&Vec::from_iter(copies.map(|_| dice.vector(0.5, 1.5).to_array())))
    });
    json!({ "attributes": all })
}

/// Adds a chain of joints below `root`.
fn skin(dice: &mut Dice, nodes: &mut Vec<Value>, root: usize) -> Value {
    let joints = Vec::from_iter(nodes.len()..nodes.len() + JOINTS);
    for &joint in &joints {
        adopt(&mut nodes[if joint == joints[0] { root } else { joint - 1 }], joint);
        let mut node = dice.object(format!("joint{joint}"));
        node["translation"] = json!(dice.vector(-0.3, 0.3).to_array());
        nodes.push(node);
    }
    let mut skin = json!({ "joints": joints });
    dice.perhaps(0.3, &mut skin, "skeleton", |_| root.into());
    dice.perhaps(0.8, &mut skin, "inverseBindMatrices", |dice| {
        let turn = dice.rotation();
        floats(&[(); JOINTS].map(|()| Mat4::from_rotation_translation(turn, dice.vector(-0.2, 0.2)).to_cols_array()))
    });
    skin
}
