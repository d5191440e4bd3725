use std::f32::consts::{PI, TAU};

use gltfpack_pipeline::Keys;

use crate::support::*;

/// What a rig of about two units may be off by, with its grid.
const MOTION: f64 = 2e-3;

fn frames(count: u32) -> Vec<f32> {
    (0..=count).map(|frame| frame as f32 / 30.0).collect()
}

fn keys<const N: usize>(times: &[f32], value: impl Fn(f32) -> [f32; N]) -> Value {
    floats(&Vec::from_iter(times.iter().map(|&time| value(time))))
}

fn about_z(angle: f32) -> [f32; 4] {
    [0.0, 0.0, (angle / 2.0).sin(), (angle / 2.0).cos()]
}

fn playing(clips: &[Value]) -> Value {
    with(single(square()), json!({ "animations": clips }))
}

fn interpolated(mut clip: Value, interpolation: &str) -> Value {
    clip["samplers"][0]["interpolation"] = interpolation.into();
    clip
}

fn times_of(model: &Model, channel: usize) -> Vec<f64> {
    let clip = &model["animations"][0];
    model.values(&clip["samplers"][index(&clip["channels"][channel]["sampler"])]["input"]).concat()
}

fn channels(model: &Model) -> Vec<&str> {
    list(&model["animations"][0]["channels"])
        .iter()
        .map(|channel| channel["target"]["path"].as_str().unwrap())
        .collect()
}

/// A straight walk, a scale that differs from the rest pose, and a rotation that does not.
fn walk() -> Value {
    let times = frames(60);
    playing(&[clip(&[
        (0, "translation", &times, keys(&times, |time| [time, 0.0, 0.0])),
        (0, "scale", &times, keys(&times, |_| [2.0; 3])),
        (0, "rotation", &times, keys(&times, |_| [0.0, 0.0, 0.0, -1.0])),
    ])])
}

#[test]
fn constant_tracks_get_one_key_and_go_only_at_rest() {
    let output = survives(&walk(), MOTION);
    assert_eq!(channels(&output), ["translation", "scale"]);
    assert_eq!((times_of(&output, 0), times_of(&output, 1)), (vec![0.0, 2.0], vec![0.0]));
    assert_eq!(channels(&survives_with(&walk(), MOTION, |to| to.animation.keep_constant = true)).len(), 3);
    assert_eq!(times_of(&survives_with(&walk(), MOTION, |to| to.animation.keys = Keys::All), 2).len(), 61);
}

#[test]
fn a_track_at_rest_stays_if_another_clip_moves_its_property() {
    let times = [0.0, 1.0];
    let idle = clip(&[
        (0, "translation", &times, keys(&times, |time| [time, 0.0, 0.0])),
        (0, "rotation", &times, keys(&times, |_| about_z(0.0))),
        (0, "scale", &times, keys(&times, |_| [1.0; 3])),
    ]);
    let turning = clip(&[(0, "rotation", &times, keys(&times, about_z))]);
    let turned = clip(&[(0, "rotation", &times, keys(&times, |_| about_z(1.0)))]);
    let mut pointed = turning.clone();
    let pointer = json!({ "KHR_animation_pointer": { "pointer": "/nodes/0/rotation" } });
    pointed["channels"][0]["target"] = json!({ "path": "pointer", "extensions": pointer });
    for other in [turning, turned, pointed] {
        assert_eq!(channels(&run(&playing(&[idle.clone(), other]), |_| {}).0), ["translation", "rotation"]);
    }
    assert_eq!(channels(&run(&playing(&[idle.clone(), idle]), |_| {}).0), ["translation"]);
}

#[test]
fn a_file_without_meshes_keeps_its_tracks_at_rest() {
    let sketch = with(walk(), json!({ "nodes": [{ "name": "Hips" }], "meshes": null }));
    assert_eq!(channels(&run(&sketch, |_| {}).0), ["translation", "scale", "rotation"]);
}

#[test]
fn a_clip_at_rest_keeps_its_name_its_span_and_a_channel() {
    let idle = clip(&[(0, "scale", &[0.5, 1.0, 1.21], floats(&[[1.0; 3]; 3]))]);
    let output = survives(&playing(&[with(idle, json!({ "name": "idle" }))]), MOTION);
    assert_eq!((output.find("animations", "idle"), channels(&output)), (0, vec!["scale"]));
}

#[test]
fn the_longest_track_may_be_a_constant_one() {
    let short = (0, "translation", &[0.5, 1.0][..], floats(&[[0.0; 3], [1.0; 3]]));
    survives(&playing(&[clip(&[short, (0, "scale", &[0.0, 3.0], floats(&[[1.0; 3]; 2]))])]), MOTION);
}

#[test]
fn steps_and_brief_events_keep_their_times() {
    let times = [0.0, 0.2, 0.505, 0.53, 1.21];
    let flash = floats(&[[1.0; 3], [1.0; 3], [3.0; 3], [1.0; 3], [1.0; 3]]);
    for keys in [Keys::Smallest, Keys::PerSecond(10)] {
        let sketch = playing(&[interpolated(clip(&[(0, "scale", &times, flash.clone())]), "STEP")]);
        let output = survives_with(&sketch, MOTION, |to| to.animation.keys = keys);
        assert_same_pose(&Model::of(&sketch), &output, Pose::At(0, 0.515), MOTION);
        assert_same_pose(&Model::of(&sketch), &output, Pose::At(0, 0.504), MOTION);

        let sketch = playing(&[clip(&[(0, "scale", &[0.0, 0.51, 0.52, 0.53, 1.21], flash.clone())])]);
        let output = survives_with(&sketch, MOTION, |to| to.animation.keys = keys);
        assert_same_pose(&Model::of(&sketch), &output, Pose::At(0, 0.52), MOTION);
    }
}

#[test]
fn a_spline_that_moves_by_its_tangents_is_not_constant() {
    let swing = floats(&[[0.0; 3], [0.0; 3], [4.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0; 3], [0.0; 3]]);
    let sketch = playing(&[interpolated(clip(&[(0, "translation", &[0.0, 1.0], swing)]), "CUBICSPLINE")]);
    assert_eq!(survives(&sketch, MOTION)["animations"][0]["samplers"][0]["interpolation"], "CUBICSPLINE");

    let still = floats(&[[0.0; 3], [1.0; 3], [0.0; 3], [0.0; 3], [1.0; 3], [0.0; 3]]);
    survives(&playing(&[interpolated(clip(&[(0, "translation", &[0.0, 1.0], still)]), "CUBICSPLINE")]), MOTION);

    let turn = floats(&[[0.0; 4], about_z(0.0), [0.0, 0.0, 1.0, 0.0], [0.0; 4], about_z(5.0), [0.0; 4]]);
    survives(&playing(&[interpolated(clip(&[(0, "rotation", &[0.0, 1.0], turn)]), "CUBICSPLINE")]), MOTION);
}

#[test]
fn spins_keep_their_direction() {
    let times = frames(60);
    let flipping =
        keys(&times, |time| about_z(time * TAU * 1.5).map(|value| value * (time * 30.0 * PI).cos().signum()));
    let sketch = playing(&[clip(&[(0, "rotation", &times, flipping)])]);
    assert!((13..30).contains(&times_of(&survives(&sketch, MOTION), 0).len()));
    survives_with(&sketch, MOTION, |to| to.animation.keys = Keys::PerSecond(1));

    let halves = floats(&[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, -1.0, 0.0], [0.0, 0.0, 0.0, -1.0]]);
    survives(&playing(&[clip(&[(0, "rotation", &[0.0, 1.0, 2.0], halves)])]), MOTION);
}

#[test]
fn error_is_judged_in_the_world_against_the_size_of_the_model() {
    let times = frames(30);
    let tremble = keys(&times, |time| about_z(2e-3 * (time * TAU).sin()));
    let nudge = keys(&times, |time| [1e-4 * (time * TAU).sin(), 0.0, 0.0]);
    for scale in [1e-4, 1.0, 1e4] {
        let sketch = json!({
            "nodes": [{ "children": [1], "scale": [scale, scale, scale] }, { "children": [2] }, { "mesh": 0, "translation": [100, 0, 0] }],
            "meshes": [mesh(square())],
            "animations": [clip(&[(1, "rotation", &times, tremble.clone())])],
        });
        survives(&sketch, MOTION * scale);
    }
    let tiny = single(surface(1, |uv| uv.extend(0.0) * 1e-3));
    survives(&with(tiny, json!({ "animations": [clip(&[(0, "translation", &times, nudge)])] })), MOTION * 1e-3);
}

#[test]
fn a_camera_turns_precisely() {
    let times = frames(30);
    let lens = json!({ "type": "perspective", "perspective": { "yfov": 0.1, "znear": 0.1 } });
    let pan = clip(&[(0, "rotation", &times, keys(&times, |time| about_z(time * time)))]);
    let sketch = json!({ "nodes": [{ "camera": 0 }], "cameras": [lens], "animations": [pan] });
    let source = Model::of(&sketch);
    let output = run(&sketch, |_| {}).0;
    for time in times.iter().map(|&time| Pose::At(0, time.into())) {
        assert!(output.world(0, time).abs_diff_eq(source.world(0, time), 2e-4));
    }
}

#[test]
fn hidden_stays_hidden_and_shown_stays_shown() {
    let sizes = floats(&[[1.0; 3], [1e-6; 3], [0.0; 3], [0.0; 3], [1e-6; 3], [1.0; 3]]);
    let (output, _) = run(&playing(&[clip(&[(0, "scale", &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0], sizes)])]), |_| {});
    let node = index(&output["animations"][0]["channels"][0]["target"]["node"]);
    let shown = [1.0, 2.0, 2.5, 3.0, 4.0].map(|time| output.property(node, "scale", Pose::At(0, time))[0] > 0.0);
    assert_eq!(shown, [true, false, false, false, true]);
}

#[test]
fn tracks_share_their_times_and_equal_tracks_a_sampler() {
    let times = frames(240);
    let wave = |phase: f32| keys(&times, move |time| [0.3 * (time + phase).sin(), 0.0, 0.0]);
    let tracks = [0, 1, 2, 3, 4, 5, 6, 7].map(|node| (node, "translation", &times[..], wave(node.max(1) as f32)));
    let sketch =
        json!({ "nodes": vec![json!({ "mesh": 0 }); 8], "meshes": [mesh(square())], "animations": [clip(&tracks)] });
    let output = survives_with(&sketch, MOTION, |_| {});
    let samplers = list(&output["animations"][0]["samplers"]);
    assert!(samplers.len() == 7 && samplers.iter().all(|sampler| sampler["input"] == samplers[0]["input"]));
    assert!(times_of(&output, 0).len() < 130);
}

#[test]
fn a_rate_and_bit_counts_are_obeyed() {
    let output = survives_with(&walk(), MOTION, |to| to.animation.keys = Keys::PerSecond(4));
    assert_eq!(times_of(&output, 0), [0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0]);

    let sketch = playing(&[clip(&[(0, "translation", &[0.0, 1.0], floats(&[[0.0; 3], [0.77, 0.1, 0.0]]))])]);
    let (output, _) = run(&sketch, |to| to.animation.translation_bits = Some(3));
    assert_eq!(output.values(&output["animations"][0]["samplers"][0]["output"])[1], [0.75, 0.0, 0.0]);
}

#[test]
fn clips_are_chosen_by_name() {
    let named = |name: &str| with(walk()["animations"][0].clone(), json!({ "name": name }));
    let sketch = playing(&[named("Walk"), named("Idle"), named("Walk back")]);
    let (output, report) =
        run(&sketch, |to| to.animation.clips = ["Walk*", "Run"].map(|glob| glob.parse().unwrap()).into());
    assert_eq!(Vec::from_iter(list(&output["animations"]).iter().map(|clip| &clip["name"])), ["Walk", "Walk back"]);
    assert_eq!(report.warnings()[0].message, "no animation is called Run");
}

#[test]
fn keys_that_are_not_numbers_are_repaired() {
    let path = floats(&[[0.0; 3], [f32::NAN, 1.0, 0.0], [2.0; 3]]);
    let (output, report) = run(&playing(&[clip(&[(0, "translation", &[0.0, 1.0, 2.0], path)])]), |_| {});
    assert_eq!(output.values(&output["animations"][0]["samplers"][0]["output"])[1], [0.0, 1.0, 0.0]);
    assert_eq!(codes(report.warnings()), ["keys-not-finite"]);
}

#[test]
fn a_mesh_that_grows_from_nothing_keeps_its_shape() {
    let sketch = json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1, "scale": [0, 0, 0] }],
        "meshes": [mesh(bump(2)), mesh(ball([0.0; 3], 0.01))],
        "animations": [clip(&[(1, "scale", &[0.0, 1.0], floats(&[[0.0; 3], [100.0; 3]]))])],
    });
    assert_same_pose(&Model::of(&sketch), &run(&sketch, |_| {}).0, Pose::At(0, 1.0), MOTION);
}

#[test]
fn a_target_that_moves_little_is_stored_sparse() {
    let mut deltas = vec![[0.0; 3]; 41 * 41];
    deltas[800] = [0.0, 0.0, 4.0];
    let sketch = single(with(bump(40), json!({ "targets": [{ "POSITION": floats(&deltas) }] })));
    let (output, _) = run(&sketch, |to| to.compression.level = Level::Off);
    assert_eq!(output.follow("accessors", &output.primitives()[0]["targets"][0]["POSITION"])["sparse"]["count"], 1);
}

#[test]
fn a_small_part_of_a_large_rig_keeps_its_motion() {
    let press = (1, "translation", &[0.0, 0.5, 1.0][..], floats(&[[0.0; 3], [0.0, 0.0, 2e-3], [0.0; 3]]));
    let sketch = json!({
        "nodes": [{ "mesh": 0, "children": [1] }, { "mesh": 1 }],
        "meshes": [mesh(ball([0.0; 3], 150.0)), mesh(ball([0.0; 3], 0.01))],
        "animations": [clip(&[press, (0, "translation", &[0.0, 1.0], floats(&[[0.0; 3], [50.0; 3]]))])],
    });
    let (output, _) = run(&sketch, |_| {});
    let button = index(&output["animations"][0]["channels"][0]["target"]["node"]);
    assert!((output.property(button, "translation", Pose::At(0, 0.5))[2] - 2e-3).abs() < 2e-4);
}

#[test]
fn a_rate_that_is_not_applied_gets_a_note() {
    let half = floats(&[about_z(0.0), about_z(PI)]);
    let (_, report) =
        run(&playing(&[clip(&[(0, "rotation", &[0.0, 1.0], half)])]), |to| to.animation.keys = Keys::PerSecond(30));
    assert!(codes(report.notes()).contains(&"resampling-skipped"));
}

/// Four nodes, each with a mesh of its own. All have two primitives, and the meshes are equal in pairs.
fn pairs_of_groups(tracks: &[(usize, &str, &[f32], Value)]) -> Value {
    let part = |material: usize, lift: f32| {
        with(square(), json!({ "material": material, "targets": [{ "POSITION": floats(&[[0.0, 0.0, lift]; 4]) }] }))
    };
    let node = |index: usize| json!({ "name": format!("n{index}"), "mesh": index, "translation": [2 * index, 0, 0] });
    json!({
        "nodes": Vec::from_iter((0..4).map(node)),
        "meshes": ([1.0, 1.0, 2.0, 2.0].map(|lift| json!({ "primitives": [part(0, lift), part(1, lift)] }))),
        "materials": [{ "doubleSided": true }, { "emissiveFactor": [1, 0, 0] }],
        "animations": [clip(tracks)],
    })
}

#[test]
fn a_copy_that_moves_has_a_name_by_which_three_js_finds_it() {
    let sketch = pairs_of_groups(&[(2, "translation", &[0.0, 1.0], floats(&[[4.0, 0.0, 0.0], [4.0, 3.0, 0.0]]))]);
    let named = |output: &Model| {
        Vec::from_iter((0..list(&output["nodes"]).len()).filter(|&at| output["nodes"][at].get("name").is_some()))
    };
    let output = survives_with(&sketch, 1e-3, |to| to.quantization.enabled = false);
    assert_eq!(list(&output["meshes"]).len(), 2);
    assert_eq!(named(&output), [index(&output["animations"][0]["channels"][0]["target"]["node"])]);
    let mut rival = sketch.clone();
    rival["nodes"][0]["name"] = json!("moving0");
    let (output, _) =
        run(&rival, |to| (to.quantization.enabled, to.keep.names) = (false, vec!["mov*".parse().unwrap()]));
    assert_eq!(
        Vec::from_iter(named(&output).into_iter().map(|at| &output["nodes"][at]["name"])),
        ["moving0", "moving1"]
    );
    // The mesh is then on a child, which undoes the grid.
    assert!(named(&run(&sketch, |_| {}).0).is_empty());
}

#[test]
fn equal_meshes_of_several_primitives_stay_apart_if_one_morphs() {
    let sketch = pairs_of_groups(&[(0, "weights", &[0.0, 1.0], scalars(&[0.0, 1.0]))]);
    let output = survives_with(&sketch, 1e-3, |_| {});
    let morphed = &output["nodes"][index(&output["animations"][0]["channels"][0]["target"]["node"])]["mesh"];
    assert_eq!(list(&output["nodes"]).iter().filter(|node| node.get("mesh") == Some(morphed)).count(), 1);
    assert_eq!(list(&output["meshes"]).len(), 3);
}
