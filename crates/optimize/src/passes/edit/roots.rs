//! Puts the root nodes of scenes under new nodes.

use std::collections::BTreeMap;

use gltfpack_document::{Document, Hierarchy, Id, Node};

use crate::analysis;

/// Gives the roots of every scene a copy of `parent` as their parent.
///
/// A node has only one parent, so there is one copy for each set of scenes that share a root.
pub(super) fn add_parents(document: &mut Document, parent: &Node) {
    let mut scenes_of_root = vec![Vec::new(); document.nodes.len()];
    for (id, scene) in document.scenes.entries_mut() {
        scene.nodes.drain(..).for_each(|root| scenes_of_root[root.index()].push(id));
    }
    let hierarchy = Hierarchy::new(&document.nodes);
    let is_in_use = in_use_outside_scenes(document, &hierarchy);
    let mut roots_by_scenes = BTreeMap::<_, Vec<Id<Node>>>::new();
    for (id, scenes) in document.nodes.ids().zip(scenes_of_root) {
        if hierarchy.parent(id).is_none() && (!scenes.is_empty() || is_in_use[id.index()]) {
            roots_by_scenes.entry(scenes).or_default().push(id);
        }
    }
    for (scenes, children) in roots_by_scenes {
        let id = document.nodes.add(Node { children, ..parent.clone() });
        scenes.into_iter().for_each(|scene| document.scenes[scene].nodes.push(id));
    }
}

/// Returns whether each node has to move with the scenes even if it is in none. That holds for joints, and for all nodes
/// of a file without scenes. A coarser level of detail takes the place of another node, so it never does.
fn in_use_outside_scenes(document: &Document, hierarchy: &Hierarchy) -> Vec<bool> {
    let mut is_in_use =
        if document.scenes.is_empty() { vec![true; document.nodes.len()] } else { analysis::joints(document) };
    hierarchy.mark_ancestors(&mut is_in_use);
    analysis::existing_levels(document).into_iter().for_each(|(_, level)| is_in_use[level.index()] = false);
    is_in_use
}
