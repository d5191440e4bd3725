//! Gives names to what animations in other files have to find.

use gltfpack_document::{Document, Hierarchy, Id, Node, Pin, Property};

use crate::support::UniqueNames;

fn targets(document: &Document) -> Vec<(Id<Node>, Property)> {
    let channels = document.animations.iter().flat_map(|animation| &animation.channels);
    channels.filter_map(|channel| channel.node_property()).collect()
}

/// Keeps the names of the animated nodes, and of the meshes whose morph targets are animated.
pub(crate) fn pin_target_names(document: &mut Document) {
    for (id, property) in targets(document) {
        let node = &mut document.nodes[id];
        node.meta.pins |= Pin::IDENTITY | Pin::NAME;
        if let Some(mesh) = node.mesh.filter(|_| property == Property::Weights) {
            document.meshes[mesh].meta.pins |= Pin::NAME;
        }
    }
}

/// Names the animated nodes that have no name. three.js binds morph weights by the name of the mesh, so that gets one too.
pub(crate) fn name_targets(document: &mut Document) {
    let is_unnamed = |name: &Option<String>| name.as_ref().is_none_or(String::is_empty);
    let metas = document.nodes.iter().map(|node| &node.meta).chain(document.meshes.iter().map(|mesh| &mesh.meta));
    let mut names = UniqueNames::from_iter(metas.filter_map(|meta| meta.name.clone()));
    let hierarchy = Hierarchy::new(&document.nodes);
    for (id, property) in targets(document) {
        let mesh = document.nodes[id].mesh.filter(|_| property == Property::Weights);
        if is_unnamed(&document.nodes[id].meta.name) {
            // Quantization may have moved the mesh to this child, which is then named alike in every model with that rig.
            let parent = mesh.and(hierarchy.parent(id)).and_then(|parent| document.nodes[parent].meta.name.as_ref());
            let name = parent.map_or("moving".to_owned(), |parent| format!("{parent}-mesh"));
            document.nodes[id].meta.name = Some(names.claim(&name));
        }
        if let Some(mesh) = mesh.filter(|&mesh| is_unnamed(&document.meshes[mesh].meta.name)) {
            document.meshes[mesh].meta.name = Some(names.claim("morphing"));
        }
    }
}
