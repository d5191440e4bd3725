//! The checks that concern several objects.

use foldhash::{HashMap, HashSet};

use super::ensure;
use crate::{Attribute, Document, Error, Geometry, Hierarchy, Id, Kind, Node, Result, Warnings};

/// Every link points at an object that exists.
pub(super) fn links(document: &mut Document) -> Result<()> {
    let counts = Kind::ALL.map(|kind| document.count(kind));
    let mut result = Ok(());
    document.visit_links(|owner, link| {
        let count = counts[link.kind as usize];
        if result.is_ok() && *link.index as usize >= count {
            let place = match link.extension {
                "" => format!("{owner}/{}", link.path),
                extension => format!("{owner}/extensions/{extension}/{}", link.path),
            };
            result = Err(match *link.index {
                u32::MAX => Error::at(place, "is not a valid index"),
                _ => Error::at(place, format!("{} does not exist; the file has {count}", link.target())),
            });
        }
    });
    result
}

/// The nodes form a forest, and scenes list its roots.
pub(super) fn hierarchy(document: &mut Document, warnings: &mut Warnings) -> Result<()> {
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
        // No root is above it, so climbing for long enough ends inside the cycle.
        let in_cycle = (0..parents.len()).fold(stray, |id, _| parents[id.index()].unwrap_or(id));
        return Err(Error::at(in_cycle, "is its own ancestor; the node hierarchy has a cycle"));
    }
    repair_roots(document, &hierarchy, warnings);
    Ok(())
}

/// Some exporters list a node in a scene although it has a parent. If no scene shows the parent, viewers ignore it,
/// so the node is detached. Otherwise the scene lists the topmost of its ancestors that is shown.
fn repair_roots(document: &mut Document, hierarchy: &Hierarchy, warnings: &mut Warnings) {
    let listed: HashSet<Id<Node>> = document.scenes.iter().flat_map(|scene| &scene.nodes).copied().collect();
    let tops = hierarchy.inherit(None, |id, top| top.or(listed.contains(&id).then_some(id)));
    for (scene_id, scene) in document.scenes.entries_mut() {
        let mut seen = HashSet::default();
        scene.nodes.retain_mut(|node| {
            if let Some(parent) = hierarchy.parent(*node) {
                warnings.add(
                    "root-has-parent",
                    format_args!("{scene_id}: its root {node} was also a child of {parent}; repaired"),
                );
            }
            *node = tops[node.index()].unwrap_or(*node);
            seen.insert(*node)
        });
    }
    for (id, node) in document.nodes.entries_mut() {
        if tops[id.index()].is_none() {
            node.children.retain(|child| !listed.contains(child));
        }
    }
}

/// No vertex has weight on a joint that its skin lacks.
pub(super) fn joints(document: &Document) -> Result<()> {
    let mut needed = HashMap::default();
    for (id, node) in document.nodes.entries() {
        let (Some(mesh), Some(skin)) = (node.mesh, node.skin) else { continue };
        let primitives = document.meshes[mesh].primitives.iter();
        let most = || primitives.map(|primitive| joints_needed(&primitive.geometry)).max().unwrap_or(0);
        let (needed, count) = (*needed.entry(mesh).or_insert_with(most), document.skins[skin].joints.len());
        ensure(needed <= count, id, || format!("{mesh} uses joint {}, but {skin} has {count}", needed - 1))?;
    }
    Ok(())
}

fn joints_needed(geometry: &Geometry) -> usize {
    let in_set = |(attribute, joints): (&Attribute, &crate::Stream)| {
        let &Attribute::Joints(set) = attribute else { return None };
        let (joints, weights) = (joints.values(), geometry.attributes.get(&Attribute::Weights(set))?.values());
        let weighted = joints.iter().zip(&*weights).filter(|(_, weight)| **weight > 0.0);
        weighted.map(|(joint, _)| (*joint as usize).saturating_add(1)).max()
    };
    geometry.attributes.iter().filter_map(in_set).max().unwrap_or(0)
}
