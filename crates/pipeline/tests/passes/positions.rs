//! Quantization of positions.

use glam::DVec3;

use crate::support::*;

fn position_type(model: &Model) -> &Value {
    &model.follow("accessors", &model.primitives()[0]["attributes"]["POSITION"])["componentType"]
}

#[test]
fn the_default_is_quantized_and_compressed() {
    let output = survives(&single(bump(6)), STEP);
    assert_eq!(output["extensionsRequired"], json!(["EXT_meshopt_compression", "KHR_mesh_quantization"]));
    assert_eq!(position_type(&output), 5123);
}

#[test]
fn small_parts_of_a_large_scene_keep_their_shape() {
    let ground = surface(1, |uv| (uv * 2000.0 - 1000.0).extend(0.0));
    let input = json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1 }],
        "meshes": [mesh(ground), mesh(ball([3.0, 1.0, 2.0], 0.12))],
    });
    let (output, report) = run(&input, |_| {});
    let near = output
        .draw(Pose::Rest)
        .into_iter()
        .flat_map(|element| element.corners)
        .filter(|corner| corner.position.length() < 10.0);
    let radii: Vec<f64> = near.map(|corner| corner.position.distance(DVec3::new(3.0, 1.0, 2.0))).collect();
    assert_eq!(radii.len(), 8 * 8 * 6);
    assert!(radii.iter().all(|radius| (radius - 0.12).abs() < 0.002), "{radii:?}");
    assert!(codes(report.notes()).contains(&"positions-refined"));

    let (_, report) = run(&input, |options| options.quantization.position_bits = Some(14));
    assert_eq!(codes(report.warnings()), ["coarse-positions"]);
}

#[test]
fn a_mesh_that_its_node_magnifies_gets_a_finer_grid() {
    let input = json!({
        "nodes": [{ "mesh": 0, "scale": [0.01, 0.01, 0.01] }, { "mesh": 1 }],
        "meshes": [mesh(ball([0.0; 3], 100.0)), mesh(ball([0.0; 3], 2.0))],
    });
    survives(&input, STEP);
}

#[test]
fn shared_borders_do_not_crack() {
    let left = surface(3, |uv| (uv * 0.371).extend(0.013 * uv.y));
    let right = surface(3, |uv| glam::Vec3::new(0.371 + uv.x * 900.0, uv.y * 0.371, 0.013 * uv.y));
    let input = json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1 }],
        "meshes": [mesh(painted(left, 0)), mesh(painted(right, 1))],
        "materials": [red(0.1), red(0.2)],
    });
    let distinct_positions = |model: &Model| {
        let corners = model.draw(Pose::Rest).into_iter().flat_map(|element| element.corners);
        corners
            .map(|corner| corner.position.to_array().map(f64::to_bits))
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    };
    assert_eq!(distinct_positions(&Model::of(&input)), 28);
    assert_eq!(distinct_positions(&run(&input, |_| {}).0), 28);
}

#[test]
fn translations_in_the_millions_keep_their_precision() {
    let far = json!([6378137.123, -4123456.789, 1234567.891]);
    survives(&json!({ "nodes": [{ "mesh": 0, "translation": far }], "meshes": [mesh(bump(3))] }), STEP);
    let input = json!({
        "nodes": [{ "children": [1, 2], "translation": far }, { "mesh": 0 }, { "mesh": 1, "translation": [2, 0, 0] }],
        "meshes": [mesh(bump(3)), mesh(bump(2))],
    });
    survives(&input, STEP);
}

#[test]
fn every_kind_of_node_dequantizes_its_mesh() {
    let rotation = [0.0, 0.6, 0.0, 0.8];
    let sheared = json!([1, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, -2, 0, 1, 2, 3, 1]);
    let copies = json!({ "attributes": { "ROTATION": floats(&[rotation, [0.0, 0.0, 0.0, 1.0]]) } });
    let input = json!({
        "nodes": [
            { "mesh": 0, "rotation": rotation, "scale": [1, 2, -1], "children": [1] },
            { "mesh": 0, "matrix": sheared },
            { "mesh": 0 },
            { "mesh": 0, "translation": [0, -2, 0], "extensions": { "EXT_mesh_gpu_instancing": copies } },
        ],
        "meshes": [mesh(ball([0.5, 0.2, 0.1], 0.3))],
        "animations": [clip(&[(2, "scale", &[0.0, 1.0], floats(&[[1.0; 3], [2.0; 3]]))])],
    });
    survives(&input, 2.0 * STEP);
}

#[test]
fn bounds_describe_the_stored_values() {
    for format in [PositionFormat::Integer, PositionFormat::Float] {
        let (output, _) =
            run(&single(ball([0.3, 7.0, -2.0], 0.9)), |options| options.quantization.position_format = format);
        let link = &output.primitives()[0]["attributes"]["POSITION"];
        for axis in 0..3 {
            let values = output.values(link).into_iter().map(|position| position[axis] as f32);
            let stated = ["min", "max"].map(|key| output.follow("accessors", link)[key][axis].as_f64().unwrap() as f32);
            assert_eq!(stated, [f32::min, f32::max].map(|pick| values.clone().reduce(pick).unwrap()));
        }
    }
}

#[test]
fn a_volume_keeps_its_world_space_thickness() {
    let glass = json!({ "extensions": { "KHR_materials_volume": { "thicknessFactor": 0.5 } } });
    let input = json!({
        "nodes": [{ "mesh": 0, "scale": [0.3, 0.3, 0.3] }, { "mesh": 0, "translation": [3, 0, 0], "scale": [2, 2, 2] }],
        "meshes": [mesh(painted(ball([0.0; 3], 0.5), 0))],
        "materials": [glass],
    });
    let output = survives(&input, STEP);
    let scales = (0..output.count("nodes")).map(|node| output.world(node, Pose::Rest).x_axis.length());
    assert_eq!(Vec::from_iter(scales), [0.3, 2.0]);
    assert_eq!(output["materials"][0], glass);
}

#[test]
fn the_weld_tolerance_closes_a_gap() {
    let points =
        [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.003, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.003, 0.0]];
    let input = single(json!({ "attributes": { "POSITION": floats(&points) } }));
    assert_eq!(run(&input, |_| {}).1.output.vertices, 6);
    assert_eq!(run(&input, |options| options.mesh.weld_tolerance = Some(0.01)).1.output.vertices, 4);
}

#[test]
fn positions_on_a_regular_grid_are_quantized_without_error() {
    let steps = |input: &Value, distance: f64| {
        let output = survives(input, STEP);
        assert_same_scene(&Model::of(input), &output, distance);
        output.follow("accessors", &output.primitives()[0]["attributes"]["POSITION"])["max"].clone()
    };
    let terraces = surface(7, |uv| (uv * 2.1 - 0.4).extend(if uv.x > 0.5 { 0.6 } else { 0.0 }));
    let (coarse, _) = run(&single(terraces.clone()), |options| options.quantization.position_bits = Some(6));
    assert_same_scene(&Model::of(&single(terraces.clone())), &coarse, 1e-5);
    assert_eq!(steps(&single(terraces), 1e-5), json!([7, 7, 2]));
    assert_eq!(steps(&single(bump(7)), STEP)[0], 16383);
}
