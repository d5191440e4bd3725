//! Some exporters list a node in a scene although it has a parent, which glTF forbids.

use foldhash::HashMap;

use super::STEPS_PER_NODE;
use crate::{Channel, Document, Error, Hierarchy, Id, Node, Result, Warnings};

/// A scene that shows the node through its parent anyway stops listing it. Otherwise viewers ignore the parent, so the
/// node is detached, or copied if another scene shows the parent.
pub(super) fn repair(document: &mut Document, hierarchy: &Hierarchy, warnings: &mut Warnings) -> Result<()> {
    let mut listed = vec![false; document.nodes.len()];
    let mut last_scene = vec![None; document.nodes.len()];
    document.scenes.iter().flat_map(|scene| &scene.nodes).for_each(|root| listed[root.index()] = true);
    let listed_above =
        hierarchy.inherit(None, |id, above| hierarchy.parent(id).filter(|up| listed[up.index()]).or(*above));
    let mut copies = HashMap::default();
    let mut steps = 0;
    let allowed = STEPS_PER_NODE * document.nodes.len();
    let mut originals = Vec::new();
    for id in document.scenes.ids() {
        let mut roots = std::mem::take(&mut document.scenes[id].nodes);
        roots.retain(|root| last_scene[root.index()].replace(id) != Some(id));
        for root in roots {
            if let Some(parent) = hierarchy.parent(root) {
                warnings.add(
                    "root-has-parent",
                    format_args!("{id}: its root {root} was also a child of {parent}; repaired"),
                );
            }
            let ancestors = std::iter::successors(listed_above[root.index()], |up| listed_above[up.index()]);
            if ancestors.inspect(|_| steps += 1).all(|ancestor| last_scene[ancestor.index()] != Some(id)) {
                let copy = || copy_tree(document, root, &mut originals);
                let root =
                    if listed_above[root.index()].is_some() { *copies.entry(root).or_insert_with(copy) } else { root };
                document.scenes[id].nodes.push(root);
            }
            if steps + originals.len() > allowed {
                return Err(Error::limit("too many of the scenes' roots have parents").with_place(id));
            }
        }
    }
    for (id, node) in document.nodes.entries_mut().take(listed_above.len()) {
        if !listed[id.index()] && listed_above[id.index()].is_none() {
            node.children.retain(|child| !listed[child.index()]);
        }
    }
    animate_copies(document, originals);
    Ok(())
}

/// Adds each original with its copy to `originals`.
fn copy_tree(document: &mut Document, root: Id<Node>, originals: &mut Vec<(Id<Node>, Id<Node>)>) -> Id<Node> {
    let first = document.nodes.len();
    let mut queue = vec![root];
    while let Some(&original) = queue.get(document.nodes.len() - first) {
        let mut copy = document.nodes[original].clone();
        for child in &mut copy.children {
            queue.push(std::mem::replace(child, Id::new(first + queue.len())));
        }
        originals.push((original, document.nodes.add(copy)));
    }
    Id::new(first)
}

fn animate_copies(document: &mut Document, originals: Vec<(Id<Node>, Id<Node>)>) {
    let mut copies: HashMap<Id<Node>, Vec<Id<Node>>> = HashMap::default();
    originals.into_iter().for_each(|(original, copy)| copies.entry(original).or_default().push(copy));
    for animation in document.animations.iter_mut() {
        let added = animation.channels.iter().flat_map(|channel| {
            let targets = channel.node.and_then(|node| copies.get(&node)).into_iter().flatten();
            targets.map(|&copy| Channel { node: Some(copy), ..channel.clone() })
        });
        animation.channels.extend(added.collect::<Vec<_>>());
    }
}
