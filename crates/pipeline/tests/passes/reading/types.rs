//! Repairing values of the wrong JSON type.

use crate::support::*;

/// Returns the JSON of a scene with most kinds of object, whose buffer is a data URI.
fn clean() -> Value {
    let copies = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "SCALE": floats(&[[1.0; 3], [2.0; 3]]) } } });
    let material = with(textured(json!({})), json!({ "name": "7", "pbrMetallicRoughness": { "metallicFactor": 0.5 } }));
    let input = json!({
        "nodes": [{ "children": [1], "translation": [1, 0, 3] }, { "mesh": 0, "name": "12", "extensions": copies }],
        "meshes": [mesh(painted(square(), 0))],
        "animations": [clip(&[(0, "scale", &[0.0, 1.0], floats(&[[1.0; 3], [2.0; 3]]))])],
    });
    let input = with(with_materials(input, &[material]), json!({ "images": [png(4, [0; 3])] }));
    let (mut json, binary) = gltf(&input, None);
    let escaped: String = binary.iter().map(|byte| format!("%{byte:02x}")).collect();
    json["buffers"][0]["uri"] = format!("data:,{escaped}").into();
    json
}

fn packed(text: &str) -> (Vec<u8>, Report) {
    let named = options(|options| {
        options.keep.named_nodes = true;
        options.keep.named_materials = true;
    });
    let (output, report) = try_pack(text.as_bytes(), &named).unwrap_or_else(|error| panic!("{error}"));
    (output.bytes, report)
}

/// Asserts that setting `value` at `pointer` gives the same output as the clean file, and a warning that names the
/// pointer.
#[track_caller]
fn assert_repaired(pointer: &str, value: Value) {
    let (object, key) = pointer.rsplit_once('/').unwrap();
    let mut json = clean();
    json.pointer_mut(object).unwrap()[key] = value;
    let (bytes, report) = packed(&json.to_string());
    assert!(bytes == packed(&clean().to_string()).0, "{pointer}");
    assert_eq!(codes(report.warnings()), ["bad-property"], "{pointer}");
    assert!(report.warnings()[0].message.starts_with(pointer), "{}", report.warnings()[0]);
}

#[test]
fn an_invalid_optional_property_takes_its_default() {
    let absent = [
        "/skins",
        "/extensionsRequired",
        "/asset/copyright",
        "/asset/minVersion",
        "/accessors/0/sparse",
        "/accessors/0/normalized",
        "/accessors/0/byteOffset",
        "/bufferViews/0/byteStride",
        "/buffers/0/extensions",
        "/images/0/bufferView",
        "/textures/0/sampler",
        "/materials/0/extensions",
        "/materials/0/emissiveFactor",
        "/materials/0/pbrMetallicRoughness/extensions",
        "/meshes/0/name",
        "/meshes/0/weights",
        "/meshes/0/primitives/0/mode",
        "/meshes/0/primitives/0/targets",
        "/meshes/0/primitives/0/attributes/TANGENT",
        "/nodes/0/mesh",
        "/nodes/0/matrix",
        "/nodes/1/children",
        "/nodes/1/rotation",
        "/animations/0/samplers/0/interpolation",
    ];
    for pointer in absent {
        assert_repaired(pointer, if pointer.ends_with("normalized") { json!(0) } else { json!(false) });
    }
    for value in [json!(0), json!("BEZIER"), json!("linear"), json!([]), json!({})] {
        assert_repaired("/animations/0/samplers/0/interpolation", value);
    }
    assert_repaired("/nodes/1/children", json!(0));
    assert_repaired("/nodes/0/skin", json!(-1));
    assert_repaired("/nodes/0/extensions", json!([]));
    assert_repaired("/nodes/0/scale", json!([2, 2]));
    assert_repaired("/nodes/0/scale", json!("large"));
}

#[test]
fn an_unambiguous_value_is_converted() {
    let instancing = "/nodes/1/extensions/EXT_mesh_gpu_instancing/attributes/SCALE";
    assert_repaired(instancing, clean().pointer(instancing).unwrap().to_string().into());
    assert_repaired("/asset/version", json!(2.0));
    assert_repaired("/accessors/0/count", clean()["accessors"][0]["count"].to_string().into());
    assert_repaired("/nodes/1/mesh", json!("0"));
    assert_repaired("/nodes/1/name", json!(12));
    assert_repaired("/nodes/0/children", json!([null, "1"]));
    assert_repaired("/nodes/0/translation", json!(["1", null, 3, 1]));
    assert_repaired("/materials/0/name", json!(7));
    assert_repaired("/materials/0/pbrMetallicRoughness/metallicFactor", json!("0.5"));
    assert_repaired("/materials/0/pbrMetallicRoughness/baseColorTexture/index", json!("0"));
}

#[test]
fn min_version_is_rejected_only_above_2_0() {
    let text = |min_version: Value| with(clean(), json!({ "asset": { "minVersion": min_version } })).to_string();
    for min_version in [json!(2), json!("2"), json!("2.0.0"), json!("")] {
        assert!(packed(&text(min_version.clone())).0 == packed(&clean().to_string()).0, "{min_version}");
    }
    assert!(error_of(text(json!("2.1")).as_bytes()).contains("/asset/minVersion: this is glTF 2.1"));
}

#[test]
fn the_last_duplicate_key_wins() {
    let text = clean().to_string();
    let (bytes, report) = packed(&text.replace(r#""mesh":0"#, r#""mesh":5,"mesh":0"#));
    assert!(bytes == packed(&text).0);
    assert_eq!(codes(report.warnings()), ["bad-property"]);
}

#[test]
fn a_repair_keeps_every_digit_of_extras() {
    let mut json = with(clean(), json!({ "skins": 0 }));
    let digits = "[123456789012345678901234567890,0.10000000000000000001,1.0]";
    json["nodes"][1]["extras"] = serde_json::from_str(digits).unwrap();
    let (output, _) = try_pack(json.to_string().as_bytes(), &options(|options| options.keep.extras = true)).unwrap();
    assert!(output.json.to_string().contains(digits));
}

#[test]
fn an_invalid_required_property_is_an_error() {
    let mut json = clean();
    json["accessors"][0]["count"] = "many".into();
    assert!(error_of(json.to_string().as_bytes()).starts_with("test.glb: /accessors/0/count: "));
    let json = with(clean(), json!({ "skins": [{ "joints": [null, 1] }] }));
    assert!(error_of(json.to_string().as_bytes()).starts_with("test.glb: /skins/0/joints/0: "));
}
