//! Removing the nodes that only group others.

use glam::DQuat;
use gltfpack_document::{Document, Id, Node, Pin, Transform, Trs, shortest_single};
use rayon::prelude::*;

use super::anchors::Anchors;
use crate::support::{shortest_relative, shortest_within};

/// About the precision of a float.
const PRECISION: f64 = 1e-7;

/// Lifts each mesh to the nearest node that stays. Anchors stay with all their ancestors, and so does a node without
/// which a child would need a shear, since glTF allows none in one node.
pub(super) fn dissolve(document: &mut Document, anchors: &Anchors) {
    let nodes = &mut document.nodes;
    let mut stays = anchors.is_anchor.clone();
    let mut is_needed: Vec<bool> = nodes.iter().map(|node| node.mesh.is_some()).collect();
    for &id in anchors.hierarchy.top_down().iter().rev() {
        is_needed[id.index()] |= stays[id.index()];
        if let Some(parent) = anchors.hierarchy.parent(id) {
            stays[parent.index()] |= stays[id.index()];
            is_needed[parent.index()] |= is_needed[id.index()];
        }
    }

    for &id in anchors.hierarchy.top_down() {
        nodes[id].children.retain(|child| is_needed[child.index()]);
        if stays[id.index()] || nodes[id].children.is_empty() || nodes[id].transform == Transform::default() {
            continue;
        }
        let outer = nodes[id].transform.matrix();
        let lifted = nodes[id].children.iter().map(|&child| Trs::of(&(outer * nodes[child].transform.matrix())));
        match lifted.collect::<Option<Vec<Trs>>>() {
            Some(lifted) => {
                let children = nodes[id].children.clone();
                children.into_iter().zip(lifted).for_each(|(child, trs)| nodes[child].transform = Transform::Trs(trs));
            }
            None => stays[id.index()] = true,
        }
    }

    // Depth first, which is the order of drawing where a viewer does not sort.
    let lift = |nodes: &mut [Node], mut pending: Vec<Id<Node>>| {
        let mut lifted = Vec::new();
        pending.reverse();
        while let Some(id) = pending.pop() {
            let node = &mut nodes[id.index()];
            if !stays[id.index()] {
                pending.extend(node.children.iter().rev());
            }
            lifted.extend((stays[id.index()] || node.mesh.is_some()).then_some(id));
        }
        lifted
    };
    for scene in document.scenes.iter_mut() {
        scene.nodes = lift(nodes, std::mem::take(&mut scene.nodes));
    }
    for id in nodes.ids().filter(|id| stays[id.index()]) {
        let children = std::mem::take(&mut nodes[id].children);
        nodes[id].children = lift(nodes, children);
        if let Node { transform: Transform::Trs(trs), meta, .. } = &mut nodes[id]
            && !meta.pinned(Pin::VALUES)
        {
            *trs = without_padding_digits(*trs);
        }
    }
    nodes.par_iter_mut().zip(stays).with_min_len(1024).filter(|(_, stays)| !stays).for_each(|(node, _)| {
        node.children.clear();
        node.transform = match &node.transform {
            _ if node.skin.is_some() || node.mesh.is_none() => Transform::default(),
            transform => shortened(transform.parts()),
        };
    });
}

/// The transform of a node that serves only its mesh, with no more digits than floats would hold.
pub(super) fn shortened(Trs { translation, rotation, scale }: Trs) -> Transform {
    let scale = scale.map(|value| shortest_within(value, value.abs() * PRECISION));
    Transform::Trs(Trs {
        translation,
        rotation: DQuat::from_array(shortest_relative(rotation.to_array(), PRECISION)),
        scale,
    })
}

/// Exporters print floats as doubles, with twice the digits that they have. The short form reads as the same float.
fn without_padding_digits(Trs { translation, rotation, scale }: Trs) -> Trs {
    // Viewers that keep doubles would see a far translation move.
    let is_float = |value: f64| f64::from(value as f32) == value && value.abs() < 1024.0;
    let shorten = |value: f64| if is_float(value) { shortest_single(value as f32) } else { value };
    let rotation = DQuat::from_array(rotation.to_array().map(shorten));
    Trs { translation: translation.map(shorten), rotation, scale: scale.map(shorten) }
}
