//! Adding animations from other files, and writing them to files of their own.

use crate::support::*;

fn sliding(name: &str, nodes: &[usize], distance: f32) -> Value {
    let sampler = json!({ "input": scalars(&[0.0, 1.0]), "output": floats(&[[0.0; 3], [distance, 0.0, 0.0]]) });
    let channels = nodes.iter().map(|node| json!({ "sampler": 0, "target": { "node": node, "path": "translation" } }));
    json!({ "name": name, "samplers": [sampler], "channels": Vec::from_iter(channels) })
}

/// Returns two arms, each with a hand that draws a square.
fn arms(animations: &[Value]) -> Value {
    let hand = json!({ "name": "hand", "mesh": 0 });
    let arm = |name: &str, child: usize, y: i32| json!({ "name": name, "children": [child], "translation": [0, y, 0] });
    let nodes = [arm("rig:left", 1, 0), hand.clone(), arm("rig:right", 3, 2), hand];
    let scene = json!({ "nodes": nodes, "meshes": [{ "primitives": [shapes::square()] }] });
    if animations.is_empty() { scene } else { shapes::with(scene, json!({ "animations": animations })) }
}

fn face(names: [&str; 2], weights: Option<[f32; 4]>) -> Value {
    let target = |name: &str| json!({ "POSITION": floats(&[[0.0, 0.0, name.len() as f32]; 4]) });
    let primitive = shapes::with(shapes::square(), json!({ "targets": names.map(target) }));
    let mut scene = json!({ "nodes": [{ "name": "face", "mesh": 0 }], "meshes": [{ "primitives": [primitive], "extras": { "targetNames": names } }] });
    if let Some(weights) = weights {
        let channel = json!({ "sampler": 0, "target": { "node": 0, "path": "weights" } });
        scene["animations"] = json!([{ "samplers": [{ "input": scalars(&[0.0, 1.0]), "output": scalars(&weights) }], "channels": [channel] }]);
    }
    scene
}

#[test]
fn tracks_find_their_nodes_by_name_and_parent_and_the_others_are_named() {
    let folder = Folder::new();
    folder.write("model.glb", glb(&arms(&[])));
    let nodes = json!([{ "name": "tail" }, { "name": "hand" }, { "name": "other:right", "children": [1] }]);
    folder.write("Wave.glb", glb(&json!({ "nodes": nodes, "animations": [sliding("mixamo.com", &[0, 1], 3.0)] })));
    let outcome =
        folder.succeed("-i model.glb -o out.glb --verify --add-animations Wave.glb Wave.glb --animations Wave");
    assert!(
        outcome
            .stderr
            .contains(r#"Wave.glb: tracks of the animation "Wave" were left out, since the model lacks "tail""#),
        "{}",
        outcome.stderr
    );
    assert_same_scene(&Model::of(&arms(&[sliding("Wave", &[3], 3.0)])), &Model::new(folder.read("out.glb")), 0.01);
}

#[test]
fn morph_weights_are_matched_by_the_names_of_their_targets() {
    let folder = Folder::new();
    folder.write("model.glb", glb(&face(["a", "smile"], None)));
    folder.write("talk.glb", glb(&face(["smile", "a"], Some([0.0, 0.25, 1.0, 0.5]))));
    let expected = Model::of(&face(["a", "smile"], Some([0.25, 0.0, 0.5, 1.0])));
    assert_same_scene(&expected, &folder.pack("-i model.glb --add-animations talk.glb"), 0.02);
}

#[test]
fn a_clip_that_finds_no_node_is_an_error_and_nothing_is_written() {
    let folder = Folder::new();
    folder.write("model.glb", glb(&arms(&[])));
    folder.write("swim.glb", glb(&json!({ "nodes": [{ "name": "fin" }], "animations": [sliding("Swim", &[0], 1.0)] })));
    let error = folder.fail("-i model.glb -o out.glb --add-animations swim.glb", 1);
    assert!(
        error.contains(r#"swim.glb: no track of the animation "Swim" finds its node in the model, which lacks "fin""#),
        "{error}"
    );
    assert!(folder.fail("-i model.glb -o out.glb --add-animations model.glb", 1).contains("has no animation"));
    assert!(!folder.path("out.glb").exists());
}

#[test]
fn a_changed_clip_is_not_served_from_the_cache_and_is_in_the_depfile() {
    let folder = Folder::new();
    folder.write("model.glb", glb(&arms(&[])));
    for distance in [1.0, 2.0] {
        let expected = arms(&[sliding("Go", &[1], distance)]);
        folder.write("go.glb", glb(&expected));
        let output = folder.pack("-i model.glb --cache-dir cache --depfile deps --add-animations go.glb");
        assert_same_scene(&Model::of(&expected), &output, 0.01);
    }
    assert!(folder.text("deps").contains("go.glb"));
}

#[test]
fn split_clips_get_safe_names_and_can_be_added_again() {
    let folder = Folder::new();
    let source = arms(&[sliding("../Run fast", &[1], 1.0), sliding("Idle", &[2], 2.0), sliding("idle", &[3], 3.0)]);
    folder.write("model.glb", glb(&source));
    folder.write("out/a.clip-Idle.glb", "the user's own");
    for _ in 0..2 {
        folder.succeed("-i model.glb -o out/a.glb --split-animations -kn --verify -r report.json");
    }
    let files = Vec::from_iter(
        list(&folder.json("report.json")["clips"]).iter().map(|clip| format!("out/{}", clip["file"].as_str().unwrap())),
    );
    assert_eq!(files, ["out/a.clip-___Run_fast.glb", "out/a.clip-Idle-2.glb", "out/a.clip-idle-2-2.glb"]);
    assert_eq!((folder.list("out").len(), &*folder.text("out/a.clip-Idle.glb")), (5, "the user's own"));
    assert_eq!(
        [Model::new(folder.read("out/a.glb")).count("animations"), Model::new(folder.read(&files[0])).count("meshes")],
        [0, 0]
    );
    let joined = folder.pack(&format!("-i out/a.glb --add-animations {}", files.join(" ")));
    assert_same_scene(&Model::of(&source), &joined, 0.01);
}

#[test]
fn a_split_clip_finds_morph_targets_that_have_moved_to_another_node() {
    let folder = Folder::new();
    let source = face(["a", "smile"], Some([0.25, 0.0, 0.5, 1.0]));
    folder.write("model.glb", glb(&source));
    folder.succeed("-i model.glb -o a.gltf --split-animations --verify");
    assert_same_scene(&Model::of(&source), &folder.pack("-i a.gltf --add-animations a.clip-0.gltf"), 0.02);
    assert!(folder.fail("-i model.glb -o - --split-animations", 2).contains("need an output file"));
}

#[test]
fn split_clips_target_names_that_no_other_node_has() {
    let folder = Folder::new();
    folder.write("model.glb", glb(&arms(&[sliding("Go", &[3], 1.0)])));
    folder.succeed("-i model.glb -o a.glb --split-animations -kn --verify");
    let clip = Model::new(folder.read("a.clip-Go.glb"));
    let target = clip["animations"][0]["channels"][0]["target"]["node"].as_u64().unwrap();
    assert_eq!(clip["nodes"][target as usize]["name"], "hand-2");
    let error = folder.fail("-i model.glb -o a.clip-Go.glb --add-animations a.clip-Go.glb", 1);
    assert!(error.contains("would replace the source of its animations"), "{error}");
}
