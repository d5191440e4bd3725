//! Checks what engines bind by name: joints, morph targets and the nodes that an animation targets.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use gltfpack_document::{Animation, Document, Id, Node, Property};

use crate::comparison::describe_list;
use crate::inventory::{paired_clips, shown_meshes, shown_nodes};
use crate::pose::varies;
use crate::raw_json::RawJson;

/// Returns a sentence for each kind of binding that works with `before` but not with `after`.
pub(crate) fn defects([before, after]: [&Document; 2], [old, new]: [Option<&RawJson>; 2]) -> Vec<String> {
    let joints = &joint_names(before) - &joint_names(after);
    let nodes = BTreeSet::from_iter(after.nodes.iter().filter_map(name));
    let animated = &(&animated_node_names(before, after) - &nodes) - &joints;
    let targets = &target_names(before, old) - &target_names(after, new);
    let lists = [
        describe_list("joints are lost, or have lost their names", joints),
        describe_list("animated nodes have lost their names", animated),
        describe_list("morph targets have lost their names", targets),
        describe_list("tracks are lost that reset what another animation moves", lost_channels(before, after)),
    ];
    lists.into_iter().flatten().collect()
}

fn name(node: &Node) -> Option<&str> {
    node.meta.name.as_deref().filter(|name| !name.is_empty())
}

/// Returns the joint names of the skins in use. In a file without meshes all skins count, since another file uses them.
fn joint_names(document: &Document) -> BTreeSet<&str> {
    let is_skinned = Vec::from_iter(
        document.meshes.iter().map(|mesh| mesh.primitives.iter().any(|primitive| primitive.geometry.is_skinned())),
    );
    let skinned =
        shown_nodes(document).into_iter().filter(|node| node.mesh.is_some_and(|mesh| is_skinned[mesh.index()]));
    let mut skins = BTreeSet::from_iter(skinned.filter_map(|node| node.skin));
    skins.extend(document.skins.ids().filter(|_| document.meshes.is_empty()));
    let joints = skins.into_iter().flat_map(|skin| &document.skins[skin].joints);
    joints.filter_map(|&joint| name(&document.nodes[joint])).collect()
}

/// For a file without meshes, returns the names of the nodes targeted by the animations that `after` still has.
fn animated_node_names<'a>(before: &'a Document, after: &'a Document) -> BTreeSet<&'a str> {
    let clips = paired_clips(before, after).into_iter().filter(|(.., new)| new.is_some() && before.meshes.is_empty());
    let targets = clips.flat_map(|(_, clip, _)| &clip.channels).filter_map(|channel| channel.node_property());
    targets.filter_map(|(node, _)| name(&before.nodes[node])).collect()
}

/// Returns the names of morph targets. Loaders take them from a mesh's `targetNames`, or else from the accessors.
fn target_names<'a>(document: &'a Document, raw_json: Option<&'a RawJson>) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for id in shown_meshes(document) {
        let mesh = &document.meshes[id];
        let count = mesh.primitives.iter().map(|primitive| primitive.geometry.targets.len()).max().unwrap_or(0);
        match mesh.meta.extras.as_ref().and_then(|extras| extras["targetNames"].as_array()) {
            Some(target_names) => names.extend(target_names.iter().take(count).filter_map(|name| name.as_str())),
            None => {
                names.extend(raw_json.into_iter().flat_map(|raw_json| raw_json.target_names(id.index())).take(count))
            }
        }
    }
    names.remove("");
    names
}

/// Returns the lost channels that reset a property of a named node which another animation changes.
///
/// For unnamed nodes such a loss shows in a pose instead, if it is large enough.
fn lost_channels(before: &Document, after: &Document) -> BTreeSet<String> {
    let [old_nodes, new_nodes] = [before, after].map(uniquely_named);
    let channels = after.animations.iter().flat_map(|clip| clip.channels.iter().map(move |channel| (clip, channel)));
    let varying: HashSet<_> = channels
        .filter(|(clip, channel)| varies(&clip.samplers[channel.sampler]))
        .filter_map(|(_, channel)| channel.node_property())
        .collect();
    let targets = |clip: &Animation| -> HashSet<(Id<Node>, Property)> {
        clip.channels.iter().filter_map(|channel| channel.node_property()).collect()
    };
    let mut lost = BTreeSet::new();
    for (label, old, new) in paired_clips(before, after) {
        let Some(kept) = new.map(targets) else { continue };
        for (node, property) in targets(old) {
            let Some(name) = name(&before.nodes[node]).filter(|name| old_nodes.contains_key(name)) else { continue };
            let Some(target) = new_nodes.get(name).map(|&node| (node, property)) else { continue };
            lost.extend((varying.contains(&target) && !kept.contains(&target)).then(|| format!("{name} in {label}")));
        }
    }
    lost
}

fn uniquely_named(document: &Document) -> HashMap<&str, Id<Node>> {
    let mut nodes = HashMap::default();
    for (id, name) in document.nodes.entries().filter_map(|(id, node)| Some((id, name(node)?))) {
        nodes.entry(name).and_modify(|only| *only = None).or_insert(Some(id));
    }
    nodes.into_iter().filter_map(|(name, only)| Some((name, only?))).collect()
}
