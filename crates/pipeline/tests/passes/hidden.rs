//! Simplifying by what shows, and removing what never does.

use glam::Vec3;

use crate::support::*;

/// Returns a closed cube of six primitives that face outwards.
fn cube() -> Vec<Value> {
    let face = |axis: usize, side: f32| {
        surface(1, move |uv| {
            let mut point = [side, (uv.x * 2.0 - 1.0) * side, uv.y * 2.0 - 1.0];
            point.rotate_right(axis);
            Vec3::from(point)
        })
    };
    (0..6).map(|at| painted(face(at / 2, [1.0, -1.0][at % 2]), 0)).collect()
}

fn boxed_ball(material: Value) -> Value {
    let meshes = [json!({ "primitives": cube() }), mesh(ball([0.0; 3], 0.5))];
    json!({ "nodes": [{ "mesh": 0 }, { "mesh": 1 }], "meshes": meshes, "materials": [material] })
}

fn triangles(input: &Value) -> u64 {
    run_keys(input, json!({ "remove-hidden": true })).1.output.triangles
}

#[test]
fn only_an_opaque_shell_hides_what_is_inside() {
    assert_eq!(triangles(&boxed_ball(json!({}))), 12);
    let glass = json!({ "extensions": { "KHR_materials_transmission": { "transmissionFactor": 1 } } });
    for material in [json!({ "alphaMode": "BLEND" }), json!({ "alphaMode": "MASK" }), glass] {
        assert_eq!(triangles(&boxed_ball(material)), 12 + 128);
    }
}

#[test]
fn a_part_that_moves_out_or_has_a_copy_outside_stays() {
    let mut moving = boxed_ball(json!({}));
    moving["animations"] = json!([clip(&[(1, "translation", &[0.0, 1.0], floats(&[[0.0; 3], [3.0, 0.0, 0.0]]))])]);
    assert_eq!(triangles(&moving), 12 + 128);
    let mut copied = boxed_ball(json!({}));
    copied["nodes"].as_array_mut().unwrap().push(json!({ "mesh": 1, "translation": [4, 0, 0] }));
    assert_eq!(triangles(&copied), 12 + 2 * 128);
}

#[test]
fn a_budget_keeps_a_small_part_that_has_contrast_longer_than_one_that_has_none() {
    let eyes = [painted(ball([0.3, 0.5, 0.25], 0.02), 1), painted(ball([0.7, 0.5, 0.25], 0.02), 0)];
    let primitives = [&[painted(bump(32), 0)], &eyes[..]].concat();
    let input = json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": primitives }], "materials": [red(1.0), red(0.0)] });
    let (output, _) = run_keys(&input, json!({ "triangle-budget": 300 }));
    let near = |x: f64| {
        let is_near = |corner: &Corner| corner.position.distance(glam::DVec3::new(x, 0.5, 0.25)) < 0.025;
        output.draw(Pose::Rest).iter().filter(|element| element.corners.iter().all(is_near)).count()
    };
    assert!(near(0.3) > near(0.7) + 2, "{} and {}", near(0.3), near(0.7));
}
