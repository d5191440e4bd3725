//! Writing `KHR_draco_mesh_compression`.

use std::collections::BTreeSet;

use crate::support::*;

const DRACO: &str = "KHR_draco_mesh_compression";

#[track_caller]
fn survives_draco(input: &Value, distance: f64) -> Model {
    let (output, _) = run_keys(input, json!({ "draco": true }));
    assert!(output.primitives().iter().all(|primitive| primitive["extensions"][DRACO].is_object()));
    assert_same_scene(&Model::of(input), &decoded(&output), distance);
    output
}

#[test]
fn a_textured_mesh_needs_no_other_extension() {
    let input = with_materials(single(painted(ball([3.0, 0.0, 1.0], 1.0), 0)), &[textured(json!({}))]);
    assert_eq!(required(&survives_draco(&input, STEP)), [DRACO]);
}

#[test]
fn accessors_state_the_counts_and_the_bounds_that_the_stream_decodes_to() {
    let output = survives_draco(&single(ball([0.0; 3], 1.0)), STEP);
    let plain = decoded(&output);
    let describe = |model: &Model| {
        let primitive = model.primitives()[0];
        let [positions, indices] =
            [&primitive["attributes"]["POSITION"], &primitive["indices"]].map(|at| model.follow("accessors", at));
        [&positions["count"], &positions["min"], &positions["max"], &indices["count"]].map(Value::clone)
    };
    assert_eq!(describe(&output), describe(&plain));
}

#[test]
fn meshes_of_different_sizes_meet_in_equal_positions() {
    let strip = |width: f32| surface(8, |uv| [0.123_456 + uv.x * width, uv.y, (uv.y * 7.0).sin() * 0.1].into());
    let [left, right] = [-3.7, 0.31].map(strip);
    let input = json!({ "nodes": [{ "mesh": 0, "name": "a" }, { "mesh": 1, "name": "b" }], "meshes": [mesh(left), mesh(right)] });
    let output = decoded(&run_keys(&input, json!({ "draco": true, "keep-named-nodes": true })).0);
    let [first, second] = [0, 1].map(|index| {
        let positions = output.values(&output.primitives()[index]["attributes"]["POSITION"]);
        BTreeSet::from_iter(positions.iter().map(|position| format!("{position:?}")))
    });
    assert_eq!(first.intersection(&second).count(), 9);
}

#[test]
fn skins_morph_targets_and_instances_survive() {
    survives_draco(&rig(square()), 4.0 * STEP);
    survives_draco(&morphing(), 4.0 * STEP);
    let instancing = json!({ "attributes": { "TRANSLATION": floats(&[[0.0; 3], [2.0, 0.0, 0.0]]) } });
    let mut instanced = single(bump(3));
    instanced["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": instancing });
    assert!(survives_draco(&instanced, STEP).uses("EXT_mesh_gpu_instancing"));
}

#[test]
fn a_triangle_that_only_a_morph_target_opens_is_kept() {
    let points = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    let deltas = [[0.0; 3], [0.0; 3], [0.0; 3], [1.0, 0.0, 0.0]];
    let primitive = json!({ "attributes": { "POSITION": floats(&points) }, "indices": indices(&[0, 1, 2, 1, 3, 2]), "targets": [{ "POSITION": floats(&deltas) }] });
    let mut input = single(primitive);
    input["meshes"][0]["weights"] = json!([1]);
    survives_draco(&input, STEP);
}

#[test]
fn custom_attributes_keep_every_bit() {
    let values = [0.1, -7.25, 1e-20, 3.0];
    for values in [values, [4.0, 5.0, 6.0, 1000.0]] {
        let output = decoded(&survives_draco(&single(attribute(square(), "_HEAT", scalars(&values))), STEP));
        let stored = output.values(&output.primitives()[0]["attributes"]["_HEAT"]).concat();
        assert!(values.iter().all(|&value| stored.contains(&value.into())), "{stored:?}");
    }
}

#[test]
fn blended_triangles_keep_their_order() {
    let input = with(single(painted(bump(5), 0)), json!({ "materials": [{ "alphaMode": "BLEND" }] }));
    let centres = |model: &Model| {
        let primitive = model.primitives()[0];
        let positions = model.values(&primitive["attributes"]["POSITION"]);
        let corners = model.values(&primitive["indices"]).concat();
        let centre =
            |triangle: &[f64]| [0, 1].map(|axis| triangle.iter().map(|&at| positions[at as usize][axis]).sum::<f64>());
        Vec::from_iter(corners.chunks(3).map(|triangle| centre(triangle).map(|sum| (sum * 5.0).round())))
    };
    assert_eq!(centres(&decoded(&survives_draco(&input, STEP))), centres(&Model::of(&input)));
}

#[test]
fn tangents_keep_their_handedness() {
    let primitive = attribute(square(), "TANGENT", floats(&[[1.0, 0.0, 0.0, -1.0]; 4]));
    let input = with_materials(single(painted(primitive, 0)), &[json!({ "normalTexture": { "index": 0 } })]);
    let output = decoded(&survives_draco(&input, STEP));
    assert_eq!(output.values(&output.primitives()[0]["attributes"]["TANGENT"])[0], [1.0, 0.0, 0.0, -1.0]);
}

#[test]
fn points_stay_outside_draco_and_meshopt_can_take_them() {
    let cloud = with(bump(20), json!({ "mode": 0, "indices": null }));
    let input = json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [square(), cloud] }] });
    let (output, _) = run_keys(&input, json!({ "draco": true, "compress-more": true }));
    assert!(output.uses("EXT_meshopt_compression"));
    assert_eq!(
        Vec::from_iter(output.primitives().iter().map(|primitive| primitive["extensions"][DRACO].is_object())),
        [true, false]
    );
    assert_same_scene(&Model::of(&input), &decoded(&output), STEP);
}

#[test]
fn data_that_depends_on_the_order_is_an_error() {
    let input = single(bump(4));
    for (key, value) in [("meshlets", json!(true)), ("extra-indices", json!("shadow")), ("strips", json!(true))] {
        assert!(error_with_keys(&input, json!({ "draco": true, key: value })).starts_with("--draco cannot go with"));
    }
    let (with_meshlets, _) = run_keys(&input, json!({ "meshlets": true }));
    let repack = |config: Value| try_pack(&with_meshlets.bytes, &keys(config)).map(|(model, _)| model);
    assert!(repack(json!({ "draco": true })).err().unwrap().to_string().contains("--drop-derived"));
    assert!(repack(json!({ "draco": true, "drop-derived": true })).unwrap().uses(DRACO));
    assert!(repack(json!({ "for": "blender" })).unwrap().uses("GPRS_meshlets"));
}
