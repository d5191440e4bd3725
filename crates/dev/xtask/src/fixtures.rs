//! The models in `fixtures/`.

use std::f32::consts::{FRAC_1_SQRT_2, TAU};
use std::fs;
use std::path::Path;

use anyhow::Result;
use glam::{Quat, Vec3};
use gltfpack_testkit::shapes::{ball, square, surface, with};
use gltfpack_testkit::{floats, gltf, png, scalars};
use serde_json::{Value, json};

pub(crate) fn write() -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../fixtures");
    let (json, binary) = gltf(&scene(), Some("scene.bin"));
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("scene.gltf"), format!("{json:#}\n"))?;
    Ok(fs::write(folder.join("scene.bin"), binary)?)
}

/// A chequered ring that turns above a floor, with a ball at each side.
fn scene() -> Value {
    let ring = surface(32, |uv| {
        let (sin_u, cos_u) = (uv.x * TAU).sin_cos();
        let (sin_v, cos_v) = (uv.y * TAU).sin_cos();
        Vec3::new((1.0 + 0.3 * cos_v) * cos_u, (1.0 + 0.3 * cos_v) * sin_u, 0.3 * sin_v)
    });
    let times: Vec<f32> = (0..=60).map(|frame| frame as f32 / 30.0).collect();
    let turns: Vec<[f32; 4]> = times.iter().map(|time| Quat::from_rotation_y(time / 2.0 * TAU).into()).collect();
    let mesh = |shape: Value, material: usize| json!({ "primitives": [with(shape, json!({ "material": material }))] });
    let flat = [-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2];
    json!({
        "nodes": [
            { "name": "ring", "mesh": 0, "translation": [0, 1.5, 0] },
            { "name": "floor", "mesh": 1, "translation": [-3, 0, 3], "rotation": flat, "scale": [6, 6, 6] },
            { "name": "left ball", "mesh": 2, "translation": [-2, 0.5, 0] },
            { "name": "right ball", "mesh": 2, "translation": [2, 0.5, 0] },
        ],
        "meshes": [mesh(ring, 0), mesh(square(), 1), mesh(ball([0.0; 3], 0.5), 1)],
        "materials": [
            { "name": "chequered", "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 }, "metallicFactor": 0 } },
            { "name": "grey", "pbrMetallicRoughness": { "baseColorFactor": [0.5, 0.5, 0.5, 1], "metallicFactor": 0 } },
        ],
        "textures": [{ "source": 0 }],
        "images": [png(16, [200, 40, 40])],
        "animations": [{
            "name": "turn",
            "samplers": [{ "input": scalars(&times), "output": floats(&turns) }],
            "channels": [{ "sampler": 0, "target": { "node": 0, "path": "rotation" } }],
        }],
    })
}
