//! Moves a mesh to a new child node.

use crate::Report;
use foldhash::HashMap;
use glam::DMat4;
use gltfpack_document::{Document, Id, Node, Property, Transform};

/// Moves the mesh of `parent`, with its skin, morph weights and instances, to a new child, and returns that child. Call
/// [`retarget_weights`] afterwards.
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

/// Retargets each morph weight channel to the node that `moved_to` returns for its current target, if it returns one.
pub(crate) fn retarget_weights(document: &mut Document, moved_to: impl Fn(Id<Node>) -> Option<Id<Node>>) {
    let channels = document.animations.iter_mut().flat_map(|animation| &mut animation.channels);
    for channel in channels.filter(|channel| channel.property == Property::Weights) {
        channel.node = channel.node.map(|node| moved_to(node).unwrap_or(node));
    }
}

/// Puts each root node that still has a transform under a node without one, as checks of product models ask.
pub(crate) fn clear_root_transforms(document: &mut Document, report: &mut Report) {
    let mut parents = HashMap::default();
    for root in document.scenes.iter_mut().flat_map(|scene| &mut scene.nodes) {
        if document.nodes[*root].transform.matrix() != DMat4::IDENTITY {
            let parent = || document.nodes.add(Node { children: vec![*root], ..Node::default() });
            *root = *parents.entry(*root).or_insert_with(parent);
        }
    }
    if !parents.is_empty() {
        let text =
            "nodes that are animated, skinned or kept still have their transforms, under a root node without one";
        report.notes.add("transforms-kept", text);
    }
}
