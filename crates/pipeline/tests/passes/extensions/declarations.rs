//! Extensions that appear only in `extensionsUsed`.

use crate::support::*;

const SINGLE_ROOT: &str = "GODOT_single_root";

/// Returns one root node with its own mesh, whose children are a wall and two crates.
fn room(declared: &str) -> Value {
    json!({
        "extensionsUsed": [declared],
        "scene": 0,
        "nodes": [
            { "name": "room", "mesh": 0, "children": [1, 2, 3] },
            { "mesh": 1, "translation": [0, 0, -1] },
            { "mesh": 2, "translation": [2, 0, 0] },
            { "mesh": 2, "translation": [-2, 0, 0] },
        ],
        "meshes": [mesh(square()), mesh(bump(2)), mesh(bump(3))],
    })
}

fn assert_has_single_root(model: &Model) {
    assert_eq!([&model["scene"], &model["scenes"]], [&json!(0), &json!([{ "nodes": [0] }])]);
    assert!(["translation", "rotation", "scale", "matrix"].iter().all(|key| model["nodes"][0].get(key).is_none()));
}

#[test]
fn a_single_root_stays_the_first_node_without_a_transform() {
    let input = room(SINGLE_ROOT);
    let configurations: [fn(&mut Options); 4] = [
        |_| {},
        |options| options.copies.merge = true,
        |options| options.copies.instance = true,
        |options| options.drop_unknown = true,
    ];
    for configure in configurations {
        let output = survives_with(&input, STEP, configure);
        assert_has_single_root(&output);
        assert!(output.uses(SINGLE_ROOT) && output.uses("KHR_mesh_quantization") && draw_calls(&output) <= 4);
        assert_eq!(output["nodes"][0]["name"], "room");
    }
}

#[test]
fn a_single_root_is_not_declared_where_there_is_none() {
    let mut input = room(SINGLE_ROOT);
    input["nodes"][0]["children"] = json!([1, 2]);
    assert!(!survives_with(&input, STEP, |_| {}).uses(SINGLE_ROOT));
}

#[test]
fn an_unknown_declaration_keeps_the_hierarchy() {
    let output = survives_with(&room("ACME_prefab"), STEP, |_| {});
    assert_has_single_root(&output);
    assert!(
        output.uses("ACME_prefab") && list(&output["nodes"][0]["children"]).starts_with(&[1, 2, 3].map(Value::from))
    );
}

#[test]
fn declared_polygons_keep_the_order_of_their_triangles() {
    let input = with(single(bump(4)), json!({ "extensionsUsed": ["FB_ngon_encoding"] }));
    let corners = |model: &Model| model.values(&model.primitives()[0]["indices"]);
    let output = survives_with(&input, STEP, |_| {});
    assert!(output.uses("FB_ngon_encoding") && corners(&output) == corners(&Model::of(&input)));
}
