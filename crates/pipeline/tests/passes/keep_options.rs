//! The `keep` options, and the names and extras that are kept without them.

use gltfpack_pipeline::Keys;

use crate::support::*;

fn named_scene() -> Value {
    let name_and_extras = |name: &str| json!({ "name": name, "extras": { "of": name, "id": 9007199254740993u64 } });
    json!({
        "asset": { "version": "2.0", "copyright": "CC0" },
        "extras": { "of": "root" },
        "scenes": [with(json!({ "nodes": [0] }), name_and_extras("stage"))],
        "nodes": [
            with(json!({ "children": [1, 2, 3], "rotation": [0, 0.6, 0, 0.8] }), name_and_extras("car")),
            with(json!({ "mesh": 0, "translation": [1, 0, 0] }), name_and_extras("door")),
            with(json!({ "mesh": 1, "scale": [2, 2, 2] }), name_and_extras("roof")),
            with(json!({ "translation": [0, 1, 0] }), name_and_extras("socket")),
        ],
        "meshes": [with(mesh(painted(bump(2), 0)), name_and_extras("door mesh")), with(mesh(painted(bump(3), 1)), name_and_extras("roof mesh"))],
        "materials": [with(red(0.5), name_and_extras("paint")), with(red(0.5), name_and_extras("twin"))],
    })
}

/// Returns the mesh of a node, or of the child that holds its dequantization transform.
fn mesh_of<'a>(model: &'a Model, name: &str) -> &'a Value {
    let node = model.named("nodes", name);
    model.follow("meshes", node.get("mesh").unwrap_or_else(|| &model.follow("nodes", &node["children"][0])["mesh"]))
}

fn assert_same_transform(output: &Model, name: &str) {
    let world = |model: &Model| model.world(model.find("nodes", name), Pose::Rest);
    assert!(world(output).abs_diff_eq(world(&Model::of(&named_scene())), 1e-9), "{name}");
}

#[test]
fn names_and_extras_are_dropped_with_a_note_but_the_copyright_is_kept() {
    let (output, report) = run(&named_scene(), |_| {});
    assert_eq!((draw_calls(&output), &output["asset"]["copyright"]), (1, &json!("CC0")));
    assert!(!output.json.to_string().contains("door") && output["scenes"][0]["name"] == "stage");
    assert!(report.notes()[0].message.contains("-kn -km") && report.notes()[1].message.contains("-ke"));
}

#[test]
fn kept_nodes_keep_their_transforms_and_their_meshes() {
    let change = |options: &mut Options| {
        options.keep.named_nodes = true;
        options.copies.merge = true;
        options.copies.instance = true;
    };
    let output = survives_with(&named_scene(), STEP, change);
    ["car", "door", "roof", "socket"].iter().for_each(|name| assert_same_transform(&output, name));
    assert_eq!([&mesh_of(&output, "door")["name"], &mesh_of(&output, "roof")["name"]], ["door mesh", "roof mesh"]);
    assert_eq!(output.count("materials"), 1);
}

#[test]
fn named_materials_are_not_merged() {
    let output = survives_with(&named_scene(), STEP, |options| options.keep.named_materials = true);
    assert_eq!(
        ([output.find("materials", "paint"), output.find("materials", "twin")], draw_calls(&output)),
        ([0, 1], 2)
    );
}

#[test]
fn extras_stay_on_every_kind_of_object_digit_for_digit() {
    let text = survives_with(&named_scene(), STEP, |options| options.keep.extras = true).json.to_string();
    assert_eq!((text.matches("9007199254740993").count(), text.matches(r#""of":"root""#).count()), (9, 1));
}

#[test]
fn a_glob_keeps_just_what_it_matches() {
    let output =
        survives_with(&named_scene(), STEP, |options| options.keep.names = vec!["{do,so}*[rt]".parse().unwrap()]);
    ["door", "socket"].iter().for_each(|name| assert_same_transform(&output, name));
    assert_eq!(output.values(&mesh_of(&output, "door")["primitives"][0]["indices"]).len(), 24);
    assert!(!output.json.to_string().contains("roof"));
}

#[test]
fn keeping_the_scene_changes_no_node() {
    let mut input = named_scene();
    input["nodes"].as_array_mut().unwrap().push(json!({ "mesh": 0 }));
    let output = survives_with(&input, STEP, |options| {
        options.keep.scene = true;
        options.keep.extras = true;
    });
    assert_eq!((&output["nodes"], &output["materials"]), (&input["nodes"], &input["materials"]));
    assert_eq!(output.count("meshes"), 2);
}

#[test]
fn keeping_the_data_changes_no_bit() {
    let odd = floats(&[[0.1, -0.0, 1e-30], [0.1, -0.0, 1e-30], [7.0, 8.0, 9.0], [1e9, 0.3, 0.7]]);
    let mut input =
        single(with(attribute(square(), "POSITION", odd.clone()), json!({ "targets": [{ "POSITION": odd }] })));
    input["animations"] = json!([clip(&[(0, "scale", &[0.1, 0.2, 0.3], floats(&[[1.0; 3]; 3]))])]);
    let change = |options: &mut Options| {
        options.keep.data = true;
        options.animation.keys = Keys::All;
    };
    let source = Model::of(&input);
    let (output, _) = run(&input, change);
    let links = ["attributes/POSITION", "attributes/NORMAL", "attributes/TEXCOORD_0", "targets/0/POSITION"];
    let links = links.map(|link| format!("/meshes/0/primitives/0/{link}"));
    for link in
        links.iter().map(String::as_str).chain(["/animations/0/samplers/0/input", "/animations/0/samplers/0/output"])
    {
        let bits = |model: &Model| {
            Vec::from_iter(model.values(model.json.pointer(link).unwrap()).concat().iter().map(|value| value.to_bits()))
        };
        assert_eq!(bits(&output), bits(&source), "{link}");
    }
    assert!(output.uses("EXT_meshopt_compression"));
}

#[test]
fn with_float_positions_a_kept_node_holds_its_mesh_directly() {
    let input = json!({
        "nodes": [{ "name": "hull", "mesh": 0, "children": [1] }, { "mesh": 1, "translation": [1, 0, 0] }],
        "meshes": [mesh(ball([100.0; 3], 1.0)), mesh(ball([100.0; 3], 0.5))],
    });
    let change = |options: &mut Options| {
        options.keep.named_nodes = true;
        options.quantization.position_format = PositionFormat::Float;
    };
    assert!(survives_with(&input, STEP, change).named("nodes", "hull")["mesh"].is_number());
}

#[test]
fn a_glob_that_matches_nothing_is_a_warning() {
    let (_, report) =
        run(&named_scene(), |options| options.keep.names = ["door", "dor"].map(|glob| glob.parse().unwrap()).into());
    assert_eq!(report.warnings()[0].to_string(), "nothing is called dor, so --keep does not apply");
}

/// Returns a skeleton of three joints under an armature, with an animation that rotates one of them.
fn skeleton() -> Value {
    let rotation = floats(&[[0.0, 0.0, 0.0, 1.0], [0.0, 0.6, 0.0, 0.8]]);
    json!({
        "nodes": [
            { "name": "armature", "children": [1] },
            { "name": "hips", "children": [2], "translation": [0, 0.5, 0] },
            { "name": "arm", "children": [3], "translation": [0, 0.5, 0] },
            { "name": "hand", "translation": [0, 0.5, 0] },
        ],
        "skins": [{ "joints": [1, 2, 3] }],
        "animations": [clip(&[(2, "rotation", &[0.0, 1.0], rotation)])],
    })
}

#[test]
fn joints_keep_their_names() {
    let skinned = attribute(square(), "JOINTS_0", accessor(&[[1u8, 0, 0, 0]; 4]));
    let skinned = attribute(skinned, "WEIGHTS_0", floats(&[[1.0, 0.0, 0.0, 0.0]; 4]));
    let mut input = with(skeleton(), json!({ "meshes": [mesh(skinned)] }));
    input["nodes"].as_array_mut().unwrap().push(json!({ "name": "body", "mesh": 0, "skin": 0 }));
    let output = survives(&input, 4.0 * STEP);
    let names = list(&output["skins"][0]["joints"]).iter().map(|joint| &output.follow("nodes", joint)["name"]);
    assert_eq!(Vec::from_iter(names), ["hips", "arm", "hand"]);
    assert!(!output.json.to_string().contains("body"));
}

#[test]
fn a_file_without_meshes_keeps_its_nodes_and_skins() {
    for lacking in [json!({}), json!({ "skins": null }), json!({ "animations": null })] {
        let input = with(skeleton(), lacking);
        let (output, _) = run(&input, |_| {});
        assert_eq!([&output["nodes"], &output["skins"]], [&input["nodes"], &input["skins"]]);
    }
}

#[test]
fn morph_targets_keep_the_names_of_their_accessors() {
    let morphing = |names: [&str; 2]| {
        let target = |(name, lift): (&str, f32)| {
            let mut deltas = floats(&[[0.0, 0.0, lift]; 4]);
            deltas["name"] = name.into();
            json!({ "POSITION": deltas })
        };
        mesh(with(square(), json!({ "targets": [target((names[0], 1.0)), target((names[1], -0.5))] })))
    };
    let names = [["smile", "blink"], ["open", "shut"]];
    let input = json!({ "nodes": [{ "mesh": 0 }, { "mesh": 1 }], "meshes": names.map(morphing) });
    let output = survives(&input, STEP);
    let kept = list(&output["meshes"]).iter().map(|mesh| &mesh["extras"]["targetNames"]);
    assert_eq!(json!(Vec::from_iter(kept)), json!(names));
    let targets = list(&output.primitives()[0]["targets"]).iter();
    assert_eq!(
        Vec::from_iter(targets.map(|deltas| &output.follow("accessors", &deltas["POSITION"])["name"])),
        names[0]
    );
}
