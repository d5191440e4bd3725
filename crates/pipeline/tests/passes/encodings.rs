//! Tolerating the encodings, number formats and padding that editors and exporters produce.

use gltfpack_pipeline::{Destination, Origin, Source, pack};

use crate::support::*;

fn output(file: &[u8], others: &[(&str, &[u8])]) -> Result<Vec<u8>, String> {
    let resolver = |path: &str| match others.iter().find(|(name, _)| *name == path) {
        Some((_, bytes)) => Ok(Source::from(bytes.to_vec())),
        None => Err(std::io::ErrorKind::NotFound.into()),
    };
    let origin = Origin::Memory { bytes: file.to_vec(), name: "in", resolver: Some(&resolver) };
    let mut output = vec![];
    let options = options(|options| {
        options.keep.named_nodes = true;
        options.keep.named_materials = true;
    });
    pack(origin, Destination::Stream(&mut output), &options, &()).map(|_| output).map_err(|error| error.to_string())
}

/// Returns `text` in the encodings that Notepad and old exporters write.
fn encodings(text: &str) -> [Vec<u8>; 5] {
    let marked = format!("\u{feff}{text}");
    [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.chars().map(|character| character as u8).collect(),
        text.replace('\n', "\r\n").replace("  ", "\t").into_bytes(),
    ]
}

fn textured_square() -> Value {
    let material = with(textured(json!({ "texCoord": 0 })), json!({ "name": "Métal brossé" }));
    let sampled = json!({ "samplers": [{ "wrapS": 33071 }], "textures": [{ "source": 0, "sampler": 0 }] });
    with(with_materials(single(painted(square(), 0)), &[material]), sampled)
}

#[test]
fn json_is_read_in_any_encoding() {
    let (json, binary) = gltf(&textured_square(), Some("a.bin"));
    let text = format!("{json:#}");
    let others = [("a.bin", &binary[..])];
    let clean = output(text.as_bytes(), &others).unwrap();
    for saved in encodings(&text) {
        assert!(output(&saved, &others).unwrap() == clean);
    }
}

#[test]
fn obj_and_mtl_are_read_in_any_encoding() {
    let obj = "mtllib a.mtl\no  Küchentür\nv 0 0 0\nv 1 0 \\\n 0\nv 0 1 0\nvt 0 0\nvt 1 1\nusemtl Métal\nf 1/1 2/2 3/1\n\
        usemtl Mètal\nf 3 2 1\n";
    let mtl = "newmtl Métal\nmap_Kd  côté.png\nnewmtl Mètal\nKd 1 0 0\n";
    let image = pictures::png_file(&pictures::photo(4, 4));
    let clean = output(obj.as_bytes(), &[("a.mtl", mtl.as_bytes()), ("côté.png", &image)]).unwrap();
    assert_eq!(Model::new(clean.clone()).count("images"), 1);
    for (obj, mtl) in encodings(obj).iter().zip(encodings(mtl)) {
        assert!(output(obj, &[("a.mtl", &mtl), ("côté.png", &image)]).unwrap() == clean);
    }
}

#[test]
fn integers_with_a_decimal_point_and_nulls_are_accepted() {
    fn with_points(value: &mut Value) {
        match value {
            Value::Number(number) if number.is_u64() => *value = serde_json::from_str(&format!("{number}.0")).unwrap(),
            Value::Array(items) => items.iter_mut().for_each(with_points),
            Value::Object(members) => members.values_mut().for_each(with_points),
            _ => {}
        }
    }
    let (mut json, binary) = gltf(&textured_square(), Some("a.bin"));
    let packed = |json: &Value| output(json.to_string().as_bytes(), &[("a.bin", &binary)]).unwrap();
    let clean = packed(&json);
    with_points(&mut json);
    assert!(packed(&json) == clean);

    let absent = [
        ("", "skins"),
        ("/nodes/0", "matrix"),
        ("/meshes/0/primitives/0/attributes", "TANGENT"),
        ("/materials/0", "normalTexture"),
        ("/materials/0", "alphaMode"),
        ("/materials/0/pbrMetallicRoughness/baseColorTexture", "extensions"),
        ("/samplers/0", "magFilter"),
    ];
    absent.iter().for_each(|(object, key)| json.pointer_mut(object).unwrap()[key] = Value::Null);
    json["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": null, "KHR_lights_punctual": null });
    json["meshes"][0]["primitives"][0]["extensions"] = json!({ "GPRS_meshlets": null, "GPRS_extra_indices": null });
    assert!(packed(&json) == clean);
}

#[test]
fn a_glb_with_irregular_padding_is_read() {
    let (json, mut binary) = gltf(&textured_square(), None);
    let mut text = json.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4) + 1, b' ');
    binary.push(0);
    // Each chunk is given the bytes that pad it, and how many of them its length includes.
    let file = |pads: [(&[u8], usize); 2], tail: &[u8]| {
        let mut file = b"glTF\x02\0\0\0....".to_vec();
        let mut length = 12;
        for ((kind, content), (pad, counted)) in [(b"JSON", &text), (b"BIN\0", &binary)].into_iter().zip(pads) {
            file.extend([&((content.len() + counted) as u32).to_le_bytes()[..], kind, content, pad].concat());
            length += 8 + content.len() + counted.max(pad.len());
        }
        file[8..12].copy_from_slice(&(length as u32).to_le_bytes());
        output(&[&file, tail].concat(), &[]).unwrap()
    };
    let clean = file([(b"   ", 3), (b"\0\0\0", 3)], b"");
    assert!(file([(b"\0\0\0", 3), (b"   ", 3)], b"\0\0\0\0\n") == clean);
    assert!(file([(b"", 0), (b"", 0)], b"") == clean);
    assert!(file([(b"   ", 0), (b"\0\0\0", 0)], b"") == clean);
    assert!(file([(b"   ", 3), (b"", 3)], b"") == clean);
}

#[test]
fn an_error_names_the_format_of_a_file_that_is_not_gltf() {
    let pointer = b"version https://git-lfs.github.com/spec/v1\n";
    let (json, _) = gltf(&textured_square(), Some("a.bin"));
    let error = output(json.to_string().as_bytes(), &[("a.bin", pointer)]).unwrap_err();
    assert!(error.ends_with("cannot read \"a.bin\": it is a Git LFS pointer; run `git lfs pull`"), "{error}");
    let files: [(&[u8], &str); 7] = [
        (br#"{ "asset": { "version": 1 }, "meshes": {} }"#, "glTF 1.0"),
        (br#"{ "meshes": { "box": {} } }"#, "glTF 1.0"),
        (b"glTF\x01\0\0\0\x14\0\0\0\0\0\0\0\0\0\0\0", "GLB of version 1"),
        (b"PXR-USDC", "a USD file"),
        (b"<!DOCTYPE html>", "a web page"),
        (b"{\0\"\0a\0", "UTF-16 without a byte order mark"),
        (b"v 0,5 1,0 0\n", "decimal point, not a comma"),
    ];
    for (file, kind) in files {
        assert!(error_of(file).contains(kind), "{}", error_of(file));
    }
}
