//! Dequantizing a packed file, as `--preset plain` does.

use crate::support::*;

fn plain(options: &mut Options) {
    options.compression.level = Level::Off;
    options.quantization.enabled = false;
    options.keep.scene = true;
    options.keep.attributes = true;
}

/// Unpacks a file, and asserts that it still draws the scene `input`.
#[track_caller]
fn unpacked(packed: &[u8], input: &Value) -> Model {
    let (output, _) = try_pack(packed, &options(plain)).unwrap();
    assert_same_scene(&Model::of(input), &output, 4.0 * STEP);
    assert!(!output.uses("KHR_mesh_quantization"));
    output
}

/// Returns the minimum and the maximum of each component of an attribute.
fn range(model: &Model, attribute: &str) -> Vec<f64> {
    let values = model.values(&model.primitives()[0]["attributes"][attribute]);
    let extreme =
        |pick: fn(f64, f64) -> f64, component: usize| values.iter().map(|value| value[component]).reduce(pick).unwrap();
    (0..values[0].len()).flat_map(|component| [extreme(f64::min, component), extreme(f64::max, component)]).collect()
}

#[track_caller]
fn assert_near(actual: &[f64], expected: &[f64]) {
    let is_near = actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 2e-3);
    assert!(is_near && actual.len() == expected.len(), "{actual:?} is not {expected:?}");
}

fn has_transforms(model: &Model) -> bool {
    list(&model["nodes"])
        .iter()
        .any(|node| ["translation", "scale", "matrix"].iter().any(|key| node.get(key).is_some()))
}

fn skinned() -> Value {
    let count = 9 * 9;
    let joints = accessor(&Vec::from_iter((0..count).map(|vertex| [vertex % 2, 0u8, 0, 0])));
    let primitive = attribute(ball([0.3, 1.0, 0.0], 0.8), "JOINTS_0", joints);
    let primitive = attribute(primitive, "WEIGHTS_0", floats(&vec![[1.0, 0.0, 0.0, 0.0]; count as usize]));
    let inverse = |y: f32| glam::Mat4::from_translation(glam::Vec3::Y * -y).to_cols_array();
    json!({
        "nodes": [{ "mesh": 0, "skin": 0 }, { "translation": [0, 1, 0], "children": [2] }, { "translation": [0, 0.5, 0] }],
        "skins": [{ "joints": [1, 2], "inverseBindMatrices": floats(&[inverse(1.0), inverse(1.5)]) }],
        "meshes": [mesh(primitive)],
    })
}

#[track_caller]
fn assert_has_the_skin_of_the_source(output: &Model) {
    let source = Model::of(&skinned());
    let matrices = |model: &Model| model.values(&model["skins"][0]["inverseBindMatrices"]).concat();
    assert_near(&matrices(output), &matrices(&source));
    assert_near(&range(output, "POSITION"), &range(&source, "POSITION"));
}

#[test]
fn positions_and_uvs_are_dequantized() {
    let morphing = with(bump(4), json!({ "targets": [{ "POSITION": floats(&[[0.0, 0.0, 0.37]; 25]) }] }));
    let input = with_materials(single(painted(morphing, 0)), &[textured(json!({}))]);
    let input = with(input, json!({ "nodes": [{ "mesh": 0, "weights": [0.5] }] }));
    let output = unpacked(&run(&input, |_| {}).0.bytes, &input);
    assert_near(&range(&output, "POSITION"), &[0.0, 1.0, 0.0, 1.0, 0.0, 0.3]);
    assert_near(&range(&output, "TEXCOORD_0"), &[0.0, 1.0, 0.0, 1.0]);
    assert!(!has_transforms(&output) && !output.uses("KHR_texture_transform"));
}

#[test]
fn authored_texture_transforms_stay_relative_to_the_base_colour() {
    let transform = |json: Value| json!({ "index": 0, "extensions": { "KHR_texture_transform": json } });
    let material = with(
        textured(json!({})),
        json!({ "emissiveTexture": transform(json!({ "scale": [4, 2], "offset": [0.5, 0] })) }),
    );
    let input = with_materials(single(painted(bump(4), 0)), &[with(material, json!({ "emissiveFactor": [1, 1, 1] }))]);
    let output = unpacked(&run(&input, |_| {}).0.bytes, &input);
    let kept = &output["materials"][0]["emissiveTexture"]["extensions"]["KHR_texture_transform"];
    assert_eq!((&kept["scale"], &kept["offset"]), (&json!([4, 2]), &json!([0.5, 0])));
    assert!(base_color(&output["materials"][0])["extensions"].is_null());
}

#[test]
fn copies_and_instances_lose_the_dequantization_scale() {
    let copy = |x: f64| json!({ "mesh": 0, "translation": [x, 0, 1], "rotation": [0, 0.6, 0, 0.8] });
    let input = with(single(ball([0.0; 3], 0.5)), json!({ "nodes": [copy(0.0), copy(2.0), copy(3.5)] }));
    for instance in [false, true] {
        let output = unpacked(&run(&input, |options| options.copies.instance = instance).0.bytes, &input);
        let radius = range(&output, "POSITION").into_iter().fold(0.0, f64::max);
        assert!((radius - 0.5).abs() < 0.01 && list(&output["nodes"]).iter().all(|node| node["scale"].is_null()));
    }
}

#[test]
fn instances_a_rotated_texture_and_a_thickness_are_dequantized() {
    let quantized = json!({ "indices": square()["indices"], "material": 0, "attributes": {
        "POSITION": accessor(&[[0u16, 0, 0], [1000, 0, 0], [0, 1000, 0], [1000, 1000, 0]]),
        "TEXCOORD_0": normalized(accessor(&[[0u16, 0], [4369, 0], [0, 4369], [4369, 4369]])),
    } });
    let attributes = json!({ "TRANSLATION": floats(&[[0.0; 3], [2.0, 0.0, 0.0]]), "SCALE": floats(&[[0.001; 3]; 2]) });
    let node = json!({ "mesh": 0, "extensions": { "EXT_mesh_gpu_instancing": { "attributes": attributes } } });
    let transform = json!({ "KHR_texture_transform": { "scale": [15, 15], "rotation": 0.5, "offset": [0.25, 0] } });
    let volume = json!({ "extensions": { "KHR_materials_volume": { "thicknessFactor": 200 } } });
    let material = with(textured(json!({ "extensions": transform })), volume);
    // Three 16-bit components need a stride, which the scene builder cannot express.
    let (mut json, mut binary) =
        gltf(&with_materials(with(single(quantized), json!({ "nodes": [node] })), &[material]), None);
    let view =
        index(&json["accessors"][index(&json["meshes"][0]["primitives"][0]["attributes"]["POSITION"])]["bufferView"]);
    json["bufferViews"][view] = json!({ "buffer": 0, "byteOffset": binary.len(), "byteLength": 32, "byteStride": 8 });
    binary.extend(bytemuck::cast_slice(&[[0u16, 0, 0, 0], [1000, 0, 0, 0], [0, 1000, 0, 0], [1000, 1000, 0, 0]]));
    json["buffers"][0]["byteLength"] = binary.len().into();

    let (output, _) = try_pack(&join(&json, binary), &options(plain)).unwrap();
    assert_near(&range(&output, "POSITION"), &[-0.5, 0.5, -0.5, 0.5, 0.0, 0.0]);
    let attributes = &output["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
    assert_near(&output.values(&attributes["SCALE"]).concat(), &[1.0; 6]);
    assert_near(&output.values(&attributes["TRANSLATION"]).concat(), &[0.5, 0.5, 0.0, 2.5, 0.5, 0.0]);
    let material = &output["materials"][0];
    assert_eq!(material["extensions"]["KHR_materials_volume"]["thicknessFactor"], 0.2);
    assert_eq!(base_color(material)["extensions"]["KHR_texture_transform"], json!({ "rotation": 0.5 }));
    let [u, v] = [0.25 * 0.5f64.cos(), 0.25 * 0.5f64.sin()];
    assert_near(&range(&output, "TEXCOORD_0"), &[u, u + 1.0, v, v + 1.0]);
}

#[test]
fn uv_morph_deltas_take_the_dequantization_scale() {
    let quantized = |steps: u16| normalized(accessor(&[[0, 0], [steps, 0], [0, steps], [steps, steps]]));
    let primitive = with(
        attribute(square(), "TEXCOORD_0", quantized(4369)),
        json!({ "targets": [{ "TEXCOORD_0": quantized(1000) }] }),
    );
    let material =
        textured(json!({ "extensions": { "KHR_texture_transform": { "scale": [15, 15], "offset": [2, 2] } } }));
    let (output, _) = run(&with_materials(single(painted(primitive, 0)), &[material]), plain);
    assert_near(&range(&output, "TEXCOORD_0"), &[2.0, 3.0, 2.0, 3.0]);
    let deltas = output.values(&output.primitives()[0]["targets"][0]["TEXCOORD_0"]).concat();
    assert_near(&[deltas.into_iter().fold(0.0, f64::max)], &[1000.0 / 4369.0]);
}

#[test]
fn a_skin_gets_its_inverse_bind_matrices_back() {
    assert_has_the_skin_of_the_source(&unpacked(&run(&skinned(), |_| {}).0.bytes, &skinned()));
}

#[test]
fn a_dequantization_scale_on_a_skinned_node_is_removed() {
    let packed = run(&skinned(), |_| {}).0;
    let mut json = packed.json.clone();
    let node = json["nodes"].as_array_mut().unwrap().iter_mut().find(|node| node.get("skin").is_some()).unwrap();
    node["scale"] = json!([1e-4, 1e-4, 1e-4]);
    let binary = gltf::Glb::from_slice(&packed.bytes).unwrap().bin.unwrap().into_owned();
    let output = unpacked(&join(&json, binary), &skinned());
    assert!(list(&output["nodes"]).iter().all(|node| node["scale"].is_null()));
}

#[test]
fn an_uncompressed_file_has_no_dequantization_in_its_inverse_bind_matrices() {
    let uncompressed = options(|options| options.compression.level = Level::Off);
    for source in [glb(&skinned()), run(&skinned(), |_| {}).0.bytes] {
        assert_has_the_skin_of_the_source(&try_pack(&source, &uncompressed).unwrap().0);
    }
}

#[test]
fn a_far_translation_stays_on_its_node() {
    let input = with(single(bump(4)), json!({ "nodes": [{ "mesh": 0, "translation": [6_378_137.5, 0, 0] }] }));
    let output = unpacked(&run(&input, |_| {}).0.bytes, &input);
    assert!(range(&output, "POSITION").iter().all(|value| value.abs() < 1.0));
}
