//! Repairs of invalid vertices, meshes, nodes and images.

use crate::support::*;

fn corners(model: &Model) -> Vec<Corner> {
    model.draw(Pose::Rest).into_iter().flat_map(|element| element.corners).collect()
}

#[test]
fn zero_and_long_normals_are_repaired() {
    let normals = floats(&[[0.0; 3], [0.0, 0.0, 3.0], [f32::NAN; 3], [0.0, 0.0, 1.0]]);
    let (output, report) = run(&single(attribute(square(), "NORMAL", normals)), |_| {});
    assert!(corners(&output).iter().all(|corner| corner.normal.z > 0.999));
    assert_eq!(codes(report.warnings()), ["not-finite", "normal-length"]);
}

#[test]
fn one_bad_uv_does_not_spoil_the_range() {
    let uvs = floats(&[[f32::INFINITY, 0.0], [1.0, 0.0], [0.0, 1.0], [0.7, 0.3]]);
    let input = with_materials(single(painted(attribute(square(), "TEXCOORD_0", uvs), 0)), &[textured(json!({}))]);
    let far = corners(&run(&input, |_| {}).0).into_iter().find(|corner| corner.position.length() > 1.4).unwrap();
    assert!(far.uv.distance([0.7, 0.3].into()) < 1e-3);
}

#[test]
fn non_finite_triangles_and_leftover_indices_are_dropped() {
    let positions = floats(&[[0.0; 3], [1.0, 0.0, 0.0], [f32::NAN; 3], [1.0, 1.0, 0.0]]);
    let primitive = json!({ "attributes": { "POSITION": positions }, "indices": indices(&[0, 1, 3, 0, 3, 2, 1]) });
    let (_, report) = run(&single(primitive), |_| {});
    assert_eq!(report.output.triangles, 1);
    assert_eq!(codes(report.warnings()), ["incomplete-element", "position-not-finite"]);
}

#[test]
fn weights_are_normalized() {
    let skinning =
        json!({ "JOINTS_0": accessor::<u8, 4>(&[[0, 1, 0, 0]; 4]), "WEIGHTS_0": floats(&[[0.1, 0.4, 0.0, 0.0]; 4]) });
    let input = json!({
        "nodes": [{ "mesh": 0, "skin": 0 }, { "children": [2] }, { "translation": [0, 0, 1] }],
        "meshes": [mesh(with(square(), json!({ "attributes": skinning })))],
        "skins": [{ "joints": [1, 2] }],
    });
    let (output, report) = run(&input, |_| {});
    assert!(corners(&output).iter().all(|corner| (corner.position.z - 0.8).abs() < 1e-3));
    assert_eq!(codes(report.warnings()), ["weights-sum"]);
}

#[test]
fn empty_meshes_are_dropped_with_one_warning() {
    let input = json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1 }, { "mesh": 2 }],
        "meshes": [{ "primitives": [] }, mesh(square()), mesh(with(square(), json!({ "indices": indices(&[]) })))],
    });
    let (output, report) = run(&input, |_| {});
    assert_same_scene(&Model::of(&input), &output, STEP);
    assert_eq!((output.count("meshes"), codes(report.warnings())), (1, vec!["empty-mesh"]));
}

#[test]
fn a_root_with_a_parent_is_drawn_once() {
    let input = json!({
        "scenes": [{ "nodes": [0, 1] }],
        "nodes": [{ "children": [1], "translation": [0, 0, 2] }, { "mesh": 0 }],
        "meshes": [mesh(square())],
    });
    let (output, report) = run(&input, |_| {});
    assert_same_scene(&Model::of(&with(input, json!({ "scenes": [{ "nodes": [0] }] }))), &output, STEP);
    assert_eq!(codes(report.warnings()), ["root-has-parent"]);
}

#[test]
fn the_bytes_of_an_image_decide_its_type_and_extension() {
    let ktx2 = "data:image/png;base64,q0tUWCAyMLsNChoKAAAAAAEAAAAEAAAABAAAAAAAAAAAAAAAAQAAAAEAAAAAAAAA";
    let mut input = with_materials(single(painted(square(), 0)), &[textured(json!({}))]);
    input["images"][0]["mimeType"] = "image/jpeg".into();
    assert_eq!(run(&input, |_| {}).0["images"][0]["mimeType"], "image/png");

    input["images"][0]["uri"] = ktx2.into();
    let (output, report) = run(&input, |_| {});
    assert_eq!(output["textures"], json!([{ "extensions": { "KHR_texture_basisu": { "source": 0 } } }]));
    assert!(report.extensions_required.contains(&"KHR_texture_basisu".to_owned()));
    assert_eq!(codes(report.warnings()), ["image-extension"]);
}

#[test]
fn a_root_of_one_scene_stays_a_child_in_another() {
    let input = json!({
        "scenes": [{ "nodes": [0] }, { "nodes": [1] }],
        "nodes": [{ "children": [1], "translation": [5, 0, 0] }, { "mesh": 0 }],
        "meshes": [mesh(square())],
    });
    survives(&input, STEP);
}

#[test]
fn joints_without_weights_are_dropped() {
    let (output, report) = run(&single(attribute(square(), "JOINTS_0", accessor(&[[0u8; 4]; 4]))), |options| {
        options.keep.attributes = true
    });
    assert!(!attribute_names(output.primitives()[0]).contains(&"JOINTS_0"));
    assert_eq!(codes(report.warnings()), ["weights-unpaired"]);
}

#[test]
fn an_empty_mesh_keeps_its_index_when_links_are_unknown() {
    let input = json!({
        "nodes": [{ "mesh": 1, "extensions": { "ACME_link": { "mesh": 1 } } }],
        "meshes": [{ "primitives": [] }, mesh(square())],
    });
    let output = survives(&input, STEP);
    assert_eq!((&output["nodes"][0]["mesh"], list(&output["meshes"][0]["primitives"]).len()), (&json!(1), 1));
}
