//! Turning, scaling and centring.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::support::*;

/// Returns the scene with all its roots under one more node.
fn under(input: &Value, mut parent: Value) -> Model {
    parent["children"] = Model::of(input)["scenes"][0]["nodes"].clone();
    let mut expected = input.clone();
    expected["nodes"].as_array_mut().unwrap().push(parent);
    Model::of(&expected)
}

#[track_caller]
fn assert_placed(input: &Value, config: Value, parent: Value) {
    assert_same_scene(&under(input, parent), &run_keys(input, config).0, 8.0 * STEP);
}

fn slab() -> Value {
    single(surface(2, |uv| [1.0 + 2.0 * uv.x, 4.0 + uv.y, 6.0].into()))
}

#[test]
fn each_pivot_moves_to_the_origin() {
    for (pivot, y) in [("center", -4.5), ("bottom", -4.0), ("top", -5.0)] {
        assert_placed(&slab(), json!({ "center": pivot }), json!({ "translation": [-2, y, -6] }));
    }
}

#[test]
fn a_model_is_turned_upright_then_rotated_then_fitted_and_then_centred() {
    let upright = json!({ "rotation": [-FRAC_1_SQRT_2, 0, 0, FRAC_1_SQRT_2] });
    assert_placed(&slab(), json!({ "up-axis": "z" }), upright);
    // The slab's point (x, y, z) goes to (x, z, -y), and then to (-y, z, -x).
    let all = json!({ "center": "bottom", "fit": 1, "rotate": [0, 90, 0], "up-axis": "z" });
    assert_placed(
        &slab(),
        all,
        json!({ "rotation": [-0.5, 0.5, 0.5, 0.5], "scale": [0.5, 0.5, 0.5], "translation": [2.25, -3, 1] }),
    );
}

#[test]
fn skins_and_morph_targets_follow_and_are_measured_as_they_are_drawn() {
    let mut skinned = rig(square());
    skinned["nodes"][1]["translation"] = json!([10, 0, 0]);
    let parent = json!({ "scale": [2, 2, 2], "translation": [-21, -1, -0.5] });
    assert_placed(&skinned, json!({ "scale": 2, "center": true }), parent);
    assert_placed(&morphing(), json!({ "scale": 0.5 }), json!({ "scale": [0.5, 0.5, 0.5] }));
}

#[test]
fn scenes_that_share_a_root_all_move() {
    let input = json!({
        "nodes": [{ "mesh": 0, "name": "shared" }, { "mesh": 0, "translation": [2, 0, 0] }],
        "meshes": [mesh(square())],
        "scenes": [{ "nodes": [0, 1] }, { "nodes": [0] }],
    });
    let (output, _) = run_keys(&input, json!({ "scale": 3, "keep-scene": true }));
    let scales = |scene: usize| {
        Vec::from_iter(
            list(&output["scenes"][scene]["nodes"]).iter().map(|node| output.follow("nodes", node)["scale"][0].clone()),
        )
    };
    assert_eq!([scales(0), scales(1)], [vec![json!(3); 2], vec![json!(3)]]);
}

#[test]
fn lights_cameras_and_volumes_keep_their_look_at_another_scale() {
    let range = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": "/extensions/KHR_lights_punctual/lights/0/range" } } });
    let volume = json!({ "KHR_materials_volume": { "thicknessFactor": 0.5, "attenuationDistance": 2 } });
    let lamp = |light: usize| json!({ "extensions": { "KHR_lights_punctual": { "light": light } } });
    let input = json!({
        "nodes": [{ "mesh": 0 }, { "camera": 0 }, lamp(0), lamp(1)],
        "meshes": [mesh(painted(square(), 0))],
        "materials": [{ "extensions": volume }],
        "cameras": [{ "type": "perspective", "perspective": { "yfov": 1, "znear": 0.5, "zfar": 8 } }],
        "extensions": { "KHR_lights_punctual": { "lights": [{ "type": "point", "range": 3 }, { "type": "directional", "intensity": 2 }] } },
        "animations": [{ "samplers": [{ "input": scalars(&[0.0, 1.0]), "output": scalars(&[1.0, 2.0]) }], "channels": [{ "sampler": 0, "target": range }] }],
    });
    let (output, _) = run_keys(&input, json!({ "scale": 10, "keep-scene": true }));
    let lights = json!([{ "type": "point", "range": 30, "intensity": 100 }, { "type": "directional", "intensity": 2 }]);
    assert_eq!(output["extensions"]["KHR_lights_punctual"]["lights"], lights);
    assert_eq!(output["cameras"][0]["perspective"], json!({ "yfov": 1, "znear": 5, "zfar": 80 }));
    assert_eq!(
        output["materials"][0]["extensions"]["KHR_materials_volume"],
        json!({ "thicknessFactor": 0.5, "attenuationDistance": 20 })
    );
    assert_eq!(output.values(&output["animations"][0]["samplers"][0]["output"]).concat(), [10.0, 20.0]);
    let camera = list(&output["nodes"]).iter().find(|node| node["camera"] == 0).unwrap();
    assert_eq!(camera["scale"], json!([0.1, 0.1, 0.1]));
}

#[test]
fn a_model_without_a_size_cannot_be_fitted() {
    assert!(
        error_with_keys(&json!({ "nodes": [{}] }), json!({ "fit": 1 })).contains("--fit needs a model with a size")
    );
}
