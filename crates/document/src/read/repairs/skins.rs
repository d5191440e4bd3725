//! Skins whose joints are not one skeleton in the scenes that draw them.

use foldhash::{HashMap, HashSet};

use super::STEPS_PER_NODE;
use crate::read::ensure;
use crate::{Document, Error, Hierarchy, Id, Node, Result, Skin, Warnings};

/// A forest records which tree each node is in, and which scenes have that tree.
struct Forest {
    root_of: Vec<Id<Node>>,
    /// This maps each root to the scenes that list it.
    scenes: HashMap<Id<Node>, Vec<usize>>,
}

impl Forest {
    fn of(document: &Document) -> Self {
        let hierarchy = Hierarchy::new(&document.nodes);
        let root_of = hierarchy.inherit(None, |id, root| root.or(Some(id))).into_iter().flatten().collect();
        let mut scenes: HashMap<_, Vec<usize>> = HashMap::default();
        for (index, scene) in document.scenes.iter().enumerate() {
            scene.nodes.iter().for_each(|&root| scenes.entry(root).or_default().push(index));
        }
        Self { root_of, scenes }
    }

    fn scenes_of(&self, node: Id<Node>) -> &[usize] {
        self.scenes.get(&self.root_of[node.index()]).map_or(&[], Vec::as_slice)
    }
}

pub(super) fn repair(document: &mut Document, warnings: &mut Warnings) -> Result<()> {
    if document.skins.is_empty() {
        return Ok(());
    }
    for (id, skin) in document.skins.entries_mut() {
        bind_matrices(id, skin, warnings)?;
        let mut seen = HashSet::default();
        for joint in skin.joints.iter_mut().filter(|joint| !seen.insert(**joint)) {
            warnings
                .add("joint-twice", format_args!("{id} lists {joint} twice; a new child node replaces the duplicate"));
            let child = document.nodes.add(Node::default());
            document.nodes[std::mem::replace(joint, child)].children.push(child);
        }
    }
    list_skeletons(document, warnings)?;
    join_skeletons(document, warnings)?;
    skeleton_hints(document, warnings);
    Ok(())
}

fn bind_matrices(id: Id<Skin>, skin: &mut Skin, warnings: &mut Warnings) -> Result<()> {
    const LAST_ROW: [(usize, f32); 4] = [(3, 0.0), (7, 0.0), (11, 0.0), (15, 1.0)];
    let Some(stream) = &mut skin.inverse_bind_matrices else { return Ok(()) };
    let values = stream.values();
    ensure(values.iter().all(|value| value.is_finite()), id, || "its inverseBindMatrices hold NaN or infinity")?;
    let errors = values.chunks_exact(16).flat_map(|matrix| LAST_ROW.map(|(at, value)| (matrix[at] - value).abs()));
    let error = errors.fold(0.0, f32::max);
    if error > 0.0 {
        if error > 1e-4 {
            warnings.add("bind-matrices", format_args!("{id}: the last rows of its matrices became 0, 0, 0, 1"));
        }
        stream.edit_values(|values| {
            values.chunks_exact_mut(16).for_each(|matrix| LAST_ROW.iter().for_each(|&(at, value)| matrix[at] = value));
        });
    }
    Ok(())
}

/// A scene that draws a skin must contain its joints. They are added if their tree draws nothing.
fn list_skeletons(document: &mut Document, warnings: &mut Warnings) -> Result<()> {
    let forest = Forest::of(document);
    let shows = |node: &Node| node.mesh.is_some() || !node.meta.extensions.is_empty();
    let showing = document.nodes.entries().filter(|(_, node)| shows(node)).map(|(id, _)| forest.root_of[id.index()]);
    let showing: HashSet<Id<Node>> = showing.collect();
    let roots_of = |skin: &Skin| distinct(skin.joints.iter().map(|joint| forest.root_of[joint.index()]));
    let roots: Vec<Vec<Id<Node>>> = document.skins.iter().map(roots_of).collect();
    let users = document.nodes.entries().filter_map(|(id, node)| Some((forest.root_of[id.index()], node.skin?)));
    let listed: usize = document.scenes.iter().map(|scene| scene.nodes.len()).sum();
    let mut added = HashSet::default();
    let mut steps = 0;
    let allowed = STEPS_PER_NODE * (document.nodes.len() + listed);
    for (tree, skin) in distinct(users) {
        steps += roots[skin.index()].len() * forest.scenes_of(tree).len().max(1);
        if steps > allowed {
            return Err(Error::limit("its joints are in too many trees and scenes to repair").with_place(skin));
        }
        for &root in &roots[skin.index()] {
            let lacks_it =
                |&&scene: &&usize| forest.scenes_of(root).binary_search(&scene).is_err() && added.insert((root, scene));
            for &scene in forest.scenes_of(tree).iter().filter(lacks_it) {
                ensure(!showing.contains(&root), skin, || format!("/scenes/{scene} draws it, but lacks its joints"))?;
                warnings.add("joints-unlisted", format_args!("/scenes/{scene} lacked the joints of {skin}; added"));
                document.scenes[Id::new(scene)].nodes.push(root);
            }
        }
    }
    Ok(())
}

/// Joints in several trees get a common root.
fn join_skeletons(document: &mut Document, warnings: &mut Warnings) -> Result<()> {
    let forest = Forest::of(document);
    // This maps a root to its new parent, which may have been given a parent too.
    let mut above: HashMap<Id<Node>, Id<Node>> = HashMap::default();
    for (id, skin) in document.skins.entries() {
        let scenes = forest.scenes_of(skin.joints[0]);
        let top = |joint: &Id<Node>| {
            let way =
                Vec::from_iter(std::iter::successors(Some(forest.root_of[joint.index()]), |at| above.get(at).copied()));
            let (&top, below) = way.split_last().expect("it has a start");
            above.extend(below.iter().map(|&root| (root, top)));
            top
        };
        let children = distinct(skin.joints.iter().map(top));
        if children.len() > 1 {
            let trees = distinct(skin.joints.iter().map(|joint| forest.root_of[joint.index()]));
            let agree = trees.into_iter().all(|root| forest.scenes_of(root) == scenes);
            ensure(agree, id, || "its joints have no common root, and are in different scenes")?;
            warnings.add("joints-apart", format_args!("{id}: its joints had no common root, so one was added"));
            let root = document.nodes.add(Node { children, ..Node::default() });
            above.extend(document.nodes[root].children.iter().map(|&child| (child, root)));
        }
    }
    if !above.is_empty() {
        let root_of = Forest::of(document).root_of;
        for scene in document.scenes.iter_mut() {
            scene.nodes = distinct(scene.nodes.iter().map(|root| root_of[root.index()]));
        }
    }
    Ok(())
}

/// Drops a `skeleton` that is not an ancestor of all joints. No viewer needs it.
fn skeleton_hints(document: &mut Document, warnings: &mut Warnings) {
    let hierarchy = Hierarchy::new(&document.nodes);
    // In depth-first order, a subtree is a contiguous range that starts at its root.
    let mut sizes = vec![1; document.nodes.len()];
    for &id in hierarchy.top_down().iter().rev() {
        hierarchy.parent(id).into_iter().for_each(|parent| sizes[parent.index()] += sizes[id.index()]);
    }
    let mut starts = vec![0; sizes.len()];
    let mut next = vec![0; sizes.len()];
    let mut next_root = 0;
    for &id in hierarchy.top_down() {
        let free = hierarchy.parent(id).map_or(&mut next_root, |parent| &mut next[parent.index()]);
        starts[id.index()] = std::mem::replace(free, *free + sizes[id.index()]);
        next[id.index()] = starts[id.index()] + 1;
    }
    for (id, skin) in document.skins.entries_mut() {
        let is_above_all = |top: Id<Node>| {
            let run = starts[top.index()]..starts[top.index()] + sizes[top.index()];
            skin.joints.iter().all(|joint| run.contains(&starts[joint.index()]))
        };
        if skin.skeleton.take_if(|top| !is_above_all(*top)).is_some() {
            warnings
                .add("skeleton", format_args!("{id}: its skeleton was not an ancestor of all of its joints; dropped"));
        }
    }
}

/// Returns the distinct items, in the order of their first occurrence.
fn distinct<T: Copy + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::default();
    items.filter(|&item| seen.insert(item)).collect()
}
