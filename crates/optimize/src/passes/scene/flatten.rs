//! Flattens the node hierarchy.

use glam::DQuat;
use gltfpack_document::{Document, Id, Node, Pin, Transform, Trs, shortest_single};
use rayon::prelude::*;

use super::partition::Partition;
use crate::support::{shortest_relative, shortest_within};

/// This relative error is about the precision of an `f32`.
const PRECISION: f64 = 1e-7;

/// Reparents each mesh node to its nearest kept ancestor. Referenced nodes are kept with all their ancestors. A node is
/// also kept if removing it would shear a child, since a glTF node cannot hold a shear.
pub(super) fn flatten(document: &mut Document, partition: &Partition) {
    let nodes = &mut document.nodes;
    let mut is_kept = partition.is_referenced.clone();
    let mut is_needed: Vec<bool> = nodes.iter().map(|node| node.mesh.is_some()).collect();
    for &id in partition.hierarchy.top_down().iter().rev() {
        is_needed[id.index()] |= is_kept[id.index()];
        if let Some(parent) = partition.hierarchy.parent(id) {
            is_kept[parent.index()] |= is_kept[id.index()];
            is_needed[parent.index()] |= is_needed[id.index()];
        }
    }

    for &id in partition.hierarchy.top_down() {
        nodes[id].children.retain(|child| is_needed[child.index()]);
        if is_kept[id.index()] || nodes[id].children.is_empty() || nodes[id].transform == Transform::default() {
            continue;
        }
        let parent_matrix = nodes[id].transform.matrix();
        let hoisted =
            nodes[id].children.iter().map(|&child| Trs::of(&(parent_matrix * nodes[child].transform.matrix())));
        match hoisted.collect::<Option<Vec<Trs>>>() {
            Some(hoisted) => {
                let children = nodes[id].children.clone();
                children.into_iter().zip(hoisted).for_each(|(child, trs)| nodes[child].transform = Transform::Trs(trs));
            }
            None => is_kept[id.index()] = true,
        }
    }

    // The traversal is depth first, which is the draw order in a viewer that does not sort.
    let hoist = |nodes: &mut [Node], mut pending: Vec<Id<Node>>| {
        let mut hoisted = Vec::new();
        pending.reverse();
        while let Some(id) = pending.pop() {
            let node = &mut nodes[id.index()];
            if !is_kept[id.index()] {
                pending.extend(node.children.iter().rev());
            }
            hoisted.extend((is_kept[id.index()] || node.mesh.is_some()).then_some(id));
        }
        hoisted
    };
    for scene in document.scenes.iter_mut() {
        scene.nodes = hoist(nodes, std::mem::take(&mut scene.nodes));
    }
    for id in nodes.ids().filter(|id| is_kept[id.index()]) {
        let children = std::mem::take(&mut nodes[id].children);
        nodes[id].children = hoist(nodes, children);
        if let Node { transform: Transform::Trs(trs), meta, .. } = &mut nodes[id]
            && !meta.pinned(Pin::VALUES)
        {
            *trs = without_padding_digits(*trs);
        }
    }
    nodes.par_iter_mut().zip(is_kept).with_min_len(1024).filter(|(_, is_kept)| !is_kept).for_each(|(node, _)| {
        node.children.clear();
        node.transform = match &node.transform {
            _ if node.skin.is_some() || node.mesh.is_none() => Transform::default(),
            transform => shortened(transform.parts()),
        };
    });
}

/// Rounds the transform of a node that holds only a mesh to the digits that an `f32` can represent.
pub(super) fn shortened(Trs { translation, rotation, scale }: Trs) -> Transform {
    let scale = scale.map(|value| shortest_within(value, value.abs() * PRECISION));
    Transform::Trs(Trs {
        translation,
        rotation: DQuat::from_array(shortest_relative(rotation.to_array(), PRECISION)),
        scale,
    })
}

/// Shortens the numbers that an exporter widened from `f32` to `f64`. The short form parses to the same `f32`.
fn without_padding_digits(Trs { translation, rotation, scale }: Trs) -> Trs {
    // A large translation would visibly change in viewers that compute with doubles.
    let is_float = |value: f64| f64::from(value as f32) == value && value.abs() < 1024.0;
    let shorten = |value: f64| if is_float(value) { shortest_single(value as f32) } else { value };
    let rotation = DQuat::from_array(rotation.to_array().map(shorten));
    Trs { translation: translation.map(shorten), rotation, scale: scale.map(shorten) }
}
