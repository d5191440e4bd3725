//! Giving a mesh a node of its own.

use gltfpack_document::{Document, Id, Node, Property, Transform};

/// Returns the new child. Call [`retarget_weights`] afterwards.
pub(crate) fn move_mesh_to_child(document: &mut Document, parent: Id<Node>, transform: Transform) -> Id<Node> {
    let node = &mut document.nodes[parent];
    let mesh = node.mesh.take();
    let skin = node.skin.take();
    let weights = std::mem::take(&mut node.weights);
    let child = Node { transform, mesh, skin, weights, instances: node.instances.take(), ..Node::default() };
    let child = document.nodes.add(child);
    document.nodes[parent].children.push(child);
    child
}

/// Makes the tracks of morph weights follow the meshes that have a `new_holder`.
pub(crate) fn retarget_weights(document: &mut Document, new_holder: impl Fn(Id<Node>) -> Option<Id<Node>>) {
    let channels = document.animations.iter_mut().flat_map(|animation| &mut animation.channels);
    for channel in channels.filter(|channel| channel.property == Property::Weights) {
        channel.node = channel.node.map(|node| new_holder(node).unwrap_or(node));
    }
}
