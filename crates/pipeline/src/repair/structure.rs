//! Repairs of objects.

use gltfpack_document::{Channel, Document, Geometry, Owner, PerObject, Pin, Property, extensions};
use serde_json::json;

use crate::{Report, animation};

/// A texture whose plain source is neither PNG nor JPEG gets the extension that its bytes need.
pub(crate) fn image_sources(document: &mut Document, report: &mut Report) {
    let formats: Vec<_> = document.images.iter().map(|image| image.format()).collect();
    for (id, texture) in document.textures.entries_mut() {
        let Some((image, format)) = texture.source.and_then(|image| Some((image, formats[image.index()]?))) else {
            continue;
        };
        let Some(row) = extensions::TABLE.iter().find(|row| row.image_format == Some(format)) else { continue };
        texture.source = None;
        texture.meta.extensions.entry(row.name).or_insert_with(|| json!({ "source": image.index() }));
        document.required.insert(row.name.to_owned());
        let message = format_args!("{id}: its plain source is {}, so it now uses {}", format.mime_type(), row.name);
        report.warnings.add("image-extension", message);
    }
}

/// Removes primitives that draw nothing, and meshes that have no others, since glTF allows neither.
pub(crate) fn empty_meshes(document: &mut Document, report: &mut Report) {
    let draws = |geometry: &Geometry| geometry.positions().is_some() && geometry.element_count() > 0;
    let stable_indices = document.stable_indices;
    for (id, mesh) in document.meshes.entries_mut() {
        if mesh.primitives.is_empty() && !stable_indices {
            report.warnings.add("empty-mesh", format_args!("{id} has no primitives; dropped"));
        }
        let mut places = (0..).map(|index| Owner::Primitive(id, index));
        mesh.primitives.retain(|primitive| {
            let place = places.next().unwrap_or(Owner::Root);
            let stays = stable_indices || primitive.meta.pinned(Pin::DATA) || draws(&primitive.geometry);
            if !stays {
                report.warnings.add("empty-mesh", format_args!("{place} draws nothing; dropped"));
            }
            stays
        });
    }
    if stable_indices || document.meshes.iter().all(|mesh| !mesh.primitives.is_empty()) {
        return;
    }

    let mut keep = PerObject::new(document, |_| true);
    document.meshes.entries().for_each(|(id, mesh)| keep[id] = !mesh.primitives.is_empty());
    for node in document.nodes.iter_mut().filter(|node| node.mesh.is_some_and(|mesh| !keep[mesh])) {
        (node.mesh, node.skin, node.instances, node.weights) = (None, None, None, Vec::new());
    }
    let is_void = |channel: &Channel| {
        let morphs_nothing =
            matches!(channel.node_property(), Some((node, Property::Weights)) if document.nodes[node].mesh.is_none());
        morphs_nothing || channel.pointer().is_some_and(|(target, _)| !keep[target])
    };
    for clip in document.animations.iter_mut() {
        clip.channels.retain(|channel| !is_void(channel));
        animation::drop_unused_curves(clip);
    }
    document.animations.entries().for_each(|(id, clip)| keep[id] = !clip.channels.is_empty());
    // An extension may still link to an empty mesh, and then that has to stay.
    document.visit_links(|owner, link| keep[link.target()] |= owner.handle().is_none_or(|holder| keep[holder]));
    document.compact(&keep);
}
