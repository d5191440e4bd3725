//! Small models for a benchmark that is given none.

use std::f32::consts::TAU;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fastrand::Rng;
use gltfpack_testkit::{floats, glb, indices};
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
    models.iter().map(|(name, meshes)| write_glb(&folder.join(name), meshes)).collect()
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

fn write_glb(stem: &Path, meshes: &[Mesh]) -> Result<PathBuf> {
    let describe = |mesh: &Mesh| {
        let attributes = json!({ "POSITION": floats(&mesh.positions), "NORMAL": floats(&mesh.normals), "TEXCOORD_0": floats(&mesh.uvs) });
        json!({ "primitives": [{ "attributes": attributes, "indices": indices(&mesh.indices) }] })
    };
    let nodes = (0..meshes.len()).map(|mesh| json!({ "mesh": mesh, "translation": [0, 0, mesh * 3] }));
    let sketch = json!({ "nodes": Vec::from_iter(nodes), "meshes": Vec::from_iter(meshes.iter().map(describe)) });
    let file = stem.with_extension("glb");
    std::fs::write(&file, glb(&sketch))?;
    Ok(file)
}
