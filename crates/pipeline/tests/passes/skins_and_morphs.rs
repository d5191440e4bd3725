//! Skinned meshes and morph targets.

use crate::support::*;

#[test]
fn inverse_bind_matrices_dequantize_a_skinned_mesh() {
    let output = survives(&rig(surface(1, |uv| (uv + 0.5).extend(0.25))), 4.0 * STEP);
    assert!(output["skins"][0]["inverseBindMatrices"].is_number());
}

#[test]
fn one_mesh_is_drawn_once_with_each_skin() {
    let mut input = rig(square());
    input["nodes"].as_array_mut().unwrap().push(json!({ "mesh": 0, "skin": 1 }));
    input["skins"].as_array_mut().unwrap().push(json!({ "joints": [2, 1] }));
    survives(&input, 4.0 * STEP);
}

#[test]
fn eight_influences_and_high_joints_survive_and_sum_to_one() {
    let sets = json!({
        "JOINTS_0": accessor::<u16, 4>(&[[0, 1, 2, 3]; 4]),
        "JOINTS_1": accessor::<u16, 4>(&[[4, 5, 6, 299]; 4]),
        "WEIGHTS_0": floats(&[[0.13; 4]; 4]),
        "WEIGHTS_1": floats(&[[0.12; 4]; 4]),
    });
    let joints = (0..300).map(|joint| json!({ "translation": [0, 0, f64::from(joint) / 300.0] }));
    let input = json!({
        "nodes": Vec::from_iter(joints.chain([json!({ "mesh": 0, "skin": 0 })])),
        "meshes": [mesh(with(square(), json!({ "attributes": sets })))],
        "skins": [{ "joints": Vec::from_iter(0..300) }],
    });
    let output = survives_with(&input, 0.004, |_| {});
    let weights = ["WEIGHTS_0", "WEIGHTS_1"]
        .map(|set| output.values(&output.primitives()[0]["attributes"][set]).remove(0))
        .concat();
    assert!(weights.iter().all(|&weight| weight > 0.1));
    assert_eq!(weights.iter().map(|weight| (weight * 255.0).round()).sum::<f64>(), 255.0);
}

#[test]
fn large_deltas_and_all_sources_of_weights_survive() {
    let turn = json!({ "POSITION": floats(&[[0.0, 0.0, 0.0], [-1.9, 0.0, 0.4]].repeat(2)), "NORMAL": floats(&[[0.4, 0.0, -1.9]; 4]) });
    let spike = json!({ "POSITION": floats(&[[0.0; 3], [0.0; 3], [0.0; 3], [0.0, 0.0, 4.0]]) });
    let names = json!({ "targetNames": ["turn", "spike"] });
    let input = json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 0, "weights": [0, 1], "children": [2] }, { "mesh": 0, "translation": [2, 0, 0] }],
        "meshes": [{ "primitives": [with(square(), json!({ "targets": [turn, spike] }))], "weights": [1, 0], "extras": names }],
        "animations": [clip(&[(2, "weights", &[0.0, 1.0], scalars(&[1.0, 0.0, 1.0, 1.0])), (1, "weights", &[1.0], scalars(&[1.0, 1.0]))])],
    });
    assert_eq!(survives(&input, 2.0 * STEP)["meshes"][0]["extras"], names);
}

#[test]
fn vertices_that_a_morph_target_separates_are_not_welded() {
    let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]].repeat(2);
    let lift = [[[0.0; 3]; 3], [[0.0, 0.0, 1.0]; 3]].concat();
    let primitive =
        json!({ "attributes": { "POSITION": floats(&corners) }, "targets": [{ "POSITION": floats(&lift) }] });
    survives(&json!({ "nodes": [{ "mesh": 0, "weights": [0.5] }], "meshes": [mesh(primitive)] }), STEP);
}

#[test]
fn a_mesh_that_is_a_point_at_rest_keeps_the_shape_of_its_target() {
    let shape = floats(&[[0.0; 3], [0.01, 0.0, 0.0], [0.0, 0.01, 0.0]]);
    let point = json!({ "attributes": { "POSITION": floats(&[[0.0; 3]; 3]) }, "targets": [{ "POSITION": shape }] });
    survives(&with(single(point), json!({ "nodes": [{ "mesh": 0, "weights": [1] }] })), 1e-4);
}
