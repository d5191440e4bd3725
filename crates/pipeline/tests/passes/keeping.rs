use gltfpack_pipeline::Keys;

use crate::support::*;

fn labelled() -> Value {
    let label = |name: &str| json!({ "name": name, "extras": { "of": name, "id": 9007199254740993u64 } });
    json!({
        "asset": { "version": "2.0", "copyright": "CC0" },
        "extras": { "of": "root" },
        "scenes": [with(json!({ "nodes": [0] }), label("stage"))],
        "nodes": [
            with(json!({ "children": [1, 2, 3], "rotation": [0, 0.6, 0, 0.8] }), label("car")),
            with(json!({ "mesh": 0, "translation": [1, 0, 0] }), label("door")),
            with(json!({ "mesh": 1, "scale": [2, 2, 2] }), label("roof")),
            with(json!({ "translation": [0, 1, 0] }), label("socket")),
        ],
        "meshes": [with(mesh(painted(bump(2), 0)), label("door mesh")), with(mesh(painted(bump(3), 1)), label("roof mesh"))],
        "materials": [with(red(0.5), label("paint")), with(red(0.5), label("twin"))],
    })
}

/// The mesh of a node, or of the child that undoes its grid.
fn mesh_of<'a>(model: &'a Model, name: &str) -> &'a Value {
    let node = model.named("nodes", name);
    model.follow("meshes", node.get("mesh").unwrap_or_else(|| &model.follow("nodes", &node["children"][0])["mesh"]))
}

fn assert_same_frame(output: &Model, name: &str) {
    let frame = |model: &Model| model.world(model.find("nodes", name), Pose::Rest);
    assert!(frame(output).abs_diff_eq(frame(&Model::of(&labelled())), 1e-9), "{name}");
}

#[test]
fn names_and_extras_go_with_a_note_but_the_copyright_stays() {
    let (output, report) = run(&labelled(), |_| {});
    assert_eq!((draw_calls(&output), &output["asset"]["copyright"]), (1, &json!("CC0")));
    assert!(!output.json.to_string().contains("door") && output["scenes"][0]["name"] == "stage");
    assert!(report.notes()[0].message.contains("-kn -km") && report.notes()[1].message.contains("-ke"));
}

#[test]
fn kept_nodes_have_their_frames_and_their_meshes() {
    let change = |to: &mut Options| (to.keep.named_nodes, to.copies.merge, to.copies.instance) = (true, true, true);
    let output = survives_with(&labelled(), STEP, change);
    ["car", "door", "roof", "socket"].iter().for_each(|name| assert_same_frame(&output, name));
    assert_eq!([&mesh_of(&output, "door")["name"], &mesh_of(&output, "roof")["name"]], ["door mesh", "roof mesh"]);
    assert_eq!(output.count("materials"), 1);
}

#[test]
fn named_materials_stay_apart() {
    let output = survives_with(&labelled(), STEP, |to| to.keep.named_materials = true);
    assert_eq!(
        ([output.find("materials", "paint"), output.find("materials", "twin")], draw_calls(&output)),
        ([0, 1], 2)
    );
}

#[test]
fn extras_stay_on_every_kind_of_object_digit_for_digit() {
    let text = survives_with(&labelled(), STEP, |to| to.keep.extras = true).json.to_string();
    assert_eq!((text.matches("9007199254740993").count(), text.matches(r#""of":"root""#).count()), (9, 1));
}

#[test]
fn a_glob_keeps_just_what_it_matches() {
    let output = survives_with(&labelled(), STEP, |to| to.keep.names = vec!["{do,so}*[rt]".parse().unwrap()]);
    ["door", "socket"].iter().for_each(|name| assert_same_frame(&output, name));
    assert_eq!(output.values(&mesh_of(&output, "door")["primitives"][0]["indices"]).len(), 24);
    assert!(!output.json.to_string().contains("roof"));
}

#[test]
fn keeping_the_scene_changes_no_node() {
    let mut sketch = labelled();
    sketch["nodes"].as_array_mut().unwrap().push(json!({ "mesh": 0 }));
    let output = survives_with(&sketch, STEP, |to| (to.keep.scene, to.keep.extras) = (true, true));
    assert_eq!((&output["nodes"], &output["materials"]), (&sketch["nodes"], &sketch["materials"]));
    assert_eq!(output.count("meshes"), 2);
}

#[test]
fn keeping_the_data_changes_no_bit() {
    let odd = floats(&[[0.1, -0.0, 1e-30], [0.1, -0.0, 1e-30], [7.0, 8.0, 9.0], [1e9, 0.3, 0.7]]);
    let mut sketch =
        single(with(attribute(square(), "POSITION", odd.clone()), json!({ "targets": [{ "POSITION": odd }] })));
    sketch["animations"] = json!([clip(&[(0, "scale", &[0.1, 0.2, 0.3], floats(&[[1.0; 3]; 3]))])]);
    let change = |to: &mut Options| (to.keep.data, to.animation.keys) = (true, Keys::All);
    let source = Model::of(&sketch);
    let (output, _) = run(&sketch, change);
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
fn with_float_positions_a_kept_node_has_its_own_mesh_on_itself() {
    let sketch = json!({
        "nodes": [{ "name": "hull", "mesh": 0, "children": [1] }, { "mesh": 1, "translation": [1, 0, 0] }],
        "meshes": [mesh(ball([100.0; 3], 1.0)), mesh(ball([100.0; 3], 0.5))],
    });
    let change =
        |to: &mut Options| (to.keep.named_nodes, to.quantization.position_format) = (true, PositionFormat::Float);
    assert!(survives_with(&sketch, STEP, change).named("nodes", "hull")["mesh"].is_number());
}

#[test]
fn a_glob_that_matches_nothing_is_a_warning() {
    let (_, report) = run(&labelled(), |to| to.keep.names = ["door", "dor"].map(|glob| glob.parse().unwrap()).into());
    assert_eq!(report.warnings()[0].to_string(), "nothing is called dor, so --keep does not apply");
}

/// A skeleton of three joints below an armature, and a clip that turns one.
fn skeleton() -> Value {
    let turn = floats(&[[0.0, 0.0, 0.0, 1.0], [0.0, 0.6, 0.0, 0.8]]);
    json!({
        "nodes": [
            { "name": "armature", "children": [1] },
            { "name": "hips", "children": [2], "translation": [0, 0.5, 0] },
            { "name": "arm", "children": [3], "translation": [0, 0.5, 0] },
            { "name": "hand", "translation": [0, 0.5, 0] },
        ],
        "skins": [{ "joints": [1, 2, 3] }],
        "animations": [clip(&[(2, "rotation", &[0.0, 1.0], turn)])],
    })
}

#[test]
fn joints_keep_their_names() {
    let bound = attribute(square(), "JOINTS_0", accessor(&[[1u8, 0, 0, 0]; 4]));
    let bound = attribute(bound, "WEIGHTS_0", floats(&[[1.0, 0.0, 0.0, 0.0]; 4]));
    let mut sketch = with(skeleton(), json!({ "meshes": [mesh(bound)] }));
    sketch["nodes"].as_array_mut().unwrap().push(json!({ "name": "body", "mesh": 0, "skin": 0 }));
    let output = survives(&sketch, 4.0 * STEP);
    let names = list(&output["skins"][0]["joints"]).iter().map(|joint| &output.follow("nodes", joint)["name"]);
    assert_eq!(Vec::from_iter(names), ["hips", "arm", "hand"]);
    assert!(!output.json.to_string().contains("body"));
}

#[test]
fn a_file_without_meshes_keeps_its_nodes_and_skins() {
    for lacking in [json!({}), json!({ "skins": null }), json!({ "animations": null })] {
        let sketch = with(skeleton(), lacking);
        let (output, _) = run(&sketch, |_| {});
        assert_eq!([&output["nodes"], &output["skins"]], [&sketch["nodes"], &sketch["skins"]]);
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
    let sketch = json!({ "nodes": [{ "mesh": 0 }, { "mesh": 1 }], "meshes": names.map(morphing) });
    let output = survives(&sketch, STEP);
    let kept = list(&output["meshes"]).iter().map(|mesh| &mesh["extras"]["targetNames"]);
    assert_eq!(json!(Vec::from_iter(kept)), json!(names));
    let targets = list(&output.primitives()[0]["targets"]).iter();
    assert_eq!(Vec::from_iter(targets.map(|own| &output.follow("accessors", &own["POSITION"])["name"])), names[0]);
}
