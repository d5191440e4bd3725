//! Baking the rest pose of skins and morph targets into vertices.

use glam::DMat4;
use gltfpack_document::{Document, Hierarchy, Mesh, Node};

use crate::analysis;
use crate::support::deform::{apply_morph_targets, apply_skin};

/// Gives each node that skins or morphs its mesh a posed copy of it. No skins or morph targets are in use afterwards.
pub(super) fn bake(document: &mut Document) {
    let world = Hierarchy::new(&document.nodes).world_matrices(&document.nodes);
    for id in document.nodes.ids() {
        let node = &mut document.nodes[id];
        let skin = node.skin.take();
        let node_weights = std::mem::take(&mut node.weights);
        let Some(mesh) = node.mesh.map(|mesh| &document.meshes[mesh]) else { continue };
        let weights = if node_weights.is_empty() { &mesh.weights } else { &node_weights };
        if skin.is_none() && weights.iter().all(|&weight| weight == 0.0) {
            continue;
        }
        let mut posed = mesh.clone();
        posed.primitives.iter_mut().for_each(|primitive| apply_morph_targets(&mut primitive.geometry, weights));

        // Skinning produces world positions, so the skinned primitives move to a new root node.
        if let Some(skin) = skin {
            let joints: Vec<DMat4> = analysis::bind_matrices(&document.skins[skin], &world).collect();
            let mut primitives =
                Vec::from_iter(posed.primitives.extract_if(.., |primitive| primitive.geometry.is_skinned()));
            for primitive in &mut primitives {
                apply_skin(&mut primitive.geometry, &joints, world[id.index()].determinant() < 0.0);
            }
            let mesh = (!primitives.is_empty()).then(|| document.meshes.add(Mesh { primitives, ..posed.clone() }));
            let root = document.nodes.add(Node { mesh, ..Node::default() });
            document.scenes.iter_mut().for_each(|scene| scene.nodes.push(root));
        }
        document.nodes[id].mesh = (!posed.primitives.is_empty()).then(|| document.meshes.add(posed));
    }
    document.meshes.iter_mut().for_each(|mesh| mesh.weights.clear());
    document.primitives_mut().for_each(|primitive| primitive.geometry.targets.clear());
}
