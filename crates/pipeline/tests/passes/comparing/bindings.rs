//! Comparing the names that engines look up, and the channels that only reset a property.

use super::faults;
use crate::support::*;

fn moving(node: usize, height: f32) -> (usize, &'static str, &'static [f32], Value) {
    (node, "translation", &[0.0, 1.0], floats(&[[0.0; 3], [0.0, height, 0.0]]))
}

fn named(animation: Value, name: &str) -> Value {
    with(animation, json!({ "name": name }))
}

/// Returns two animations. `open` lifts node 1. `idle` moves node 0, and holds node 1 at rest if `resets` is set.
fn animations(resets: bool, idle_first: bool) -> Value {
    let channels = [moving(0, 0.1), moving(1, 0.0)];
    let open = named(clip(&[moving(1, 1.0)]), "open");
    let idle = named(clip(&channels[..1 + usize::from(resets)]), "idle");
    json!({ "animations": if idle_first { [idle, open] } else { [open, idle] } })
}

#[test]
fn a_channel_at_rest_is_required_if_another_animation_moves_its_node() {
    let with_meshes = json!({ "nodes": [{ "mesh": 0 }, { "mesh": 1 }], "meshes": [mesh(square()), mesh(bump(4))] });
    let skeleton = json!({ "nodes": [{ "name": "body" }, { "name": "lid" }] });
    let cases = [
        (with_meshes, "animations no longer reset what others have moved: idle"),
        (skeleton, "tracks are lost that reset what another animation moves: lid in idle"),
    ];
    for (scene, fault) in cases {
        for idle_first in [false, true] {
            let [intact, damaged] = [true, false].map(|resets| with(scene.clone(), animations(resets, idle_first)));
            assert_eq!(faults(&intact, &damaged), fault);
            assert_eq!(faults(&damaged, &damaged), "");
        }
    }
}

#[test]
fn joints_keep_their_names() {
    let skinning = json!({ "JOINTS_0": accessor(&[[0u8; 4]; 4]), "WEIGHTS_0": floats(&[[1.0, 0.0, 0.0, 0.0]; 4]) });
    let scene = |body: Value, joint: Value| {
        let rig =
            json!({ "nodes": [with(body, json!({ "mesh": 0, "skin": 0 })), joint], "skins": [{ "joints": [1] }] });
        with(single(with(square(), json!({ "attributes": skinning }))), rig)
    };
    let source = scene(json!({ "name": "body" }), json!({ "name": "hips" }));
    assert_eq!(faults(&source, &scene(json!({}), json!({ "name": "hips" }))), "");
    assert_eq!(faults(&source, &scene(json!({}), json!({}))), "joints are lost, or have lost their names: hips");
}

#[test]
fn a_file_without_meshes_keeps_its_skin_and_the_names_that_it_animates() {
    let source = json!({
        "nodes": [{ "name": "prop" }, { "name": "hips" }],
        "skins": [{ "joints": [1] }],
        "animations": [clip(&[moving(0, 1.0)])],
    });
    let unnamed = with(source.clone(), json!({ "nodes": [{}, { "name": "hips" }] }));
    assert_eq!(faults(&source, &unnamed), "animated nodes have lost their names: prop");
    assert!(faults(&source, &with(source.clone(), json!({ "skins": null }))).starts_with("it has lost its skins"));
}

#[test]
fn morph_target_names_count_on_accessors_and_in_extras() {
    let scene = |accessor: Value, mesh_fields: Value| {
        let targets = json!({ "targets": [{ "POSITION": with(floats(&[[0.0, 0.0, 1.0]; 4]), accessor) }] });
        json!({ "nodes": [{ "mesh": 0 }], "meshes": [with(mesh(with(square(), targets)), mesh_fields)] })
    };
    let on_accessor = scene(json!({ "name": "smile" }), json!({}));
    let in_extras = scene(json!({}), json!({ "extras": { "targetNames": ["smile"] } }));
    assert_eq!(faults(&on_accessor, &in_extras), "");
    for source in [on_accessor, in_extras] {
        assert_eq!(faults(&source, &scene(json!({}), json!({}))), "morph targets have lost their names: smile");
    }
}
