//! Works around the way three.js binds animation channels to their targets, which is by name.
//!
//! three.js generates names for unnamed objects, but gives the same name to all copies of a camera, of a mesh with
//! several primitives, and of those primitives. A channel then animates the first object with that name.

use foldhash::HashSet;
use gltfpack_document::{Document, Id, Mesh, Node, Property};

use crate::analysis;

/// Returns the nodes whose morph weights are animated if `by_weights` is set, and otherwise those whose transform is.
fn animated_nodes(document: &Document, by_weights: bool) -> impl Iterator<Item = Id<Node>> {
    let channels = document.animations.iter().flat_map(|animation| &animation.channels);
    let targets = channels.filter_map(|channel| channel.node_property());
    targets.filter(move |(_, property)| (*property == Property::Weights) == by_weights).map(|(node, _)| node)
}

/// Returns whether three.js loads the mesh as a `Group`.
fn is_group(mesh: &Mesh) -> bool {
    mesh.primitives.len() > 1
}

/// Returns which meshes must not be deduplicated, because three.js could not morph their copies independently.
pub(super) fn unshareable_meshes(document: &Document) -> Vec<bool> {
    let mut is_unshareable = vec![false; document.meshes.len()];
    for mesh in animated_nodes(document, true).filter_map(|node| document.nodes[node].mesh) {
        is_unshareable[mesh.index()] = is_group(&document.meshes[mesh]);
    }
    is_unshareable
}

/// Names each animated node that three.js could confuse with another.
pub(crate) fn name_ambiguous_animated_nodes(document: &mut Document) {
    let animated = Vec::from_iter(animated_nodes(document, false));
    if animated.is_empty() {
        return;
    }
    let users = analysis::mesh_users(document);
    let mut camera_users = vec![0; document.cameras.len()];
    document.nodes.iter().filter_map(|node| node.camera).for_each(|camera| camera_users[camera.index()] += 1);
    // Application code finds nodes by name, and three.js would rename the second of two nodes with equal names.
    let taken = HashSet::from_iter(document.nodes.iter().filter_map(|node| node.meta.name.clone()));
    let mut unused_names = (0..).map(|number| format!("moving{number}")).filter(|name| !taken.contains(name));
    for id in animated {
        let node = &mut document.nodes[id];
        let is_copy = node.mesh.is_some_and(|mesh| users[mesh.index()].len() > 1 && is_group(&document.meshes[mesh]))
            || node.camera.is_some_and(|camera| camera_users[camera.index()] > 1);
        if is_copy && node.meta.name.as_ref().is_none_or(String::is_empty) {
            node.meta.name = unused_names.next();
        }
    }
}
