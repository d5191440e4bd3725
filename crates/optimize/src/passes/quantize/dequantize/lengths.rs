//! The lengths that materials hold in the space of their meshes, such as the thickness of a volume.

use gltfpack_document::{Document, Material, Pin, Primitive, number};

use super::positions::{TOLERANCE, median};
use crate::support::{UnionFind, group_by, shortest_within};

/// Scales the lengths, and returns the scale that each mesh must take for that. A mesh without one stays as it is.
///
/// `wanted` has the scale that suits each mesh by itself, and `sets` joins the meshes that must have the same.
pub(super) fn dequantize(document: &mut Document, sets: &UnionFind, wanted: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut wanted = wanted.to_vec();
    let mut first_mesh = vec![None; document.materials.len()];
    for (id, mesh) in document.meshes.entries() {
        for material in mesh.primitives.iter().flat_map(Primitive::materials) {
            let own = &document.materials[material];
            if own.layers().any(|(row, _)| !row.mesh_lengths.is_empty()) {
                sets.join(*first_mesh[material.index()].get_or_insert(id.index()), id.index());
                // An animation pointer may set the length.
                wanted[id.index()].take_if(|_| own.meta.pinned(Pin::LABELS));
            }
        }
    }

    let mut scales = vec![None; wanted.len()];
    for meshes in group_by((0..wanted.len()).map(|mesh| (sets.find(mesh), mesh))) {
        let all: Option<Vec<f64>> = meshes.iter().map(|&mesh| wanted[mesh]).collect();
        let scale = all.and_then(|all| median(all.into_iter()));
        meshes.into_iter().for_each(|mesh| scales[mesh] = scale);
    }
    for (material, mesh) in document.materials.iter_mut().zip(first_mesh) {
        mesh.and_then(|mesh| scales[mesh]).into_iter().for_each(|scale| scale_lengths(material, scale));
    }
    scales
}

fn scale_lengths(material: &mut Material, scale: f64) {
    for (row, layer) in material.layers_mut() {
        for (_, value) in layer.iter_mut().filter(|(key, _)| row.mesh_lengths.contains(&key.as_str())) {
            let length = value.as_f64().unwrap_or(0.0) * scale;
            *value = number(shortest_within(length, length * TOLERANCE));
        }
    }
}
