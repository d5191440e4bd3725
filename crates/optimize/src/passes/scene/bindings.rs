//! Keeping tracks on their own nodes in three.js, which finds what a track drives by its name.
//!
//! It makes names up, but not different ones for the copies of a camera, of a mesh of several primitives, or of those
//! primitives. A track then drives the first object with that name.

use foldhash::HashSet;
use gltfpack_document::{Document, Id, Mesh, Node, Property};

use crate::analysis;

/// The nodes whose weights are animated, or else those whose transform is.
fn driven_nodes(document: &Document, by_weights: bool) -> impl Iterator<Item = Id<Node>> {
    let channels = document.animations.iter().flat_map(|clip| &clip.channels);
    let targets = channels.filter_map(|channel| channel.node_property());
    targets.filter(move |(_, property)| (*property == Property::Weights) == by_weights).map(|(node, _)| node)
}

fn is_group(mesh: &Mesh) -> bool {
    mesh.primitives.len() > 1
}

/// Whether each mesh must not be merged with its equals, since the copies of its primitives could not morph apart.
pub(super) fn unshareable_meshes(document: &Document) -> Vec<bool> {
    let mut is_unshareable = vec![false; document.meshes.len()];
    for mesh in driven_nodes(document, true).filter_map(|node| document.nodes[node].mesh) {
        is_unshareable[mesh.index()] = is_group(&document.meshes[mesh]);
    }
    is_unshareable
}

/// Gives a name to each node that moves and could be taken for another.
pub(crate) fn name_moving_copies(document: &mut Document) {
    let moving = Vec::from_iter(driven_nodes(document, false));
    if moving.is_empty() {
        return;
    }
    let users = analysis::mesh_users(document);
    let mut views = vec![0; document.cameras.len()];
    document.nodes.iter().filter_map(|node| node.camera).for_each(|camera| views[camera.index()] += 1);
    // Code finds the user's nodes by their names, and three.js would change the second of two that are equal.
    let taken = HashSet::from_iter(document.nodes.iter().filter_map(|node| node.meta.name.clone()));
    let mut free_names = (0..).map(|number| format!("moving{number}")).filter(|name| !taken.contains(name));
    for id in moving {
        let node = &mut document.nodes[id];
        let is_copy = node.mesh.is_some_and(|mesh| users[mesh.index()].len() > 1 && is_group(&document.meshes[mesh]))
            || node.camera.is_some_and(|camera| views[camera.index()] > 1);
        if is_copy && node.meta.name.as_ref().is_none_or(String::is_empty) {
            node.meta.name = free_names.next();
        }
    }
}
