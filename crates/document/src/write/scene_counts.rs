//! `FB_geometry_metadata`, whose counts describe the file that is written and not its source.

use serde_json::Value;

use crate::extensions::GEOMETRY_METADATA;
use crate::{Document, Geometry, Hierarchy, Id, Mesh, Node};

/// Counts the vertices and the points, lines or triangles of each scene that states them.
pub(super) fn update(document: &mut Document) {
    if document.scenes.iter().any(|scene| scene.meta.extensions.contains_key(GEOMETRY_METADATA)) {
        update_count(document, "vertexCount", Geometry::vertex_count);
        update_count(document, "primitiveCount", Geometry::element_count);
    }
}

fn update_count(document: &mut Document, key: &str, count: fn(&Geometry) -> usize) {
    let of_mesh = |mesh: &Mesh| mesh.primitives.iter().map(|primitive| count(&primitive.geometry) as u64).sum();
    let of_meshes: Vec<u64> = document.meshes.iter().map(of_mesh).collect();
    let own = |node: &Node| node.mesh.map_or(0, |mesh| of_meshes[mesh.index()]);
    let mut of_subtrees: Vec<u64> = document.nodes.iter().map(own).collect();
    let sum = |counts: &[u64], nodes: &[Id<Node>]| nodes.iter().map(|node| counts[node.index()]).sum::<u64>();
    for &id in Hierarchy::new(&document.nodes).top_down().iter().rev() {
        of_subtrees[id.index()] += sum(&of_subtrees, &document.nodes[id].children);
    }
    for scene in document.scenes.iter_mut() {
        if let Some(stated) = scene.meta.extensions.get_mut(GEOMETRY_METADATA).and_then(|json| json.get_mut(key)) {
            *stated = Value::from(sum(&of_subtrees, &scene.nodes));
        }
    }
}
