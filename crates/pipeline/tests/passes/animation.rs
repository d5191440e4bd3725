//! Keyframe reduction, quantization and selection of animations.

use std::f32::consts::{PI, TAU};

use gltfpack_pipeline::Keys;

use crate::support::*;

/// The error allowed for a rig that is about two units wide, including that of quantized positions.
const TOLERANCE: f64 = 2e-3;

fn frame_times(count: u32) -> Vec<f32> {
    (0..=count).map(|frame| frame as f32 / 30.0).collect()
}

fn values_at<const N: usize>(times: &[f32], value: impl Fn(f32) -> [f32; N]) -> Value {
    floats(&Vec::from_iter(times.iter().map(|&time| value(time))))
}

fn about_z(angle: f32) -> [f32; 4] {
    [0.0, 0.0, (angle / 2.0).sin(), (angle / 2.0).cos()]
}

fn animated_square(animations: &[Value]) -> Value {
    with(single(square()), json!({ "animations": animations }))
}

fn interpolated(mut animation: Value, interpolation: &str) -> Value {
    animation["samplers"][0]["interpolation"] = interpolation.into();
    animation
}

fn times_of(model: &Model, channel: usize) -> Vec<f64> {
    let animation = &model["animations"][0];
    model.values(&animation["samplers"][index(&animation["channels"][channel]["sampler"])]["input"]).concat()
}

fn channels(model: &Model) -> Vec<&str> {
    list(&model["animations"][0]["channels"])
        .iter()
        .map(|channel| channel["target"]["path"].as_str().unwrap())
        .collect()
}

/// Returns an animation with a linear translation, a constant scale that differs from the rest pose, and a constant
/// rotation that equals it.
fn walk() -> Value {
    let times = frame_times(60);
    animated_square(&[clip(&[
        (0, "translation", &times, values_at(&times, |time| [time, 0.0, 0.0])),
        (0, "scale", &times, values_at(&times, |_| [2.0; 3])),
        (0, "rotation", &times, values_at(&times, |_| [0.0, 0.0, 0.0, -1.0])),
    ])])
}

#[test]
fn constant_channels_get_one_keyframe_and_are_dropped_only_at_rest() {
    let output = survives(&walk(), TOLERANCE);
    assert_eq!(channels(&output), ["translation", "scale"]);
    assert_eq!((times_of(&output, 0), times_of(&output, 1)), (vec![0.0, 2.0], vec![0.0]));
    assert_eq!(channels(&survives_with(&walk(), TOLERANCE, |options| options.animation.keep_constant = true)).len(), 3);
    assert_eq!(times_of(&survives_with(&walk(), TOLERANCE, |options| options.animation.keys = Keys::All), 2).len(), 61);
}

#[test]
fn a_channel_at_rest_is_kept_if_another_animation_targets_its_property() {
    let times = [0.0, 1.0];
    let idle = clip(&[
        (0, "translation", &times, values_at(&times, |time| [time, 0.0, 0.0])),
        (0, "rotation", &times, values_at(&times, |_| about_z(0.0))),
        (0, "scale", &times, values_at(&times, |_| [1.0; 3])),
    ]);
    let turning = clip(&[(0, "rotation", &times, values_at(&times, about_z))]);
    let turned = clip(&[(0, "rotation", &times, values_at(&times, |_| about_z(1.0)))]);
    let mut pointed = turning.clone();
    let pointer = json!({ "KHR_animation_pointer": { "pointer": "/nodes/0/rotation" } });
    pointed["channels"][0]["target"] = json!({ "path": "pointer", "extensions": pointer });
    for other in [turning, turned, pointed] {
        assert_eq!(channels(&run(&animated_square(&[idle.clone(), other]), |_| {}).0), ["translation", "rotation"]);
    }
    assert_eq!(channels(&run(&animated_square(&[idle.clone(), idle]), |_| {}).0), ["translation"]);
}

#[test]
fn a_file_without_meshes_keeps_its_channels_at_rest() {
    let input = with(walk(), json!({ "nodes": [{ "name": "Hips" }], "meshes": null }));
    assert_eq!(channels(&run(&input, |_| {}).0), ["translation", "scale", "rotation"]);
}

#[test]
fn a_static_animation_keeps_its_name_its_duration_and_one_channel() {
    let idle = clip(&[(0, "scale", &[0.5, 1.0, 1.21], floats(&[[1.0; 3]; 3]))]);
    let output = survives(&animated_square(&[with(idle, json!({ "name": "idle" }))]), TOLERANCE);
    assert_eq!((output.find("animations", "idle"), channels(&output)), (0, vec!["scale"]));
}

#[test]
fn a_constant_channel_can_define_the_duration() {
    let short = (0, "translation", &[0.5, 1.0][..], floats(&[[0.0; 3], [1.0; 3]]));
    survives(&animated_square(&[clip(&[short, (0, "scale", &[0.0, 3.0], floats(&[[1.0; 3]; 2]))])]), TOLERANCE);
}

#[test]
fn step_keyframes_and_short_events_keep_their_times() {
    let times = [0.0, 0.2, 0.505, 0.53, 1.21];
    let flash = floats(&[[1.0; 3], [1.0; 3], [3.0; 3], [1.0; 3], [1.0; 3]]);
    for mode in [Keys::Smallest, Keys::PerSecond(10)] {
        let input = animated_square(&[interpolated(clip(&[(0, "scale", &times, flash.clone())]), "STEP")]);
        let output = survives_with(&input, TOLERANCE, |options| options.animation.keys = mode);
        assert_same_pose(&Model::of(&input), &output, Pose::At(0, 0.515), TOLERANCE);
        assert_same_pose(&Model::of(&input), &output, Pose::At(0, 0.504), TOLERANCE);

        let input = animated_square(&[clip(&[(0, "scale", &[0.0, 0.51, 0.52, 0.53, 1.21], flash.clone())])]);
        let output = survives_with(&input, TOLERANCE, |options| options.animation.keys = mode);
        assert_same_pose(&Model::of(&input), &output, Pose::At(0, 0.52), TOLERANCE);
    }
}

#[test]
fn a_spline_that_moves_by_its_tangents_is_not_constant() {
    let swing = floats(&[[0.0; 3], [0.0; 3], [4.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0; 3], [0.0; 3]]);
    let input = animated_square(&[interpolated(clip(&[(0, "translation", &[0.0, 1.0], swing)]), "CUBICSPLINE")]);
    assert_eq!(survives(&input, TOLERANCE)["animations"][0]["samplers"][0]["interpolation"], "CUBICSPLINE");

    let still = floats(&[[0.0; 3], [1.0; 3], [0.0; 3], [0.0; 3], [1.0; 3], [0.0; 3]]);
    survives(
        &animated_square(&[interpolated(clip(&[(0, "translation", &[0.0, 1.0], still)]), "CUBICSPLINE")]),
        TOLERANCE,
    );

    let turn = floats(&[[0.0; 4], about_z(0.0), [0.0, 0.0, 1.0, 0.0], [0.0; 4], about_z(5.0), [0.0; 4]]);
    survives(&animated_square(&[interpolated(clip(&[(0, "rotation", &[0.0, 1.0], turn)]), "CUBICSPLINE")]), TOLERANCE);
}

#[test]
fn continuous_rotations_keep_their_direction() {
    let times = frame_times(60);
    let flipping =
        values_at(&times, |time| about_z(time * TAU * 1.5).map(|value| value * (time * 30.0 * PI).cos().signum()));
    let input = animated_square(&[clip(&[(0, "rotation", &times, flipping)])]);
    assert!((13..30).contains(&times_of(&survives(&input, TOLERANCE), 0).len()));
    survives_with(&input, TOLERANCE, |options| options.animation.keys = Keys::PerSecond(1));

    let halves = floats(&[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, -1.0, 0.0], [0.0, 0.0, 0.0, -1.0]]);
    survives(&animated_square(&[clip(&[(0, "rotation", &[0.0, 1.0, 2.0], halves)])]), TOLERANCE);
}

#[test]
fn error_is_measured_in_world_space_relative_to_the_model_size() {
    let times = frame_times(30);
    let tremble = values_at(&times, |time| about_z(2e-3 * (time * TAU).sin()));
    let nudge = values_at(&times, |time| [1e-4 * (time * TAU).sin(), 0.0, 0.0]);
    for scale in [1e-4, 1.0, 1e4] {
        let input = json!({
            "nodes": [{ "children": [1], "scale": [scale, scale, scale] }, { "children": [2] }, { "mesh": 0, "translation": [100, 0, 0] }],
            "meshes": [mesh(square())],
            "animations": [clip(&[(1, "rotation", &times, tremble.clone())])],
        });
        survives(&input, TOLERANCE * scale);
    }
    let tiny = single(surface(1, |uv| uv.extend(0.0) * 1e-3));
    survives(&with(tiny, json!({ "animations": [clip(&[(0, "translation", &times, nudge)])] })), TOLERANCE * 1e-3);
}

#[test]
fn a_camera_rotation_keeps_its_precision() {
    let times = frame_times(30);
    let lens = json!({ "type": "perspective", "perspective": { "yfov": 0.1, "znear": 0.1 } });
    let pan = clip(&[(0, "rotation", &times, values_at(&times, |time| about_z(time * time)))]);
    let input = json!({ "nodes": [{ "camera": 0 }], "cameras": [lens], "animations": [pan] });
    let source = Model::of(&input);
    let output = run(&input, |_| {}).0;
    for time in times.iter().map(|&time| Pose::At(0, time.into())) {
        assert!(output.world(0, time).abs_diff_eq(source.world(0, time), 2e-4));
    }
}

#[test]
fn a_zero_scale_stays_zero_and_a_tiny_scale_stays_positive() {
    let sizes = floats(&[[1.0; 3], [1e-6; 3], [0.0; 3], [0.0; 3], [1e-6; 3], [1.0; 3]]);
    let (output, _) = run(&animated_square(&[clip(&[(0, "scale", &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0], sizes)])]), |_| {});
    let node = index(&output["animations"][0]["channels"][0]["target"]["node"]);
    let shown = [1.0, 2.0, 2.5, 3.0, 4.0].map(|time| output.property(node, "scale", Pose::At(0, time))[0] > 0.0);
    assert_eq!(shown, [true, false, false, false, true]);
}

#[test]
fn samplers_share_their_input_and_equal_samplers_are_deduplicated() {
    let times = frame_times(240);
    let wave = |phase: f32| values_at(&times, move |time| [0.3 * (time + phase).sin(), 0.0, 0.0]);
    let channel_list = [0, 1, 2, 3, 4, 5, 6, 7].map(|node| (node, "translation", &times[..], wave(node.max(1) as f32)));
    let input = json!({ "nodes": vec![json!({ "mesh": 0 }); 8], "meshes": [mesh(square())], "animations": [clip(&channel_list)] });
    let output = survives_with(&input, TOLERANCE, |_| {});
    let samplers = list(&output["animations"][0]["samplers"]);
    assert!(samplers.len() == 7 && samplers.iter().all(|sampler| sampler["input"] == samplers[0]["input"]));
    assert!(times_of(&output, 0).len() < 130);
}

#[test]
fn the_requested_rate_and_bit_counts_are_applied() {
    let output = survives_with(&walk(), TOLERANCE, |options| options.animation.keys = Keys::PerSecond(4));
    assert_eq!(times_of(&output, 0), [0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0]);

    let input = animated_square(&[clip(&[(0, "translation", &[0.0, 1.0], floats(&[[0.0; 3], [0.77, 0.1, 0.0]]))])]);
    let (output, _) = run(&input, |options| options.animation.translation_bits = Some(3));
    assert_eq!(output.values(&output["animations"][0]["samplers"][0]["output"])[1], [0.75, 0.0, 0.0]);
}

#[test]
fn animations_are_selected_by_name() {
    let named = |name: &str| with(walk()["animations"][0].clone(), json!({ "name": name }));
    let input = animated_square(&[named("Walk"), named("Idle"), named("Walk back")]);
    let (output, report) =
        run(&input, |options| options.animation.clips = ["Walk*", "Run"].map(|glob| glob.parse().unwrap()).into());
    assert_eq!(
        Vec::from_iter(list(&output["animations"]).iter().map(|animation| &animation["name"])),
        ["Walk", "Walk back"]
    );
    assert_eq!(report.warnings()[0].message, "no animation is called Run");
}

#[test]
fn nan_keyframes_are_repaired() {
    let path = floats(&[[0.0; 3], [f32::NAN, 1.0, 0.0], [2.0; 3]]);
    let (output, report) = run(&animated_square(&[clip(&[(0, "translation", &[0.0, 1.0, 2.0], path)])]), |_| {});
    assert_eq!(output.values(&output["animations"][0]["samplers"][0]["output"])[1], [0.0, 1.0, 0.0]);
    assert_eq!(codes(report.warnings()), ["keys-not-finite"]);
}

#[test]
fn a_mesh_that_grows_from_nothing_keeps_its_shape() {
    let input = json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1, "scale": [0, 0, 0] }],
        "meshes": [mesh(bump(2)), mesh(ball([0.0; 3], 0.01))],
        "animations": [clip(&[(1, "scale", &[0.0, 1.0], floats(&[[0.0; 3], [100.0; 3]]))])],
    });
    assert_same_pose(&Model::of(&input), &run(&input, |_| {}).0, Pose::At(0, 1.0), TOLERANCE);
}

#[test]
fn a_morph_target_with_few_deltas_is_stored_sparse() {
    let mut deltas = vec![[0.0; 3]; 41 * 41];
    deltas[800] = [0.0, 0.0, 4.0];
    let input = single(with(bump(40), json!({ "targets": [{ "POSITION": floats(&deltas) }] })));
    let (output, _) = run(&input, |options| options.compression.level = Level::Off);
    assert_eq!(output.follow("accessors", &output.primitives()[0]["targets"][0]["POSITION"])["sparse"]["count"], 1);
}

#[test]
fn a_small_part_of_a_large_rig_keeps_its_motion() {
    let press = (1, "translation", &[0.0, 0.5, 1.0][..], floats(&[[0.0; 3], [0.0, 0.0, 2e-3], [0.0; 3]]));
    let input = json!({
        "nodes": [{ "mesh": 0, "children": [1] }, { "mesh": 1 }],
        "meshes": [mesh(ball([0.0; 3], 150.0)), mesh(ball([0.0; 3], 0.01))],
        "animations": [clip(&[press, (0, "translation", &[0.0, 1.0], floats(&[[0.0; 3], [50.0; 3]]))])],
    });
    let (output, _) = run(&input, |_| {});
    let button = index(&output["animations"][0]["channels"][0]["target"]["node"]);
    assert!((output.property(button, "translation", Pose::At(0, 0.5))[2] - 2e-3).abs() < 2e-4);
}

#[test]
fn a_rate_that_is_not_applied_gets_a_note() {
    let half = floats(&[about_z(0.0), about_z(PI)]);
    let (_, report) = run(&animated_square(&[clip(&[(0, "rotation", &[0.0, 1.0], half)])]), |options| {
        options.animation.keys = Keys::PerSecond(30)
    });
    assert!(codes(report.notes()).contains(&"resampling-skipped"));
}

/// Returns four nodes that each have their own mesh of two primitives. The meshes are equal in pairs.
fn equal_mesh_pairs(channel_list: &[(usize, &str, &[f32], Value)]) -> Value {
    let part = |material: usize, lift: f32| {
        with(square(), json!({ "material": material, "targets": [{ "POSITION": floats(&[[0.0, 0.0, lift]; 4]) }] }))
    };
    let node = |index: usize| json!({ "name": format!("n{index}"), "mesh": index, "translation": [2 * index, 0, 0] });
    json!({
        "nodes": Vec::from_iter((0..4).map(node)),
        "meshes": ([1.0, 1.0, 2.0, 2.0].map(|lift| json!({ "primitives": [part(0, lift), part(1, lift)] }))),
        "materials": [{ "doubleSided": true }, { "emissiveFactor": [1, 0, 0] }],
        "animations": [clip(channel_list)],
    })
}

#[test]
fn an_animated_copy_gets_a_name_for_three_js() {
    let input = equal_mesh_pairs(&[(2, "translation", &[0.0, 1.0], floats(&[[4.0, 0.0, 0.0], [4.0, 3.0, 0.0]]))]);
    let named = |output: &Model| {
        Vec::from_iter((0..list(&output["nodes"]).len()).filter(|&i| output["nodes"][i].get("name").is_some()))
    };
    let output = survives_with(&input, 1e-3, |options| options.quantization.enabled = false);
    assert_eq!(list(&output["meshes"]).len(), 2);
    assert_eq!(named(&output), [index(&output["animations"][0]["channels"][0]["target"]["node"])]);
    let mut name_taken = input.clone();
    name_taken["nodes"][0]["name"] = json!("moving0");
    let (output, _) = run(&name_taken, |options| {
        options.quantization.enabled = false;
        options.keep.names = vec!["mov*".parse().unwrap()];
    });
    assert_eq!(Vec::from_iter(named(&output).into_iter().map(|i| &output["nodes"][i]["name"])), ["moving0", "moving1"]);
    // With quantization, the mesh is on a child node that holds the dequantization transform.
    assert!(named(&run(&input, |_| {}).0).is_empty());
}

#[test]
fn equal_meshes_with_several_primitives_are_not_merged_if_one_morphs() {
    let input = equal_mesh_pairs(&[(0, "weights", &[0.0, 1.0], scalars(&[0.0, 1.0]))]);
    let output = survives_with(&input, 1e-3, |_| {});
    let morphed = &output["nodes"][index(&output["animations"][0]["channels"][0]["target"]["node"])]["mesh"];
    assert_eq!(list(&output["nodes"]).iter().filter(|node| node.get("mesh") == Some(morphed)).count(), 1);
    assert_eq!(list(&output["meshes"]).len(), 3);
}

#[test]
fn resampling_keeps_a_part_that_shows_only_briefly() {
    let times = Vec::from_iter((0..=120).map(|key| key as f32 / 120.0));
    let scales = Vec::from_iter((0..=120).map(|key| [f32::from((52..56).contains(&key)); 3]));
    let input = with(single(square()), json!({ "animations": [clip(&[(0, "scale", &times, floats(&scales))])] }));
    let (output, _) = run(&input, |options| options.animation.keys = Keys::PerSecond(10));
    let scales = output.values(&output["animations"][0]["samplers"][0]["output"]);
    assert!(scales.contains(&vec![1.0; 3]));
}
