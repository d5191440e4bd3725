//! Reading glTF files, valid or not.

mod restart;
mod types;

use crate::support::*;

/// Returns the JSON of a square whose buffer is a data URI, after applying `change`.
fn edited(change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let (mut json, binary) = gltf(&single(square()), None);
    let escaped: String = binary.iter().map(|byte| format!("%{byte:02x}")).collect();
    json["buffers"][0]["uri"] = format!("data:application/octet-stream,{escaped}").into();
    change(&mut json);
    json.to_string().into_bytes()
}

#[test]
fn encoding_and_number_format_do_not_change_the_output() {
    let clean = edited(|_| {});
    let text = format!("{:#}", serde_json::from_slice::<Value>(&clean).unwrap());
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let with_floats = text.replace("\"mesh\": 0", "\"mesh\": 0.0, \"children\": null");
    let packed = |bytes: &[u8]| try_pack(bytes, &Options::default()).unwrap().0.bytes;
    for variant in [format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), utf16, with_floats.into_bytes()] {
        assert_eq!(packed(&variant), packed(&clean));
    }
}

#[test]
fn interleaved_and_sparse_accessors_are_read() {
    let bytes = edited(|json| {
        // The accessor reads every other position, and a sparse value replaces the last of those with the first normal.
        json["bufferViews"][0] = json!({ "buffer": 0, "byteLength": 60, "byteStride": 24 });
        json["accessors"][0]["count"] = 3.into();
        json["accessors"][0]["sparse"] = json!({
            "count": 1,
            "indices": { "bufferView": 3, "byteOffset": 20, "componentType": 5125 },
            "values": { "bufferView": 1 },
        });
        json["meshes"][0] = mesh(json!({ "attributes": { "POSITION": 0 } }));
    });
    let expected =
        single(json!({ "attributes": { "POSITION": floats(&[[0.0; 3], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]) } }));
    assert_same_scene(&Model::of(&expected), &try_pack(&bytes, &Options::default()).unwrap().0, STEP);
}

#[test]
fn packed_files_unpack() {
    let input = with_materials(single(painted(bump(5), 0)), &[textured(json!({}))]);
    for extension in [Meshopt::Ext, Meshopt::Khr] {
        let (packed, _) = run(&input, |options| {
            options.compression.level = Level::High;
            options.compression.extension = extension;
        });
        let plain = options(|options| {
            options.compression.level = Level::Off;
            options.quantization.enabled = false;
        });
        let (output, _) = try_pack(&packed.bytes, &plain).unwrap();
        assert_same_scene(&packed, &output, 1e-6);
        assert!(!output.uses(extension.name()) && !output.uses("KHR_mesh_quantization"));
    }
}

#[test]
fn an_error_names_the_file_and_the_place() {
    let cases = [
        ("/nodes/0/mesh", json!(3), "/nodes/0/mesh: /meshes/3 does not exist; the file has 1"),
        ("/nodes/0", json!({ "children": [0] }), "/nodes/0: is its own ancestor"),
        ("/nodes/0/mesh", json!(0.5), "/nodes/0/mesh: "),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "/accessors/9 does not exist"),
        ("/meshes/0/primitives/0/attributes", json!({ "POSITION": 2 }), "POSITION has the wrong type"),
        ("/accessors/0/count", json!(5), "/accessors/0: needs 60 bytes, but its buffer view has 48"),
        ("/accessors/0/count", json!(1u64 << 40), "--max-growth allows"),
        ("/accessors/3/bufferView", json!(0), "/meshes/0/primitives/0/indices: index 1065353216 is out of range"),
        ("/bufferViews/1/byteOffset", json!(4000), "/bufferViews/1: ends at byte 4048"),
        ("/buffers/0/uri", json!("absent.bin"), "/buffers/0: cannot read \"absent.bin\""),
        ("/asset/version", json!("1.0"), "this is glTF 1.0"),
    ];
    for (place, value, message) in cases {
        let error = error_of(&edited(|json| *json.pointer_mut(place).unwrap() = value));
        assert!(error.starts_with("test.glb: ") && error.contains(message), "{place}: {error}");
    }
    assert!(error_of(b"{\"asset\": {\n]").contains("line 2"));
    assert!(error_of(b"\x89PNG").contains("not a glTF"));
    assert!(error_of(b"").contains("empty"));
}

fn rich_scene() -> Value {
    let skinning =
        json!({ "JOINTS_0": accessor::<u8, 4>(&[[0; 4]; 4]), "WEIGHTS_0": floats(&[[1.0, 0.0, 0.0, 0.0]; 4]) });
    let morphing =
        json!({ "attributes": skinning, "targets": [{ "POSITION": floats(&[[0.5; 3]; 4]) }], "material": 0 });
    let copies = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "SCALE": floats(&[[1.0; 3], [2.0; 3]]) } } });
    let input = json!({
        "nodes": [{ "mesh": 0, "skin": 0 }, { "children": [2, 3], "scale": [1, 2, 3] }, { "mesh": 1 }, { "mesh": 1, "extensions": copies }],
        "meshes": [{ "primitives": [with(square(), morphing)], "weights": [0.5] }, mesh(bump(2))],
        "skins": [{ "joints": [1], "inverseBindMatrices": floats(&[glam::Mat4::IDENTITY.to_cols_array()]) }],
        "animations": [clip(&[
            (0, "weights", &[0.0, 1.0, 2.0], scalars(&[0.0, 1.0, 0.0])),
            (1, "rotation", &[0.0, 1.0], floats(&[[0.0, 0.0, 0.0, 1.0], [0.0, 0.6, 0.0, 0.8]])),
            (1, "translation", &[0.0, 1.0], floats(&[[0.0; 3], [1.0; 3]])),
        ])],
    });
    with(with_materials(input, &[textured(json!({}))]), json!({ "images": [png(8, [0; 3])] }))
}

#[test]
fn every_truncation_is_an_error() {
    let file = glb(&rich_scene());
    (0..file.len()).step_by(7).for_each(|len| _ = error_of(&file[..len]));
}

#[test]
fn damaged_files_never_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let sources = [glb(&rich_scene()), run(&rich_scene(), |options| options.compression.level = Level::High).0.bytes];
    let mut rejected = 0;
    for round in 0..4000 {
        let mut bytes = sources[round % 2].clone();
        let json_end = 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
        for _ in 0..rng.usize(1..4) {
            // Changing only digits keeps the JSON valid, so that the damage reaches the passes.
            let i = rng.usize(20..bytes.len());
            match bytes[i..json_end.max(i)].iter_mut().find(|byte| byte.is_ascii_digit()) {
                Some(digit) => *digit = b'0' + rng.u8(0..10),
                None => bytes[i] = rng.choice([0, 0x7f, 0x80, 0xff]).unwrap(),
            }
        }
        rejected += usize::from(try_pack(&bytes, &Options::default()).is_err());
    }
    assert!((400..3600).contains(&rejected), "{rejected}");
}

#[test]
fn an_error_among_many_nodes_names_the_one_at_fault() {
    let mut nodes = vec![json!({}); 3000];
    nodes[2500] = json!({ "mesh": -2 });
    let error = error_of(&glb(&json!({ "nodes": nodes })));
    assert!(error.starts_with("test.glb: /nodes/2500/mesh: "), "{error}");
}
