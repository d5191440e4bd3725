//! What a viewer sees that takes the bounds of an instanced mesh from its node alone.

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
fn assert_close(found: [DVec3; 2], expected: [DVec3; 2], tolerance: f64) {
    assert!((0..2).all(|end| found[end].distance(expected[end]) < tolerance), "{found:?} is not {expected:?}");
}

#[test]
fn the_dequantization_is_on_the_node_and_not_in_the_instances() {
    let attributes = json!({
        "TRANSLATION": floats(&[[0.0, 0.0, 0.0], [5.0, 1.0, 0.0]]),
        "ROTATION": floats(&[[0.0, 0.0, 0.0, 1.0], [0.6, 0.0, 0.0, 0.8]]),
        "SCALE": floats(&[[1.0, 1.0, 1.0], [0.5, 1.0, 2.0]]),
    });
    let node = json!({ "mesh": 0, "name": "copies", "translation": [0, 2, 0], "extensions": { INSTANCING: { "attributes": attributes } } });
    let sketch = with(single(ball([1.0, 2.0, 3.0], 0.7)), json!({ "nodes": [node] }));
    let expected = bounds_without_instances(Model::of(&sketch));
    assert_close(bounds_without_instances(survives(&sketch, STEP)), expected, STEP);

    let kept = survives_with(&sketch, STEP, |to| to.keep.named_nodes = true);
    assert!(kept.named("nodes", "copies")["extensions"][INSTANCING].is_object());
    assert_close(bounds_without_instances(kept), expected, STEP);
}

#[test]
fn the_copies_that_decide_the_bounds_are_not_left_out_of_them() {
    let around = |at: u32| {
        let turn = glam::DQuat::from_rotation_y(f64::from(at) * 0.7);
        let scale = [0.3, 0.2 + 0.1 * f64::from(at % 3), 0.3];
        json!({ "mesh": 1, "translation": (turn * DVec3::X * 4.0).to_array(), "rotation": turn.to_array(), "scale": scale })
    };
    let nodes = Vec::from_iter((0..40).map(around).chain([json!({ "mesh": 0 })]));
    let sketch = json!({ "nodes": nodes, "meshes": [mesh(square()), mesh(ball([0.0, 0.0, 1.0], 1.0))] });
    for level in [Level::Basic, Level::High] {
        let output =
            survives_with(&sketch, 2.0 * STEP, |to| (to.copies.instance, to.compression.level) = (true, level));
        assert!(draw_calls(&output) <= 2 + 7);
        assert_close(bounds_without_instances(output), bounds(&Model::of(&sketch)), 0.01);
    }
}

#[test]
fn copies_inside_the_bounds_are_all_instances() {
    let copy = |x: f64, scale: f64| json!({ "mesh": 1, "translation": [x, 0.5, 0], "scale": [scale, scale, scale] });
    let nodes = [json!({ "mesh": 0, "scale": [9, 1, 1] }), copy(2.0, 0.2), copy(5.0, 0.4), copy(7.0, 0.3)];
    let sketch = json!({ "nodes": nodes, "meshes": [mesh(square()), mesh(ball([0.0, 0.0, 1.0], 1.0))] });
    let output = survives_with(&sketch, 2.0 * STEP, |to| to.copies.instance = true);
    assert_eq!(draw_calls(&output), 2);
    assert_close(bounds_without_instances(output), bounds(&Model::of(&sketch)), 2.0 * STEP);
}

#[test]
fn a_scene_of_only_copies_is_framed_whole() {
    let copy = |at: u32| json!({ "mesh": 0, "translation": [at % 3 * 4, at / 3 % 3 * 4, at / 9 * 4] });
    let sketch = with(single(ball([0.0; 3], 1.0)), json!({ "nodes": Vec::from_iter((0..27).map(copy)) }));
    let output = survives_with(&sketch, STEP, |to| to.copies.instance = true);
    assert_eq!(draw_calls(&output), 1);
    let [min, max] = bounds_without_instances(output);
    let radius = 1.0 + 4.0 * 3f64.sqrt();
    assert!(min.midpoint(max).distance(DVec3::splat(4.0)) < 0.01 && ((max - min).x / 2.0 - radius).abs() < 0.1);
}
