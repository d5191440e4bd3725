//! Decoding `KHR_draco_mesh_compression`.

use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder, PointAttribute};

use crate::support::*;

fn bare_bump() -> Value {
    with(bump(4), json!({ "attributes": { "NORMAL": null, "TEXCOORD_0": null } }))
}

fn encoded() -> Vec<u8> {
    let source = Model::of(&single(bare_bump()));
    let primitive = source.primitives()[0];
    let mut mesh = Mesh::new();
    let mut positions = PointAttribute::new();
    let values = source.values(&primitive["attributes"]["POSITION"]).concat();
    positions.init(GeometryAttributeType::Position, 3, DataType::Float32, false, 25);
    positions.buffer_mut().write(0, &Vec::from_iter(values.iter().flat_map(|&value| (value as f32).to_le_bytes())));
    mesh.add_attribute(positions);
    mesh.set_num_faces(32);
    mesh.set_faces_from_flat_indices(&Vec::from_iter(
        source.values(&primitive["indices"]).iter().map(|index| index[0] as u32),
    ));
    let mut encoder = MeshEncoder::new();
    let mut stream = EncoderBuffer::new();
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut stream).unwrap();
    stream.data().to_vec()
}

fn file(stream: &[u8]) -> Vec<u8> {
    glb(&draco_scene(stream))
}

fn draco_scene(stream: &[u8]) -> Value {
    let draco = json!({ "bufferView": accessor::<u8, 1>(stream.as_chunks().0), "attributes": { "POSITION": 0 } });
    let primitive =
        json!({ "attributes": { "POSITION": 0 }, "indices": 1, "extensions": { "KHR_draco_mesh_compression": draco } });
    let accessors = json!([{ "type": "VEC3", "componentType": 5126, "count": 25 }, { "type": "SCALAR", "componentType": 5123, "count": 96 }]);
    with(single(primitive), json!({ "accessors": accessors, "extensionsRequired": ["KHR_draco_mesh_compression"] }))
}

#[test]
fn a_stream_is_decoded_when_the_buffer_of_its_fallback_is_absent() {
    let (mut json, binary) = gltf(&draco_scene(&encoded()), None);
    let escaped: String = binary.iter().map(|byte| format!("%{byte:02x}")).collect();
    json["buffers"] = json!([{ "byteLength": binary.len(), "uri": format!("data:,{escaped}") }, { "byteLength": 492, "uri": "gone.bin" }]);
    for (accessor, (offset, length)) in [(0, 300), (300, 192)].into_iter().enumerate() {
        let views = json["bufferViews"].as_array_mut().unwrap();
        views.push(json!({ "buffer": 1, "byteOffset": offset, "byteLength": length }));
        json["accessors"][accessor]["bufferView"] = (views.len() - 1).into();
    }
    let (output, _) = try_pack(json.to_string().as_bytes(), &Options::default()).unwrap();
    assert_same_scene(&Model::of(&single(bare_bump())), &output, STEP);

    // The Draco stream does not replace other data in the missing buffer.
    let other = json["accessors"][0].clone();
    json["accessors"].as_array_mut().unwrap().push(other);
    assert!(error_of(json.to_string().as_bytes()).contains("gone.bin"));
}

#[test]
fn a_stream_is_decoded_and_its_extension_is_removed() {
    let (output, _) = try_pack(&file(&encoded()), &Options::default()).unwrap();
    assert_same_scene(&Model::of(&single(bare_bump())), &output, STEP);
    assert!(!output.json.to_string().contains("draco"));
}

#[test]
fn a_corrupt_stream_is_an_error_with_its_place() {
    let stream = encoded();
    let error = error_of(&file(&stream[..stream.len() / 2]));
    assert!(
        error.contains("/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression: the Draco stream is corrupt"),
        "{error}"
    );

    let mut random = fastrand::Rng::with_seed(1);
    let mut is_rejected = |i: usize| {
        let mut damaged = stream.clone();
        damaged[i] ^= random.u8(1..);
        try_pack(&file(&damaged), &Options::default()).is_err()
    };
    assert!((0..stream.len()).filter(|&i| is_rejected(i)).count() > 10);
}
