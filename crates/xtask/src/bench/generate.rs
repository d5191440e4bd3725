//! Small models for a benchmark that is given none.

use std::f32::consts::TAU;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fastrand::Rng;
use serde_json::json;

use super::model::Mesh;

/// Writes an irregular mesh like a scan's, a regular one, and a scene of many small parts.
pub(crate) fn write_models(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut rng = Rng::with_seed(1);
    let models = [
        ("irregular", vec![torus(300, 0.5, &mut rng)]),
        ("regular", vec![torus(150, 0.0, &mut rng)]),
        ("parts", (0..200).map(|_| torus(rng.u32(4..24), 0.2, &mut rng)).collect()),
    ];
    models.iter().map(|(name, meshes)| write_gltf(&folder.join(name), meshes)).collect()
}

/// A torus of `side` by `side` quads. `disorder` is how far vertices stray, in quads, and how many diagonals flip.
fn torus(side: u32, disorder: f32, rng: &mut Rng) -> Mesh {
    let mut mesh = Mesh::default();
    for (row, column) in (0..=side).flat_map(|row| (0..=side).map(move |column| (row, column))) {
        let inner = |step: u32| f32::from(!step.is_multiple_of(side));
        let uv = [column, row].map(|step| (step as f32 + (rng.f32() - 0.5) * disorder * inner(step)) / side as f32);
        let [(sin_u, cos_u), (sin_v, cos_v)] = uv.map(|turns| (turns * TAU).sin_cos());
        mesh.positions.push([(2.0 + cos_v) * cos_u, (2.0 + cos_v) * sin_u, sin_v]);
        mesh.normals.push([cos_v * cos_u, cos_v * sin_u, sin_v]);
        mesh.uvs.push(uv);
        if row < side && column < side {
            let [a, b, c, d] = [0, 1, side + 2, side + 1].map(|offset| row * (side + 1) + column + offset);
            mesh.indices.extend(if rng.f32() < disorder { [a, b, d, b, c, d] } else { [a, b, c, a, c, d] });
        }
    }
    mesh
}

fn write_gltf(stem: &Path, meshes: &[Mesh]) -> Result<PathBuf> {
    const UNSIGNED_INT: u32 = 5125;
    const FLOAT: u32 = 5126;
    let (mut buffer, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
    let mut add = |bytes: &[u8], count: usize, shape: &str, component: u32| {
        views.push(json!({ "buffer": 0, "byteOffset": buffer.len(), "byteLength": bytes.len() }));
        accessors
            .push(json!({ "bufferView": accessors.len(), "count": count, "type": shape, "componentType": component }));
        buffer.extend_from_slice(bytes);
        accessors.len() - 1
    };
    let describe = |Mesh { indices, positions, normals, uvs }: &Mesh| {
        let attributes = json!({
            "POSITION": add(bytemuck::cast_slice(positions), positions.len(), "VEC3", FLOAT),
            "NORMAL": add(bytemuck::cast_slice(normals), normals.len(), "VEC3", FLOAT),
            "TEXCOORD_0": add(bytemuck::cast_slice(uvs), uvs.len(), "VEC2", FLOAT),
        });
        let indices = add(bytemuck::cast_slice(indices), indices.len(), "SCALAR", UNSIGNED_INT);
        json!({ "primitives": [{ "attributes": attributes, "indices": indices }] })
    };
    let meshes: Vec<_> = meshes.iter().map(describe).collect();
    let nodes: Vec<_> =
        (0..meshes.len()).map(|mesh| json!({ "mesh": mesh, "translation": [0, 0, mesh * 3] })).collect();

    let (gltf_file, buffer_file) = (stem.with_extension("gltf"), stem.with_extension("bin"));
    let gltf = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": Vec::from_iter(0..nodes.len()) }],
        "nodes": nodes,
        "meshes": meshes,
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{ "uri": buffer_file.file_name().and_then(|name| name.to_str()), "byteLength": buffer.len() }],
    });
    std::fs::write(&buffer_file, buffer)?;
    std::fs::write(&gltf_file, gltf.to_string())?;
    Ok(gltf_file)
}
