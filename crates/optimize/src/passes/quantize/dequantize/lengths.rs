//! Rescales the lengths that materials give in mesh space, such as the thickness of a volume.

use gltfpack_document::{Document, Material, Pin, Primitive, number};

use super::positions::{TOLERANCE, median};
use crate::support::{UnionFind, group_by, shortest_within};

/// Rescales the materials' lengths, and returns the matching scale for each mesh. A mesh without one stays quantized.
///
/// `preferred` holds the best scale for each mesh alone, and `sets` joins the meshes that must have the same scale.
pub(super) fn dequantize(document: &mut Document, sets: &UnionFind, preferred: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut preferred = preferred.to_vec();
    let mut first_mesh = vec![None; document.materials.len()];
    for (id, mesh) in document.meshes.entries() {
        for material in mesh.primitives.iter().flat_map(Primitive::materials) {
            let definition = &document.materials[material];
            if definition.layers().any(|(extension, _)| !extension.mesh_lengths.is_empty()) {
                sets.join(*first_mesh[material.index()].get_or_insert(id.index()), id.index());
                // An animation pointer may overwrite the length.
                preferred[id.index()].take_if(|_| definition.meta.pinned(Pin::NAME_AND_EXTRAS));
            }
        }
    }

    let mut scales = vec![None; preferred.len()];
    for meshes in group_by((0..preferred.len()).map(|mesh| (sets.find(mesh), mesh))) {
        let candidates: Option<Vec<f64>> = meshes.iter().map(|&mesh| preferred[mesh]).collect();
        let scale = candidates.and_then(|candidates| median(candidates.into_iter()));
        meshes.into_iter().for_each(|mesh| scales[mesh] = scale);
    }
    for (material, mesh) in document.materials.iter_mut().zip(first_mesh) {
        mesh.and_then(|mesh| scales[mesh]).into_iter().for_each(|scale| scale_lengths(material, scale));
    }
    scales
}

fn scale_lengths(material: &mut Material, scale: f64) {
    for (extension, layer) in material.layers_mut() {
        for (_, value) in layer.iter_mut().filter(|(key, _)| extension.mesh_lengths.contains(&key.as_str())) {
            let length = value.as_f64().unwrap_or(0.0) * scale;
            *value = number(shortest_within(length, length * TOLERANCE));
        }
    }
}
