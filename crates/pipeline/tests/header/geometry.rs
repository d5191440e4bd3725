//! The triangles of a header, and their positions.

use crate::support::*;

#[test]
fn each_triangle_is_stored_once() {
    for primitive in [square(), torus(24, 0.1), soup(400, 1)] {
        let gltf = single(primitive);
        let (header, report) = write(&gltf);
        assert_same_triangles(&gltf, &header);
        assert_eq!(report.output.triangles, report.input.triangles);
        assert_eq!(report.output_size, header.text.len() as u64);
        assert_eq!(report.header.unwrap().geometry_size as usize, header.payload_size + 24 * header.meshlets.len());
    }
}

#[test]
fn meshlets_leave_no_cracks_and_have_long_chains() {
    let (header, report) = write(&single(torus(64, 0.1)));
    assert!(header.meshlets.len() > 30);
    assert_closed(&header, |_| false);
    let chains: usize = header.meshlets.iter().map(|meshlet| meshlet.chains).sum();
    assert!(chains * 20 < report.output.triangles as usize, "{chains} chains");
    assert!(header.payload_size < 11 * report.output.triangles as usize, "{} bytes", header.payload_size);
}

#[test]
fn a_faceted_mesh_shares_its_positions_and_keeps_its_normals_under_the_limit() {
    let drawn = Model::of(&single(torus(24, 0.1))).draw(Pose::Rest);
    let corners = || drawn.iter().flat_map(|element| &element.corners);
    let positions = Vec::from_iter(corners().map(|corner| corner.position.as_vec3().to_array()));
    let distinct_normal = |i: usize| Vec3::new(i as f32 * 1e-3, 1.0, 0.5).normalize().to_array();
    let normals = Vec::from_iter((0..positions.len()).map(distinct_normal));
    let gltf = single(json!({ "attributes": { "POSITION": floats(&positions), "NORMAL": floats(&normals) } }));
    let (header, report) = write(&gltf);
    assert_same_triangles(&gltf, &header);
    assert!(report.output.vertices < drawn.len());
}

#[test]
fn nodes_and_instances_are_baked_and_mirrored_ones_keep_their_winding() {
    let instances =
        json!({ "TRANSLATION": floats(&[[0.0, 0.0, 1.0], [0.0, 0.0, 2.0]]), "SCALE": floats(&[[1.0, 2.0, 3.0]; 2]) });
    let nodes = json!([
        { "mesh": 0, "children": [1, 2], "scale": [-1, 2, 1], "translation": [100, 0, 0] },
        { "mesh": 0, "rotation": [0, 0.6, 0, 0.8], "translation": [2, 0, 0] },
        { "mesh": 0, "scale": [1, -1, 1], "extensions": { "EXT_mesh_gpu_instancing": { "attributes": instances } } },
        { "children": [4], "extensions": { "KHR_node_visibility": { "visible": false } } },
        { "mesh": 0 },
    ]);
    let gltf = with(single(bump(4)), json!({ "nodes": nodes }));
    assert_same_triangles(&gltf, &write(&gltf).0);

    let mirrored = json!({ "attributes": { "SCALE": floats(&[[1.0, 1.0, -1.0]]) } });
    let nodes = json!([{ "mesh": 0, "extensions": { "EXT_mesh_gpu_instancing": mirrored } }]);
    let (header, _) = write(&with(single(square()), json!({ "nodes": nodes })));
    assert!(header.triangles().all(|(corners, _)| face_normal(corners).z < 0.0 && corners[0].normal.z == -1.0));
}

#[test]
fn skins_and_morph_targets_are_baked_in_the_rest_pose() {
    let attributes = json!({
        "JOINTS_0": accessor(&[[0u8, 1, 0, 0]; 4]),
        "WEIGHTS_0": floats(&[1.0, 0.75, 0.25, 0.0].map(|first| [first, 1.0 - first, 0.0, 0.0])),
    });
    let targets = json!([{ "POSITION": floats(&[0.0, 0.5, 0.0, 1.0].map(|z| [0.0, 0.0, z])) }]);
    let primitive = with(square(), json!({ "attributes": attributes, "targets": targets }));
    let binds = [0.0, -1.0].map(|y| glam::Mat4::from_translation(Vec3::Y * y).to_cols_array());
    let gltf = json!({
        "nodes": [
            { "mesh": 0, "skin": 0, "translation": [50, 0, 0] },
            { "children": [2], "translation": [0, 0, 3] },
            { "rotation": [0.6, 0, 0, 0.8], "translation": [0, 1, 0] },
            { "mesh": 0, "weights": [1] },
            { "mesh": 0, "skin": 0, "weights": [-1], "scale": [-1, 1, 1] },
        ],
        "meshes": [{ "primitives": [primitive], "weights": [0.5] }],
        "skins": [{ "joints": [1, 2], "inverseBindMatrices": floats(&binds) }],
        "animations": [{
            "samplers": [{ "input": scalars(&[0.0, 1.0]), "output": floats(&[[9.0; 3], [5.0; 3]]) }],
            "channels": [{ "sampler": 0, "target": { "node": 1, "path": "translation" } }],
        }],
    });
    let (header, report) = write(&gltf);
    assert_same_triangles(&gltf, &header);
    assert!(report.notes()[0].message.ends_with("without its animations, skins, morph targets"));
}

#[test]
fn only_the_triangles_of_the_default_scene_are_written() {
    let lines = with(square(), json!({ "mode": 1 }));
    let strip = with(square(), json!({ "mode": 5, "indices": null }));
    let gltf = json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1 }],
        "meshes": [{ "primitives": [bump(3)] }, { "primitives": [lines, strip] }],
        "scenes": [{ "nodes": [0] }, { "nodes": [1] }],
        "scene": 1,
    });
    let (header, report) = write(&gltf);
    assert_same_triangles(&with(gltf, json!({ "scenes": [{ "nodes": [1] }], "scene": 0 })), &header);
    assert_eq!(codes(report.notes()), ["header-still", "header-lines"]);
}

#[test]
fn missing_normals_mean_flat_shading_unless_they_are_generated() {
    let gltf = single(with_attribute(bump(4), "NORMAL", Value::Null));
    let (flat, report) = write(&gltf);
    assert_eq!(flat.meshlets[0].counts, [25, 0, 0]);
    assert_eq!(report.header.unwrap().shaders, ["SHADER_FLAT", "SHADER_NOTEXTURE"]);
    let (smooth, report) = write_with(&gltf, |options| options.mesh.crease_angle = Some(90.0));
    assert!(smooth.triangles().all(|(corners, _)| corners[0].normal.dot(face_normal(corners).normalize()) > 0.8));
    assert_eq!(report.header.unwrap().shaders, ["SHADER_GOURAUD", "SHADER_NOTEXTURE"]);
}

#[test]
fn a_double_sided_surface_gets_back_faces() {
    let (header, report) = write(&gallery(&square(), &[json!({ "doubleSided": true })]));
    let sides =
        Vec::from_iter(header.triangles().map(|(corners, _)| (face_normal(corners).z > 0.0, corners[0].normal.z)));
    assert_eq!(sides, [(true, 1.0), (true, 1.0), (false, -1.0), (false, -1.0)]);
    assert_eq!(codes(report.notes()), ["header-backs"]);
}

#[test]
fn a_ratio_and_a_budget_are_met() {
    let gltf = gallery(&torus(24, 0.0), &[json!({}), json!({ "doubleSided": true })]);
    let count = |target: Target| {
        let (header, _) = write_with(&gltf, |options| {
            options.simplify.target = Some(target);
            options.simplify.error = Some(0.2);
        });
        header.triangles().count()
    };
    let half = count(Target::Ratio(0.5));
    let budgeted = count(Target::Budget(1000));
    assert!((1600..=1728).contains(&half) && (900..=1000).contains(&budgeted), "{half} and {budgeted}");
}

#[test]
fn the_text_does_not_depend_on_the_thread_count() {
    let gltf = gallery(&torus(40, 0.1), &[colored([1.0, 0.0, 0.0, 1.0]), json!({ "doubleSided": true })]);
    let [one, four] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| write_with(&gltf, |options| options.simplify.target = Some(Target::Ratio(0.8))).0.text)
    });
    assert!(one == four);
}
