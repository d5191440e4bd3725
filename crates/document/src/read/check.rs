//! The checks that concern several objects.

use foldhash::HashMap;

use super::ensure;
use crate::{Attribute, Document, Error, Geometry, Hierarchy, Id, Kind, Node, Result, Stream, Warnings};

/// Checks that the target of every link exists. A dangling optional link is cleared instead.
pub(super) fn links(document: &mut Document, warnings: &mut Warnings) -> Result<()> {
    let counts = Kind::ALL.map(|kind| document.count(kind));
    let mut result = Ok(());
    document.visit_links(|owner, link| {
        let count = counts[link.kind as usize];
        if result.is_ok() && *link.index as usize >= count {
            let place = match link.extension {
                "" => format!("{owner}/{}", link.path),
                extension => format!("{owner}/extensions/{extension}/{}", link.path),
            };
            if link.is_optional {
                warnings.add("dangling-link", format_args!("{place}: {} does not exist; now -1", link.target()));
                *link.index = u32::MAX;
                return;
            }
            result = Err(match *link.index {
                u32::MAX => Error::at(place, "is not a valid index"),
                _ => Error::at(place, format!("{} does not exist; the file has {count}", link.target())),
            });
        }
    });
    result
}

/// Checks that the nodes form a forest.
pub(super) fn hierarchy(document: &Document) -> Result<Hierarchy> {
    let mut parents: Vec<Option<Id<Node>>> = vec![None; document.nodes.len()];
    for (id, node) in document.nodes.entries() {
        for &child in &node.children {
            if let Some(other) = parents[child.index()].replace(id) {
                return Err(Error::at(child, format!("is a child of {other} and of {id}; a node can have one parent")));
            }
        }
    }
    let hierarchy = Hierarchy::new(&document.nodes);
    let roots = hierarchy.inherit(None, |id, root| root.or(Some(id)));
    if let Some(stray) = document.nodes.ids().find(|id| roots[id.index()].is_none()) {
        // This node has no root above it, so following its parents for long enough ends inside the cycle.
        let in_cycle = (0..parents.len()).fold(stray, |id, _| parents[id.index()].unwrap_or(id));
        return Err(Error::at(in_cycle, "is its own ancestor; the node hierarchy has a cycle"));
    }
    Ok(hierarchy)
}

/// Checks that no vertex is weighted to a joint that its skin lacks.
pub(super) fn joints(document: &Document) -> Result<()> {
    // Many nodes may share a mesh, and many primitives a vertex buffer.
    let mut by_mesh = HashMap::default();
    let mut by_streams = HashMap::default();
    for (id, node) in document.nodes.entries() {
        let (Some(mesh), Some(skin)) = (node.mesh, node.skin) else { continue };
        let in_set = |(joints, weights): (&Stream, &Stream)| {
            let key = (joints.bytes().address(), weights.bytes().address());
            *by_streams.entry(key).or_insert_with(|| joints_needed(joints, weights))
        };
        let sets = document.meshes[mesh].primitives.iter().flat_map(|primitive| influence_sets(&primitive.geometry));
        let needed = *by_mesh.entry(mesh).or_insert_with(|| sets.map(in_set).max().unwrap_or(0));
        let count = document.skins[skin].joints.len();
        ensure(needed <= count, id, || format!("{mesh} uses joint {}, but {skin} has {count}", needed - 1))?;
    }
    Ok(())
}

fn influence_sets(geometry: &Geometry) -> impl Iterator<Item = (&Stream, &Stream)> {
    geometry.attributes.iter().filter_map(|(attribute, joints)| match *attribute {
        Attribute::Joints(set) => Some((joints, geometry.attributes.get(&Attribute::Weights(set))?)),
        _ => None,
    })
}

fn joints_needed(joints: &Stream, weights: &Stream) -> usize {
    let joints = joints.values();
    let weights = weights.values();
    let weighted = joints.iter().zip(&*weights).filter(|(_, weight)| **weight > 0.0);
    weighted.map(|(joint, _)| (*joint as usize).saturating_add(1)).max().unwrap_or(0)
}
