//! Replaces `EXT_mesh_gpu_instancing` with a node for each instance.

use glam::{DQuat, DVec4};
use gltfpack_document::extensions::INSTANCE_FEATURES;
use gltfpack_document::{Channel, Document, Error, Instances, Node, Property, Result, Transform, Trs};

use crate::Report;

/// Gives each instance a child of its node. The new nodes may take `max_growth` bytes.
pub(super) fn expand(document: &mut Document, max_growth: u64, report: &mut Report) -> Result<()> {
    let count: usize = document.nodes.iter().filter_map(|node| node.instances.as_deref()).map(Instances::count).sum();
    if count as u64 * size_of::<Node>() as u64 > max_growth {
        return Err(Error::limit(format_args!("a node for each of its {count} instances would exceed --max-growth")));
    }
    if count > 0 {
        report
            .notes
            .add("instances-expanded", "a viewer has no instancing, so each instance is a node; -mm joins them");
    }
    let mut copies = vec![Vec::new(); document.nodes.len()];
    for id in document.nodes.ids() {
        let node = &mut document.nodes[id];
        let Some(instances) = node.instances.take() else { continue };
        let is_transform =
            |name: &String| [Instances::TRANSLATION, Instances::ROTATION, Instances::SCALE].contains(&&**name);
        if node.meta.extensions.shift_remove(INSTANCE_FEATURES).is_some()
            || !instances.attributes.keys().all(is_transform)
        {
            let message =
                format_args!("{id}: a viewer has no instancing, so the instances lost their ids and attributes");
            report.warnings.add("instance-attributes", message);
        }
        let weights = std::mem::take(&mut node.weights);
        let copy = Node { mesh: node.mesh.take(), skin: node.skin.take(), weights, ..Node::default() };
        for trs in instances.transforms().into_iter().filter(|trs| trs.matrix().is_finite()) {
            let rotation = DQuat::from_vec4(DVec4::from(trs.rotation).normalize_or(DVec4::W));
            let transform = Transform::Trs(Trs { rotation, ..trs });
            copies[id.index()].push(document.nodes.add(Node { transform, ..copy.clone() }));
        }
        document.nodes[id].children.extend(&copies[id.index()]);
    }
    for animation in document.animations.iter_mut().filter(|_| count > 0) {
        let for_copies = |channel: Channel| match channel.node.map(|node| &copies[node.index()]) {
            Some(nodes) if channel.property == Property::Weights && !nodes.is_empty() => {
                nodes.iter().map(|&node| Channel { node: Some(node), ..channel.clone() }).collect()
            }
            _ => vec![channel],
        };
        animation.channels = std::mem::take(&mut animation.channels).into_iter().flat_map(for_copies).collect();
    }
    Ok(())
}
