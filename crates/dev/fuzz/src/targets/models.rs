//! Fuzzes the model readers, and the passes behind them.

use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder, PointAttribute};
use fastrand::Rng;
use gltfpack_document::{Inventory, Source, WriteOptions};
use gltfpack_pipeline::Options;
use gltfpack_testkit::pictures::{photo, png_file};
use gltfpack_testkit::{accessor, glb};
use serde_json::json;

use crate::corrupt::corrupt_glb;
use crate::flags::{self, Loss};
use crate::trial::{Trial, limits, no_files, pack_and_check};

const SEEDS: u64 = 60;

/// Returns a fixture, random scenes, and their optimized outputs, which use every kind of storage that we write.
pub(super) fn gltf_seeds() -> Vec<Vec<u8>> {
    let trials = (0..SEEDS).map(|seed| Trial::valid(seed, true)).filter(|trial| trial.model.len() < 12_000);
    let files = trials.flat_map(|trial| trial.run().map(|(output, _)| output).into_iter().chain([trial.model]));
    files.chain([include_bytes!("../../../../../fixtures/scene.gltf").to_vec()]).collect()
}

pub(super) fn mutate_gltf(input: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    rng.bool().then(|| corrupt_glb(input, rng))?
}

/// Checks that whatever can be read can also be written, and read again.
pub(super) fn gltf(input: &[u8]) {
    let files = |path: &str| match path {
        "scene.bin" => Ok(Source::from(include_bytes!("../../../../../fixtures/scene.bin").to_vec())),
        _ => no_files(path),
    };
    let Ok(model) = gltfpack_document::read(input.to_vec().into(), &files, &limits()) else { return };
    Inventory::of(input.to_vec().into()).expect("it has been read");
    let Ok(output) = gltfpack_document::write(model.document, &WriteOptions::default()) else { return };
    gltfpack_document::read(output.main.into(), &files, &gltfpack_document::Limits::NONE).expect("our own output");
}

/// Returns inputs that hold a seed for the flags, followed by a GLB.
pub(super) fn pipeline_seeds() -> Vec<Vec<u8>> {
    gltf_seeds().into_iter().zip(0u64..).map(|(file, seed)| [seed.to_le_bytes().to_vec(), file].concat()).collect()
}

pub(super) fn mutate_pipeline(input: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let (seed, file) = input.split_first_chunk::<8>()?;
    match rng.u8(..4) {
        0 => Some([&rng.u64(..).to_le_bytes(), file].concat()),
        _ => Some([seed, &corrupt_glb(file, rng)?[..]].concat()),
    }
}

pub(super) fn pipeline(input: &[u8]) {
    let Some((seed, file)) = input.split_first_chunk() else { return };
    let flags = flags::random(&mut Rng::with_seed(u64::from_le_bytes(*seed)), Loss::Any);
    _ = Trial { model: file.to_vec(), flags }.run();
}

const OBJ: &str = "mtllib a.mtl\no box\nv 0 0 0 1 0 0\nv 1 0 0\nv .2 .2 0\nv 0 1 \\\n 0\nvt 0 0\nvt 1 0\nvn 0 0 1\n\
    g lid\nusemtl wood\ns 1\nf 1/1/1 2/2/1 3/1/1 4/2/1\nusemtl gläs\nf -1//1 -2 -3/1\nl 1 2 3\np 4\n";
const MTL: &str = "newmtl wood\nKd 1 .5 0\nmap_Kd -s 2 2 -o .5 0 -clamp on C:\\maps\\wood.png\nillum 4\n\
    newmtl gläs\nd -halo 0.5\nTr 1\nKs 0 0 0\nmap_d a.tga\nbump -bm 2 wood.png\n";
const TGA: &[u8] = b"\0\0\x02\0\0\0\0\0\0\0\0\0\x01\0\x01\0\x18\0abc";

/// Returns inputs that hold an OBJ, its material library and an image, separated by form feeds.
pub(super) fn obj_seeds() -> Vec<Vec<u8>> {
    [&png_file(&photo(2, 2)), TGA].map(|image| [OBJ.as_bytes(), MTL.as_bytes(), image].join(&0x0c)).into()
}

/// Fuzzes the OBJ importer, and optimizes whatever it accepts.
pub(super) fn obj(input: &[u8]) {
    let parts: Vec<&[u8]> = input.splitn(3, |&byte| byte == 0x0c).collect();
    let files = |path: &str| match parts.get(if path.ends_with(".mtl") { 1 } else { 2 }) {
        Some(part) if !path.contains('/') => Ok(Source::from(part.to_vec())),
        _ => no_files(path),
    };
    if gltfpack_import::read(parts[0].to_vec().into(), &files, &limits()).is_ok() {
        _ = pack_and_check(parts[0], &files, Options::default());
    }
}

const DRACO_SIDE: u32 = 5;

pub(super) fn draco_seeds() -> Vec<Vec<u8>> {
    let seed = |speed: i32| {
        let mut mesh = Mesh::new();
        let mut positions = PointAttribute::new();
        let count = DRACO_SIDE * DRACO_SIDE;
        let values = (0..count).flat_map(|at| [at % DRACO_SIDE, at / DRACO_SIDE, at % 3]);
        positions.init(GeometryAttributeType::Position, 3, DataType::Float32, false, count as usize);
        positions.buffer_mut().write(0, &Vec::from_iter(values.flat_map(|value| (value as f32).to_le_bytes())));
        let quads = (0..count - DRACO_SIDE).filter(|at| (at + 1) % DRACO_SIDE != 0);
        let corners = Vec::from_iter(
            quads.flat_map(|at| [0, 1, DRACO_SIDE, 1, DRACO_SIDE + 1, DRACO_SIDE].map(|step| at + step)),
        );
        mesh.add_attribute(positions);
        mesh.set_num_faces(corners.len() / 3);
        mesh.set_faces_from_flat_indices(&corners);
        let mut encoder = MeshEncoder::new();
        let mut stream = EncoderBuffer::new();
        let mut options = EncoderOptions::new();
        options.set_global_int("encoding_speed", speed);
        options.set_global_int("decoding_speed", speed);
        options.set_attribute_int(0, "quantization_bits", 10);
        encoder.set_mesh(mesh);
        encoder.encode(&options, &mut stream).expect("a valid mesh");
        stream.data().to_vec()
    };
    [0, 3, 7, 10].map(seed).into()
}

pub(super) fn draco(input: &[u8]) {
    let draco = json!({ "bufferView": accessor::<u8, 1>(input.as_chunks().0), "attributes": { "POSITION": 0 } });
    let primitive =
        json!({ "attributes": { "POSITION": 0 }, "indices": 1, "extensions": { "KHR_draco_mesh_compression": draco } });
    let file = glb(&json!({
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [primitive] }],
        "accessors": [
            { "type": "VEC3", "componentType": 5126, "count": DRACO_SIDE * DRACO_SIDE },
            { "type": "SCALAR", "componentType": 5123, "count": 96 },
        ],
    }));
    _ = pack_and_check(&file, &no_files, Options::default());
}
