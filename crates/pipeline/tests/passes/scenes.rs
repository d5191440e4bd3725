//! Static batching, instancing, deduplication and flattening.

use crate::support::*;

/// Returns a scene whose nodes each have a different mesh, all with one material.
fn distinct_meshes(nodes: &[Value]) -> Value {
    let meshes = (0..nodes.len()).map(|i| mesh(painted(bump(2 + i as u32), 0)));
    let nodes = nodes.iter().enumerate().map(|(i, node)| with(json!({ "mesh": i }), node.clone()));
    json!({ "nodes": Vec::from_iter(nodes), "meshes": Vec::from_iter(meshes), "materials": [red(0.5)] })
}

/// Returns a scene whose nodes all draw `primitive`.
fn copies(primitive: Value, nodes: &[Value]) -> Value {
    let nodes = nodes.iter().map(|node| with(json!({ "mesh": 0 }), node.clone()));
    json!({ "nodes": Vec::from_iter(nodes), "meshes": [mesh(primitive)] })
}

fn at_x(x: f64) -> Value {
    json!({ "translation": [x, 0, 0] })
}

/// Returns nodes that are translated, mirrored, mirrored with a non-uniform scale, and sheared by their parent's scale.
fn awkward_nodes() -> [Value; 6] {
    [
        at_x(2.0),
        at_x(-3.0),
        json!({ "scale": [-1, 1, 1] }),
        json!({ "scale": [1, -2, 0.5], "rotation": [0, 0.6, 0, 0.8] }),
        json!({ "scale": [2, 1, 1], "translation": [0, 2, 0], "children": [5] }),
        json!({ "rotation": [0, 0, 0.38268343, 0.92387953] }),
    ]
}

#[test]
fn static_nodes_become_one_draw_call() {
    let output = survives(&distinct_meshes(&awkward_nodes()), 2.0 * STEP);
    assert_eq!((output.count("nodes"), draw_calls(&output)), (1, 1));
}

#[test]
fn baking_transforms_normals_tangents_and_winding() {
    let panel = attribute(painted(bump(2), 0), "TANGENT", floats(&[[1.0, 0.0, 0.0, 1.0]; 9]));
    let input = with_materials(copies(panel, &awkward_nodes()), &[json!({ "normalTexture": { "index": 0 } })]);
    assert_eq!(draw_calls(&survives_with(&input, 2.0 * STEP, |options| options.copies.merge = true)), 1);
}

#[test]
fn copies_are_stored_once_and_no_node_is_sheared() {
    let output = survives(&copies(bump(3), &awkward_nodes()), 2.0 * STEP);
    assert_eq!((output.count("meshes"), draw_calls(&output)), (1, 6));
    assert!(list(&output["nodes"]).iter().all(|node| node.get("matrix").is_none()));
}

#[test]
fn instances_are_batched_by_winding_and_shear_stays_a_node() {
    for level in [Level::Basic, Level::High] {
        let change = |options: &mut Options| {
            options.copies.instance = true;
            options.compression.level = level;
        };
        let output = survives_with(&copies(bump(3), &awkward_nodes()), 2.0 * STEP, change);
        assert_eq!(draw_calls(&output), 3);
        assert!(list(&output["extensionsRequired"]).contains(&json!("EXT_mesh_gpu_instancing")));
    }
}

#[test]
fn copies_far_from_the_origin_keep_their_precision() {
    let nodes = [at_x(6378137.125), at_x(6378139.5)];
    survives_with(&copies(bump(3), &nodes), STEP, |options| options.copies.instance = true);
    survives_with(&copies(bump(3), &nodes), STEP, |options| options.copies.merge = true);
    survives(&distinct_meshes(&[at_x(6378137.125), at_x(0.0), at_x(6378139.5)]), STEP);
}

#[test]
fn only_meshes_that_move_together_are_batched() {
    let mut input = distinct_meshes(&[json!({ "children": [1, 2] }), at_x(1.0), at_x(2.0), at_x(3.0)]);
    input["animations"] = json!([clip(&[(0, "translation", &[0.0, 1.0], floats(&[[0.0; 3], [0.0, 2.0, 0.0]]))])]);
    assert_eq!(draw_calls(&survives(&input, 4.0 * STEP)), 2);
}

#[test]
fn equal_objects_are_merged() {
    let material = |texture: usize, metal: Value| with(textured(json!({ "index": texture })), metal);
    let input = json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1, "translation": [2, 0, 0] }],
        "meshes": [mesh(painted(bump(3), 0)), mesh(painted(bump(3), 1))],
        "materials": [material(0, json!({})), material(1, json!({ "pbrMetallicRoughness": { "metallicFactor": 1.0 } }))],
        "textures": [{ "source": 0, "sampler": 0 }, { "source": 1, "sampler": 1 }],
        "samplers": [{ "magFilter": 9728 }, { "magFilter": 9728, "wrapS": 10497 }],
        "images": [png(8, [0; 3]), png(8, [0; 3])],
    });
    let output = survives(&input, STEP);
    assert_eq!(["meshes", "materials", "textures", "samplers", "images"].map(|kind| output.count(kind)), [1; 5]);
}

#[test]
fn equal_skins_are_merged_and_their_meshes_batched() {
    let skinned_mesh = |side: u32| {
        let count = (side as usize + 1).pow(2);
        let with_joints = attribute(bump(side), "JOINTS_0", accessor(&vec![[0u8; 4]; count]));
        mesh(attribute(with_joints, "WEIGHTS_0", floats(&vec![[1.0, 0.0, 0.0, 0.0]; count])))
    };
    let input = json!({
        "nodes": [{ "mesh": 0, "skin": 0 }, { "mesh": 1, "skin": 1 }, at_x(1.0)],
        "meshes": [skinned_mesh(2), skinned_mesh(3)],
        "skins": [{ "joints": [2] }, { "joints": [2] }],
    });
    let output = survives(&input, STEP);
    assert_eq!((output.count("skins"), draw_calls(&output)), (1, 1));
}

#[test]
fn blended_primitives_are_batched_only_on_request() {
    let input = with(distinct_meshes(&[at_x(0.0), at_x(0.5)]), json!({ "materials": [{ "alphaMode": "BLEND" }] }));
    assert_eq!(draw_calls(&survives(&input, STEP)), 2);
    assert_eq!(draw_calls(&survives_with(&input, STEP, |options| options.copies.merge = true)), 1);
}

#[test]
fn each_scene_keeps_its_own_content() {
    let mut input = distinct_meshes(&[at_x(0.0), at_x(1.0), at_x(2.0), at_x(3.0)]);
    input["scenes"] = json!([{ "nodes": [0, 1] }, { "nodes": [1, 2, 3] }]);
    assert_eq!(draw_calls(&survives(&input, STEP)), 3);
    survives_with(&input, STEP, |options| {
        options.copies.merge = true;
        options.copies.instance = true;
    });
}

#[test]
fn merging_to_65536_vertices_widens_the_indices() {
    let nodes = Vec::from_iter((0..256).map(|copy| at_x(f64::from(copy) * 1.5)));
    let (output, report) = run(&copies(bump(15), &nodes), |options| options.copies.merge = true);
    assert_eq!((report.output.vertices, report.output.triangles), (65536, 115200));
    assert_eq!(output.follow("accessors", &output.primitives()[0]["indices"])["componentType"], 5125);
}

#[test]
fn a_volume_is_never_baked() {
    let volume = json!({ "extensions": { "KHR_materials_volume": { "thicknessFactor": 1 } } });
    let nodes = [json!({ "scale": [0.3, 0.3, 0.3] }), json!({ "scale": [1.3, 1.3, 1.3] })];
    let input = with(copies(painted(ball([0.0; 3], 1.0), 0), &nodes), json!({ "materials": [volume] }));
    let output = survives_with(&input, STEP, |options| {
        options.copies.merge = true;
        options.copies.instance = true;
    });
    let scales = Vec::from_iter((0..output.count("nodes")).map(|node| output.world(node, Pose::Rest).x_axis.x));
    assert_eq!((scales, &output["materials"][0]), (vec![0.3, 1.3], &volume));
}

#[test]
fn unused_objects_are_dropped_with_a_note() {
    let input = with(distinct_meshes(&[at_x(0.0), at_x(1.0)]), json!({ "scenes": [{ "nodes": [1] }] }));
    assert_eq!(codes(run(&input, |_| {}).1.notes())[0], "unused-dropped");
    assert_eq!(survives(&input, STEP).count("meshes"), 1);
}

#[test]
fn a_file_without_scenes_keeps_all_its_objects() {
    let (output, _) = run(&with(distinct_meshes(&[at_x(0.0), at_x(1.0)]), json!({ "scenes": [] })), |_| {});
    assert_eq!((output.count("nodes"), output.count("meshes")), (2, 2));
}

#[test]
fn a_scale_of_zero_stays_hidden() {
    let input = distinct_meshes(&[at_x(1.0), json!({ "scale": [0, 0, 0], "children": [2] }), at_x(2.0)]);
    assert_same_scene(&Model::of(&input), &run(&input, |_| {}).0, STEP);
}

#[test]
fn a_mirrored_skin_keeps_its_winding() {
    let with_joints = attribute(bump(2), "JOINTS_0", accessor(&[[0u8; 4]; 9]));
    let input = json!({
        "nodes": [{ "scale": [-1, 1, 1], "children": [1, 2] }, at_x(1.0), { "mesh": 0, "skin": 0 }],
        "meshes": [mesh(attribute(with_joints, "WEIGHTS_0", floats(&[[1.0, 0.0, 0.0, 0.0]; 9])))],
        "skins": [{ "joints": [1] }],
    });
    survives(&input, STEP);
}

#[test]
fn a_primitive_whose_order_is_pinned_is_not_batched() {
    let ids = json!({ "EXT_mesh_features": { "featureIds": [{ "featureCount": 4 }] } });
    let fan = with(square(), json!({ "mode": 6, "indices": null, "extensions": ids }));
    let output = survives_with(&copies(fan, &awkward_nodes()), 2.0 * STEP, |options| options.copies.merge = true);
    assert_eq!((output.count("meshes"), draw_calls(&output)), (1, 6));
}

#[test]
fn instances_without_a_mesh_do_not_take_that_of_a_child() {
    let instancing =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": floats(&[[1.0; 3], [2.0; 3]]) } } });
    survives(
        &with(single(square()), json!({ "nodes": [{ "children": [1], "extensions": instancing }, { "mesh": 0 }] })),
        STEP,
    );
}

#[test]
fn lines_are_not_instanced_and_instanced_lines_keep_float_positions() {
    let lines = with(square(), json!({ "mode": 1 }));
    let nodes = Vec::from_iter((0..3).map(|i| json!({ "mesh": 0, "translation": [2 * i, 0, 0] })));
    let (output, _) =
        run(&with(single(lines.clone()), json!({ "nodes": nodes })), |options| options.copies.instance = true);
    assert_eq!((draw_calls(&output), output.uses("EXT_mesh_gpu_instancing")), (3, false));

    let copies =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": floats(&[[0.0; 3], [2.0; 3]]) } } });
    let (output, _) = run(&with(single(lines), json!({ "nodes": [{ "mesh": 0, "extensions": copies }] })), |_| {});
    let positions = output.follow("accessors", &output.primitives()[0]["attributes"]["POSITION"]);
    assert_eq!(positions["max"], json!([1, 1, 0]));
}

#[test]
fn a_kept_transform_loses_only_digits_that_its_floats_never_had() {
    let translation = [f64::from(0.1f32), 0.123456789012, 4000000.25];
    let input = with(single(bump(3)), json!({ "nodes": [{ "mesh": 0, "name": "kept", "translation": translation }] }));
    let (output, _) = run(&input, |options| options.keep.named_nodes = true);
    assert_eq!(output.named("nodes", "kept")["translation"], json!([0.1, 0.123456789012, 4000000.25]));
}
