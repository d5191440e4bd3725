//! The comparison that `--verify` and `compare` run.

mod bindings;
mod details;
mod extensions;
mod instances;

use gltfpack_pipeline::{Comparison, ComparisonLimits, Origin, compare};

use crate::support::*;

fn between(before: &[u8], after: &[u8]) -> Comparison {
    let origin = |bytes: &[u8]| Origin::Memory { bytes: bytes.to_vec(), name: "test.glb", resolver: None };
    compare(origin(before), origin(after), &Default::default()).unwrap().comparison.unwrap()
}

fn faults(before: &Value, after: &Value) -> String {
    between(&glb(before), &glb(after)).faults(ComparisonLimits::default()).join("; ")
}

fn rotation_by(angle: f32) -> Value {
    let keys = floats(&[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, (angle / 2.0).sin(), (angle / 2.0).cos()]]);
    let channel = json!({ "sampler": 0, "target": { "node": 0, "path": "rotation" } });
    json!({ "animations": [{ "samplers": [{ "input": scalars(&[0.0, 1.0]), "output": keys }], "channels": [channel] }] })
}

/// Returns a scene with a rotating, chequered `primitive` and a tiny mesh beside it.
fn scene(primitive: Value) -> Value {
    let rest = json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1 }],
        "meshes": [mesh(painted(primitive, 0)), mesh(ball([0.5, 0.5, 0.35], 0.002))],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        "textures": [{ "source": 0 }],
        "images": [png(64, [200, 40, 40])],
    });
    with(rest, rotation_by(1.0))
}

#[test]
fn a_model_equals_itself_and_passes_once_packed() {
    let source = glb(&scene(bump(8)));
    let identical = between(&source, &source);
    assert!(
        identical.rest.distance < 1e-6
            && identical.rest.psnr == 100.0
            && identical.worst_motion().unwrap().psnr == 100.0
    );
    let packed = try_pack(&source, &options(|options| options.compression.level = Level::High)).unwrap().0;
    assert_eq!(between(&source, &packed.bytes).faults(ComparisonLimits::default()), [""; 0]);
}

#[test]
fn each_kind_of_damage_is_detected() {
    let good = scene(square());
    let changed = |changes: Value| scene(with(square(), changes));
    let uvs = floats(&[[0.01, 0.0], [1.01, 0.0], [0.01, 1.0], [1.01, 1.0]]);
    let cases = [
        (with(good.clone(), json!({ "nodes": [{ "mesh": 0 }, {}] })), "at rest the surfaces"),
        (changed(json!({ "indices": indices(&[0, 3, 1, 0, 2, 3]) })), "at rest the pictures"),
        (changed(json!({ "attributes": { "TEXCOORD_0": uvs } })), "at rest the pictures"),
        (changed(json!({ "attributes": { "NORMAL": floats(&[[0.0, 0.6, 0.8]; 4]) } })), "at rest the pictures"),
        (with(good.clone(), rotation_by(0.9)), "in animation \"/animations/0\" the surfaces"),
        (with(good.clone(), rotation_by(0.0)), "is frozen"),
    ];
    for (damaged, fault) in cases {
        assert!(faults(&good, &damaged).contains(fault), "{fault}: {}", faults(&good, &damaged));
    }
    let subtle = with(good.clone(), rotation_by(0.004));
    assert_eq!(faults(&subtle, &with(good, rotation_by(0.0))), "animation \"/animations/0\" is frozen");
}

#[test]
fn a_small_flipped_part_is_detected() {
    let with_part = |part: Value| {
        let nodes = json!([{ "mesh": 0 }, { "mesh": 1, "scale": [0.1, 0.1, 0.1], "translation": [0.4, 0.4, 0.01] }]);
        json!({ "nodes": nodes, "meshes": [mesh(square()), mesh(part)] })
    };
    let flips = [
        json!({ "indices": indices(&[0, 3, 1, 0, 2, 3]) }),
        json!({ "attributes": { "NORMAL": floats(&[[0.0, 0.0, -1.0]; 4]) } }),
    ];
    for flip in flips {
        assert!(faults(&with_part(square()), &with_part(with(square(), flip))).contains("1.0% of the surface"));
    }
}

#[test]
fn losses_that_no_pose_shows_are_detected() {
    let plain = single(square());
    let morphs = single(with(square(), json!({ "targets": [{ "POSITION": floats(&[[0.0, 0.0, 1.0]; 4]) }] })));
    assert_eq!(faults(&morphs, &plain), "it has lost its morph targets");
    let two_scenes = with(plain.clone(), json!({ "scenes": [{ "nodes": [0] }, {}] }));
    assert_eq!(faults(&two_scenes, &with(two_scenes.clone(), json!({ "scene": 1 }))), "it has lost its default scene");
    let hidden = json!({ "nodes": [{ "mesh": 0, "extensions": { "KHR_node_visibility": { "visible": false } } }] });
    assert!(faults(&plain, &with(plain.clone(), hidden)).contains("100.000% of the diagonal"));
}

#[test]
fn distance_is_a_ratio_of_the_diagonal_at_any_position_and_scale() {
    for (size, far) in [(1.0, 0.0), (1e-20, 0.0), (1e20, 0.0), (1.0, 6e6)] {
        let node = |lift: f64| json!({ "nodes": [{ "mesh": 0, "scale": [size, size, size], "translation": [far, 0, lift * size] }] });
        let [before, after] = [0.0, 0.01].map(|lift| glb(&with(single(square()), node(lift))));
        let comparison = between(&before, &after);
        assert!((comparison.rest.distance * 2f64.sqrt() - 0.01).abs() < 1e-5, "{size}: {comparison:?}");
        assert!((comparison.diagonal / size - 2f64.sqrt()).abs() < 1e-5);
    }
}

#[test]
fn the_order_of_coplanar_surfaces_is_ignored() {
    let color = |color: [u8; 4]| json!({ "pbrMetallicRoughness": { "baseColorFactor": color } });
    let [red_first, blue_first] = [[0, 1], [1, 0]].map(|order| {
        let meshes = json!([{ "primitives": order.map(|material| painted(square(), material)) }]);
        json!({ "nodes": [{ "mesh": 0 }], "meshes": meshes, "materials": [color([1, 0, 0, 1]), color([0, 0, 1, 1])] })
    });
    assert_eq!(faults(&red_first, &blue_first), "");
}

#[test]
fn an_extension_on_an_unused_object_does_not_count_as_lost() {
    let materials =
        json!([{ "extensions": { "KHR_materials_unlit": {} } }, { "extensions": { "KHR_materials_ior": {} } }]);
    let source = with(single(painted(square(), 0)), json!({ "materials": materials }));
    assert_eq!(between(&glb(&source), &glb(&single(square()))).lost.extensions, ["KHR_materials_unlit"]);
}

#[test]
fn an_empty_scene_is_a_whole_diagonal_from_any_other() {
    let empty = glb(&json!({ "nodes": [{}] }));
    let full = glb(&single(square()));
    let distances = [[&empty, &empty], [&empty, &full], [&full, &empty]].map(|[a, b]| between(a, b).rest.distance);
    assert_eq!(distances, [0.0, 1.0, 1.0]);
}

#[test]
fn a_dense_point_cloud_looks_the_same_in_any_order() {
    let cloud = |outer: [f32; 3], is_reversed: bool| {
        let on_sphere = |i: u32| {
            let z = (i as f32 + 0.5) / 75_000.0 - 1.0;
            (glam::Vec2::from_angle((f64::from(i) * 2.399_963 % std::f64::consts::TAU) as f32) * (1.0 - z * z).sqrt())
                .extend(z)
        };
        let shells = [(1.0, outer), (0.5, [0.0, 1.0, 0.0])].into_iter();
        let points =
            shells.flat_map(|(radius, color)| (0..150_000).map(move |i| ((on_sphere(i) * radius).to_array(), color)));
        let (positions, colors): (Vec<_>, Vec<_>) = if is_reversed { points.rev().unzip() } else { points.unzip() };
        single(json!({ "mode": 0, "attributes": { "POSITION": floats(&positions), "COLOR_0": floats(&colors) } }))
    };
    let red = cloud([1.0, 0.0, 0.0], false);
    assert_eq!(faults(&red, &cloud([1.0, 0.0, 0.0], true)), "");
    assert!(faults(&red, &cloud([0.0, 0.0, 1.0], false)).contains("at rest the pictures"));
}
