//! Voxel remeshing.

use std::collections::HashMap;

use gltfpack_pipeline::ErrorKind;

use crate::support::*;

fn remeshed(gltf: &Value, voxels: u32) -> Model {
    run(gltf, |options| options.simplify.remesh = Some(voxels)).0
}

/// Returns whether each edge is used equally often in both directions, with vertices welded by position.
fn is_closed(model: &Model, primitive: &Value) -> bool {
    let positions = model.values(&primitive["attributes"]["POSITION"]);
    let points = Vec::from_iter(
        model.values(&primitive["indices"]).iter().map(|index| format!("{:?}", positions[index[0] as usize])),
    );
    let mut balance = HashMap::<_, i32>::new();
    for (from, to) in points.as_chunks().0.iter().flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]) {
        *balance.entry((from.min(to), from.max(to))).or_default() += from.cmp(to) as i32;
    }
    balance.values().all(|&count| count == 0)
}

#[test]
fn an_open_textured_surface_becomes_watertight_with_vertex_colours() {
    let halves = pictures::paint(32, 32, |x, y| [if x < 16 { 255 } else { 0 }, 188, 0, if y < 24 { 255 } else { 0 }]);
    let material =
        with(textured(json!({})), json!({ "alphaMode": "MASK", "pbrMetallicRoughness": { "metallicFactor": 0.2 } }));
    let gltf =
        with(with_materials(single(painted(square(), 0)), &[material]), json!({ "images": [image_of(&halves)] }));
    let model = remeshed(&gltf, 32);
    assert!(is_closed(&model, model.primitives()[0]));
    assert_eq!((model.count("images"), attribute_names(model.primitives()[0]).len()), (0, 3));
    assert_eq!(model["materials"][0]["pbrMetallicRoughness"]["metallicFactor"], 0.2);

    let corners = Vec::from_iter(model.draw(Pose::Rest).into_iter().flat_map(|element| element.corners));
    assert!(
        corners.iter().all(|corner| corner.position.y < 0.76) && corners.iter().any(|corner| corner.position.y > 0.73)
    );
    for corner in corners
        .iter()
        .filter(|corner| (corner.position.x - 0.5).abs() > 0.05 && (0.05..0.95).contains(&corner.position.x))
    {
        let expected = glam::DVec3::new(if corner.position.x < 0.5 { 1.0 } else { 0.0 }, 0.5, 0.0);
        assert!(corner.color.truncate().distance(expected) < 0.02, "{corner:?}");
    }
}

#[test]
fn the_meshes_of_a_scene_get_voxels_of_one_size() {
    let nodes = json!([{ "mesh": 0, "name": "large" }, { "mesh": 1, "name": "small" }, { "mesh": 2, "name": "kept" }]);
    let gltf = json!({ "nodes": nodes, "meshes": ([(0.0, 4.0), (6.0, 1.0), (-6.0, 1.0)].map(|(x, radius)| mesh(ball([x, 0.0, 0.0], radius)))) });
    let (model, _) = run(&gltf, |options| {
        options.simplify.remesh = Some(64);
        options.keep.named_nodes = true;
        options.mesh.rules.push("kept=keep".parse().unwrap());
    });
    let [large, small, kept] = [0, 1, 2].map(|i| model.primitives()[i]);
    let count = |primitive: &Value| model.values(&primitive["indices"]).len();
    assert!((10..24).contains(&(count(large) / count(small))) && is_closed(&model, small));
    assert!(!is_closed(&model, kept));
    // A voxel is 0.22 wide, and closes the holes at the small ball's poles.
    let distance = deviation(&Model::of(&gltf), &model, Pose::Rest);
    assert!(distance.max < 0.22 && distance.rms < 0.005, "{distance:?}");
}

#[test]
fn a_remeshed_surface_follows_the_joints_and_morph_targets_of_its_source() {
    let skinned = json!({
        "attributes": { "JOINTS_0": accessor(&[[1u8, 0, 0, 0]; 4]), "WEIGHTS_0": floats(&[[1.0, 0.0, 0.0, 0.0]; 4]) },
        "targets": [{ "POSITION": floats(&[0.0, 1.0, 0.0, 1.0].map(|z| [0.0, 0.0, z])) }],
    });
    let tracks = [
        (2, "translation", &[0.0, 1.0][..], floats(&[[0.0; 3], [0.0, 3.0, 0.0]])),
        (0, "weights", &[0.0, 1.0], scalars(&[0.0, 1.0])),
    ];
    let gltf = json!({
        "nodes": [{ "mesh": 0, "skin": 0 }, { "children": [2] }, {}],
        "meshes": [mesh(with(square(), skinned))],
        "skins": [{ "joints": [1, 2] }],
        "animations": [clip(&tracks)],
    });
    assert!(deviation(&Model::of(&gltf), &remeshed(&gltf, 24), Pose::At(0, 1.0)).max < 0.03);
}

#[test]
fn a_resolution_out_of_range_is_an_error() {
    let result = try_pack(&glb(&single(square())), &options(|options| options.simplify.remesh = Some(3)));
    assert!(result.is_err_and(|error| error.kind() == ErrorKind::InvalidOptions));
}

#[test]
fn a_surface_that_covers_too_many_voxels_is_refused_with_advice() {
    let sheets = (0..100).map(|i| surface(1, |uv| uv.extend(i as f32 / 100.0)));
    let gltf = json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": Vec::from_iter(sheets) }] });
    let error = try_pack(&glb(&gltf), &options(|options| options.simplify.remesh = Some(256))).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    let error = error.to_string();
    assert!(error.contains("try --remesh 200") || error.contains("try --remesh 199"), "{error}");
}

#[test]
fn levels_of_detail_stay_coarser_and_share_one_material() {
    let gltf = json!({
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0, "extensions": { "MSFT_lod": { "ids": [1] } } }, { "mesh": 1 }],
        "meshes": [mesh(bump(8)), mesh(bump(4))],
    });
    let model = remeshed(&gltf, 32);
    let [fine, coarse] = [0, 1].map(|i| model.values(&model.primitives()[i]["indices"]).len());
    assert!(fine > 2 * coarse && model.count("materials") == 1, "{fine}, {coarse}");
}
