//! Lists what a document's scenes show, and pairs the animations of two documents.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;
use gltfpack_document::{Animation, Document, Hierarchy, Id, Mesh, Node};

/// Returns each animation of `before` with its label and the animation of `after` that has the same name.
///
/// Animations that share a name are paired in order.
pub(crate) fn paired_clips<'a>(
    before: &'a Document,
    after: &'a Document,
) -> Vec<(String, &'a Animation, Option<&'a Animation>)> {
    let name = |clip: &'a Animation| clip.meta.name.as_deref().filter(|name| !name.is_empty());
    let mut by_name: HashMap<_, VecDeque<_>> = HashMap::default();
    after.animations.iter().for_each(|clip| by_name.entry(name(clip)).or_default().push_back(clip));
    let pair = before.animations.entries().map(|(id, clip)| {
        let label = name(clip).map_or_else(|| id.to_string(), str::to_owned);
        (label, clip, by_name.get_mut(&name(clip)).and_then(VecDeque::pop_front))
    });
    pair.collect()
}

/// Returns whether each node is in a scene. A file without scenes shows all its nodes.
pub(crate) fn is_shown(document: &Document) -> Vec<bool> {
    let mut is_root = vec![document.scenes.is_empty(); document.nodes.len()];
    document.scenes.iter().flat_map(|scene| &scene.nodes).for_each(|node| is_root[node.index()] = true);
    Hierarchy::new(&document.nodes).inherit(false, |node, parent| *parent || is_root[node.index()])
}

pub(crate) fn shown_nodes(document: &Document) -> Vec<&Node> {
    document.nodes.iter().zip(is_shown(document)).filter_map(|(node, is_shown)| is_shown.then_some(node)).collect()
}

pub(crate) fn shown_meshes(document: &Document) -> BTreeSet<Id<Mesh>> {
    shown_nodes(document).into_iter().filter_map(|node| node.mesh).collect()
}
