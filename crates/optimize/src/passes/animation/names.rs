//! Gives names to what animations in other files have to find.

use foldhash::HashMap;
use gltfpack_document::{Document, Hierarchy, Id, Meta, Node, Pin, Property};

use crate::support::UniqueNames;

fn targets(document: &Document) -> Vec<(Id<Node>, Property)> {
    let channels = document.animations.iter().flat_map(|animation| &animation.channels);
    channels.filter_map(|channel| channel.node_property()).collect()
}

/// Keeps the names of the animated nodes, and of the meshes whose morph targets are animated.
pub(crate) fn pin_target_names(document: &mut Document) {
    for (id, property) in targets(document) {
        let node = &mut document.nodes[id];
        node.meta.pins |= Pin::IDENTITY | Pin::NAME;
        if let Some(mesh) = node.mesh.filter(|_| property == Property::Weights) {
            document.meshes[mesh].meta.pins |= Pin::NAME;
        }
    }
}

/// Gives each animated node a name that no other node has. three.js binds morph weights by the name of the mesh, so that
/// gets one too.
pub(crate) fn name_targets(document: &mut Document) {
    let is_unnamed = |name: &Option<String>| name.as_ref().is_none_or(String::is_empty);
    let metas = document.nodes.iter().map(|node| &node.meta).chain(document.meshes.iter().map(|mesh| &mesh.meta));
    let mut names = UniqueNames::from_iter(metas.filter_map(|meta| meta.name.clone()));
    let hierarchy = Hierarchy::new(&document.nodes);
    for (id, property) in targets(document) {
        let mesh = document.nodes[id].mesh.filter(|_| property == Property::Weights);
        if is_unnamed(&document.nodes[id].meta.name) {
            // Quantization may have moved the mesh to this child, which is then named alike in every model with that rig.
            let parent = mesh.and(hierarchy.parent(id)).and_then(|parent| document.nodes[parent].meta.name.as_ref());
            let name = parent.map_or("moving".to_owned(), |parent| format!("{parent}-mesh"));
            document.nodes[id].meta.name = Some(names.claim(&name));
        }
        if let Some(mesh) = mesh.filter(|&mesh| is_unnamed(&document.meshes[mesh].meta.name)) {
            document.meshes[mesh].meta.name = Some(names.claim("morphing"));
        }
    }
    let mut is_animated = vec![false; document.nodes.len()];
    let mut is_morphed = vec![false; document.meshes.len()];
    for (id, property) in targets(document) {
        is_animated[id.index()] = true;
        document.nodes[id].mesh.inspect(|mesh| is_morphed[mesh.index()] |= property == Property::Weights);
    }
    rename_repeated(document.nodes.iter_mut().map(|node| &mut node.meta).collect(), &is_animated, &mut names);
    rename_repeated(document.meshes.iter_mut().map(|mesh| &mut mesh.meta).collect(), &is_morphed, &mut names);
}

/// Numbers each target whose name another object has too. The first of several targets keeps its name.
fn rename_repeated(metas: Vec<&mut Meta>, is_target: &[bool], names: &mut UniqueNames) {
    let mut is_taken: HashMap<String, bool> = HashMap::default();
    for (meta, &is_target) in metas.iter().zip(is_target) {
        meta.name.iter().for_each(|name| *is_taken.entry(name.clone()).or_default() |= !is_target);
    }
    for (meta, _) in metas.into_iter().zip(is_target).filter(|(_, is_target)| **is_target) {
        if let Some(name) = meta.name.as_mut().filter(|name| is_taken.insert((*name).clone(), true) == Some(true)) {
            *name = names.claim(name);
        }
    }
}
