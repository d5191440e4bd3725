//! The bounds that a viewer computes if it uses only the node of an instanced mesh and ignores the instances.

use glam::DVec3;

use crate::support::*;

const INSTANCING: &str = "EXT_mesh_gpu_instancing";

fn bounds(model: &Model) -> [DVec3; 2] {
    let corners = Vec::from_iter(model.draw(Pose::Rest).into_iter().flat_map(|element| element.corners));
    [DVec3::min, DVec3::max].map(|pick| corners.iter().map(|corner| corner.position).reduce(pick).unwrap())
}

fn bounds_without_instances(mut model: Model) -> [DVec3; 2] {
    assert!(model.uses(INSTANCING));
    model.json["nodes"].as_array_mut().unwrap().iter_mut().for_each(|node| node["extensions"] = json!({}));
    bounds(&model)
}

#[track_caller]
fn assert_close(actual: [DVec3; 2], expected: [DVec3; 2], tolerance: f64) {
    assert!((0..2).all(|end| actual[end].distance(expected[end]) < tolerance), "{actual:?} is not {expected:?}");
}

#[test]
fn the_dequantization_is_on_the_node_and_not_in_the_instances() {
    let attributes = json!({
        "TRANSLATION": floats(&[[0.0, 0.0, 0.0], [5.0, 1.0, 0.0]]),
        "ROTATION": floats(&[[0.0, 0.0, 0.0, 1.0], [0.6, 0.0, 0.0, 0.8]]),
        "SCALE": floats(&[[1.0, 1.0, 1.0], [0.5, 1.0, 2.0]]),
    });
    let node = json!({ "mesh": 0, "name": "copies", "translation": [0, 2, 0], "extensions": { INSTANCING: { "attributes": attributes } } });
    let input = with(single(ball([1.0, 2.0, 3.0], 0.7)), json!({ "nodes": [node] }));
    let expected = bounds_without_instances(Model::of(&input));
    assert_close(bounds_without_instances(survives(&input, STEP)), expected, STEP);

    let kept = survives_with(&input, STEP, |options| options.keep.named_nodes = true);
    assert!(kept.named("nodes", "copies")["extensions"][INSTANCING].is_object());
    assert_close(bounds_without_instances(kept), expected, STEP);
}

#[test]
fn the_copies_that_determine_the_bounds_remain_nodes() {
    let around = |i: u32| {
        let rotation = glam::DQuat::from_rotation_y(f64::from(i) * 0.7);
        let scale = [0.3, 0.2 + 0.1 * f64::from(i % 3), 0.3];
        json!({ "mesh": 1, "translation": (rotation * DVec3::X * 4.0).to_array(), "rotation": rotation.to_array(), "scale": scale })
    };
    let nodes = Vec::from_iter((0..40).map(around).chain([json!({ "mesh": 0 })]));
    let input = json!({ "nodes": nodes, "meshes": [mesh(square()), mesh(ball([0.0, 0.0, 1.0], 1.0))] });
    for level in [Level::Basic, Level::High] {
        let output = survives_with(&input, 2.0 * STEP, |options| {
            options.copies.instance = true;
            options.compression.level = level;
        });
        assert!(draw_calls(&output) <= 2 + 7);
        assert_close(bounds_without_instances(output), bounds(&Model::of(&input)), 0.01);
    }
}

#[test]
fn copies_inside_the_bounds_are_all_instances() {
    let copy = |x: f64, scale: f64| json!({ "mesh": 1, "translation": [x, 0.5, 0], "scale": [scale, scale, scale] });
    let nodes = [json!({ "mesh": 0, "scale": [9, 1, 1] }), copy(2.0, 0.2), copy(5.0, 0.4), copy(7.0, 0.3)];
    let input = json!({ "nodes": nodes, "meshes": [mesh(square()), mesh(ball([0.0, 0.0, 1.0], 1.0))] });
    let output = survives_with(&input, 2.0 * STEP, |options| options.copies.instance = true);
    assert_eq!(draw_calls(&output), 2);
    assert_close(bounds_without_instances(output), bounds(&Model::of(&input)), 2.0 * STEP);
}

#[test]
fn a_scene_of_only_instances_keeps_its_bounding_sphere() {
    let copy = |i: u32| json!({ "mesh": 0, "translation": [i % 3 * 4, i / 3 % 3 * 4, i / 9 * 4] });
    let input = with(single(ball([0.0; 3], 1.0)), json!({ "nodes": Vec::from_iter((0..27).map(copy)) }));
    let output = survives_with(&input, STEP, |options| options.copies.instance = true);
    assert_eq!(draw_calls(&output), 1);
    let [min, max] = bounds_without_instances(output);
    let radius = 1.0 + 4.0 * 3f64.sqrt();
    assert!(min.midpoint(max).distance(DVec3::splat(4.0)) < 0.01 && ((max - min).x / 2.0 - radius).abs() < 0.1);
}
