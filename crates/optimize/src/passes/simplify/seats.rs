//! Which node can carry the levels of a mesh. A level replaces its node, with all that is on it and below it.

use gltfpack_document::{Document, Node, Pin, extensions};

use crate::Keep;
use crate::analysis;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Seat {
    Own,
    NewChild,
    /// With the reason.
    Nowhere(&'static str),
}

/// For each node.
pub(super) fn find(document: &Document, keep: &Keep) -> Vec<Seat> {
    let moves = analysis::moving_nodes(document);
    let is_joint = analysis::joints(document);
    let [mut is_pointed_at, mut has_levels] = [(); 2].map(|()| vec![false; document.nodes.len()]);
    for channel in document.animations.iter().flat_map(|clip| &clip.channels).filter(|channel| channel.node.is_none()) {
        channel.node_property().into_iter().for_each(|(node, _)| is_pointed_at[node.index()] = true);
    }
    analysis::existing_levels(document)
        .into_iter()
        .flat_map(<[_; 2]>::from)
        .for_each(|node| has_levels[node.index()] = true);

    let seat = |(at, node): (usize, &Node)| {
        let has_more = !node.children.is_empty() || node.camera.is_some() || !has_only_instance_data(node);
        let serves_only_its_mesh = !has_more && !is_joint[at] && !is_pointed_at[at];
        let mut primitives = node.mesh.iter().flat_map(|&mesh| &document.meshes[mesh].primitives);
        let is_held_by_extension = !keep.scene || document.stable_indices || is_pointed_at[at];
        match node.meta.pinned(Pin::MESH_SPACE) {
            _ if has_levels[at] => Seat::Nowhere("it has some already"),
            false if serves_only_its_mesh && !moves[at] => Seat::Own,
            false => Seat::NewChild,
            true if is_held_by_extension && primitives.any(|primitive| !primitive.geometry.targets.is_empty()) => {
                Seat::Nowhere("an extension may drive its morph targets")
            }
            true if serves_only_its_mesh => Seat::Own,
            true if is_held_by_extension => Seat::Nowhere("an extension keeps its mesh on it"),
            true => Seat::Nowhere("--keep-scene keeps its mesh on it"),
        }
    };
    document.nodes.iter().enumerate().map(seat).collect()
}

/// Whether all extensions of a node describe its instances. Each level has the same instances, and gets a copy.
fn has_only_instance_data(node: &Node) -> bool {
    node.meta.extensions.iter().all(|(name, json)| {
        let pins = extensions::find(name).map_or(Pin::empty(), |row| row.pins_on_owner(json));
        node.instances.is_some() && pins.contains(Pin::MESH_SPACE)
    })
}
