//! Repairs meshes and primitives that draw nothing.

use gltfpack_document::{
    AccessorType, Attribute, Bytes, Channel, Document, Format, Geometry, Meta, Mode, Owner, PerObject, Pin, Primitive,
    Property, Stream,
};

use crate::Report;
use crate::passes::scene;

/// Removes primitives that draw nothing and meshes without primitives, since glTF allows neither. One that has to keep
/// its index gets a degenerate triangle instead.
pub(crate) fn empty_meshes(document: &mut Document, report: &mut Report) {
    for (id, mesh) in document.meshes.entries_mut() {
        if mesh.primitives.is_empty() {
            report.warnings.add("empty-mesh", format_args!("{id} has no primitives; dropped"));
        }
        let mut owners = (0..).map(|index| Owner::Primitive(id, index));
        mesh.primitives.retain_mut(|Primitive { geometry, meta, .. }| {
            let owner = owners.next().unwrap_or(Owner::Root);
            // An extension may supply the missing data.
            let may_be_filled = meta.pinned(Pin::ORDER) && !meta.extensions.is_empty();
            if may_be_filled || geometry.positions().is_some() && geometry.element_count() > 0 {
                return true;
            }
            report.warnings.add("empty-mesh", format_args!("{owner} draws nothing; dropped"));
            make_degenerate(geometry);
            document.stable_indices
        });
    }
    if document.meshes.iter().all(|mesh| !mesh.primitives.is_empty()) {
        return;
    }

    let mut keep = PerObject::new(document, |_| true);
    document.meshes.entries().for_each(|(id, mesh)| keep[id] = !mesh.primitives.is_empty());
    for node in document.nodes.iter_mut().filter(|node| node.mesh.is_some_and(|mesh| !keep[mesh])) {
        node.mesh = None;
        node.skin = None;
        node.instances = None;
        node.weights = Vec::new();
    }
    let is_dangling = |channel: &Channel| {
        let morphs_nothing =
            matches!(channel.node_property(), Some((node, Property::Weights)) if document.nodes[node].mesh.is_none());
        morphs_nothing || channel.pointer().is_some_and(|(target, _)| !keep[target])
    };
    document.animations.iter_mut().for_each(|animation| animation.remove_channels(is_dangling));
    scene::delete_unlinked(document, keep);
    for mesh in document.meshes.iter_mut().filter(|mesh| mesh.primitives.is_empty()) {
        let mut primitive =
            Primitive { meta: Meta { pins: mesh.meta.pins, ..Meta::default() }, ..Primitive::default() };
        make_degenerate(&mut primitive.geometry);
        mesh.primitives = vec![primitive];
        mesh.weights = Vec::new();
    }
}

/// Replaces the geometry with one triangle whose attributes are all zero.
fn make_degenerate(geometry: &mut Geometry) {
    let zeros = |format: Format| Stream::new(format, format.size(), Bytes::zeroed(3 * format.size()));
    geometry.streams_mut().for_each(|(_, stream)| stream.set(zeros(stream.format())));
    geometry.attributes.entry(Attribute::Position).or_insert_with(|| zeros(Format::float(AccessorType::Vec3)));
    geometry.mode = Mode::Triangles;
    geometry.indices = Some(Stream::from_indices(vec![0, 1, 2]));
}
