//! Repairs of objects.

use std::collections::BTreeSet;
use std::fmt::Display;

use glam::{DVec4, Vec4};
use gltfpack_document::{
    AccessorType, AnimationSampler, Attribute, Bytes, Channel, Document, Format, Geometry, ImageFormat, Instances,
    Meta, Mode, Owner, PerObject, Pin, Primitive, Property, Stream,
};

use super::{INVALID_KEPT, custom};
use crate::passes::mesh::has_non_finite;
use crate::passes::scene;
use crate::{Keep, Report};

/// Each image of a texture goes to the place that its bytes call for: the plain source, or an extension.
pub(crate) fn image_sources(document: &mut Document, report: &mut Report) {
    for (id, texture) in document.textures.entries_mut() {
        let formats = texture.images().into_iter().map(|image| Some((image, document.images[image].format()?)));
        let Some(images) = formats.collect::<Option<Vec<_>>>() else { continue };
        // Viewers that do not know the extension for ASTC load it through the one for KTX2, so it stays where it is.
        if images.iter().any(|&(_, format)| format == ImageFormat::Astc) {
            continue;
        }
        let mut sorted = texture.clone();
        sorted.clear_images();
        images.iter().rev().for_each(|&(image, format)| sorted.add_image(image, format));
        let is_in_place = |name: &String| {
            sorted.meta.extensions.get(name).map(|json| &json["source"])
                == Some(&texture.meta.extensions[name]["source"])
        };
        if sorted.source != texture.source || !texture.meta.extensions.keys().all(is_in_place) {
            let needed = images.iter().filter(|_| sorted.source.is_none()).filter_map(|(_, format)| format.extension());
            document.required.extend(needed.take(1).map(str::to_owned));
            let message = format_args!("{id}: an image was not where its format belongs, and has moved there");
            report.warnings.add("image-extension", message);
            *texture = sorted;
        }
    }
}

/// Removes primitives that draw nothing, and meshes that have no others, since glTF allows neither. One that has to
/// keep its index gets a triangle without area instead.
pub(crate) fn empty_meshes(document: &mut Document, report: &mut Report) {
    for (id, mesh) in document.meshes.entries_mut() {
        if mesh.primitives.is_empty() {
            report.warnings.add("empty-mesh", format_args!("{id} has no primitives; dropped"));
        }
        let mut places = (0..).map(|index| Owner::Primitive(id, index));
        mesh.primitives.retain_mut(|Primitive { geometry, meta, .. }| {
            let place = places.next().unwrap_or(Owner::Root);
            // An extension may supply what is missing.
            let is_excused = meta.pinned(Pin::ORDER) && !meta.extensions.is_empty();
            if is_excused || geometry.positions().is_some() && geometry.element_count() > 0 {
                return true;
            }
            report.warnings.add("empty-mesh", format_args!("{place} draws nothing; dropped"));
            collapse(geometry);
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
    let is_void = |channel: &Channel| {
        let morphs_nothing =
            matches!(channel.node_property(), Some((node, Property::Weights)) if document.nodes[node].mesh.is_none());
        morphs_nothing || channel.pointer().is_some_and(|(target, _)| !keep[target])
    };
    document.animations.iter_mut().for_each(|clip| clip.remove_channels(is_void));
    scene::delete_unlinked(document, keep);
    for mesh in document.meshes.iter_mut().filter(|mesh| mesh.primitives.is_empty()) {
        let mut primitive =
            Primitive { meta: Meta { pins: mesh.meta.pins, ..Meta::default() }, ..Primitive::default() };
        collapse(&mut primitive.geometry);
        mesh.primitives = vec![primitive];
        mesh.weights = Vec::new();
    }
}

/// Leaves one triangle whose attributes are all zero.
fn collapse(geometry: &mut Geometry) {
    let zeros = |format: Format| Stream::new(format, format.size(), Bytes::zeroed(3 * format.size()));
    geometry.streams_mut().for_each(|(_, stream)| stream.set(zeros(stream.format())));
    geometry.attributes.entry(Attribute::Position).or_insert_with(|| zeros(Format::float(AccessorType::Vec3)));
    geometry.mode = Mode::Triangles;
    geometry.indices = Some(Stream::from_indices(vec![0, 1, 2]));
}

/// Gives a clip without channels the one that glTF asks for, keys that are not numbers the value before them, and
/// rotations their length.
pub(crate) fn animations(document: &mut Document, keep: &Keep, report: &mut Report) {
    for (id, clip) in document.animations.entries_mut() {
        if clip.channels.is_empty() {
            report.warnings.add("empty-animation", format_args!("{id} has no channels; it got one without a target"));
            clip.remove_channels(|_| false);
        }
        for sampler in clip.samplers.iter_mut().filter(|sampler| !keep.data && has_non_finite(&sampler.values)) {
            let keys = sampler.times.count();
            sampler.values.edit_values(|values| hold_last_value(values, values.len() / keys));
            report
                .warnings
                .add("keys-not-finite", format_args!("{id}: NaN or infinite keys took the value of a neighbour"));
        }
        let turns = clip.channels.iter().filter(|channel| channel.driven() == Property::Rotation);
        for index in BTreeSet::from_iter(turns.map(|channel| channel.sampler)) {
            let AnimationSampler { values, interpolation, .. } = &mut clip.samplers[index];
            normalize_rotations(id, values, interpolation.values_per_key(), keep, report);
        }
    }
}

/// Gives the rotations of instances their length, and makes their custom attributes finite.
pub(crate) fn instances(document: &mut Document, keep: &Keep, report: &mut Report) {
    for (id, node) in document.nodes.entries_mut() {
        for (name, stream) in node.instances.iter_mut().flat_map(|instances| &mut instances.attributes) {
            if name == Instances::ROTATION {
                normalize_rotations(id, stream, 1, keep, report);
            } else if !has_non_finite(stream) {
                continue;
            } else if keep.data || keep.invalid {
                report.warnings.add(INVALID_KEPT, format_args!("{id}: glTF forbids the NaN or infinity in {name:?}"));
            } else {
                custom::make_finite(stream);
                let text = format_args!("{id}: NaN or infinite values of {name:?} were made finite");
                report.warnings.add("custom-not-finite", text);
            }
        }
    }
}

/// Of each `per_key` values, the middle one is a rotation.
fn normalize_rotations(owner: impl Display, stream: &mut Stream, per_key: usize, keep: &Keep, report: &mut Report) {
    /// The validator allows a little more.
    const TOLERANCE: f32 = 0.0075;
    let is_unit = |key: &[f32]| (Vec4::from_slice(key).length() - 1.0).abs() <= TOLERANCE;
    if stream.format().accessor_type != AccessorType::Vec4
        || stream.values().chunks(4).skip(per_key / 2).step_by(per_key).all(is_unit)
    {
        return;
    } else if keep.data {
        let text = format_args!("{owner}: rotations that are not of unit length stay, for --keep-data");
        return report.warnings.add(INVALID_KEPT, text);
    }
    stream.edit_values(|values| {
        for key in values.chunks_mut(4).skip(per_key / 2).step_by(per_key) {
            Vec4::from_slice(key).as_dvec4().normalize_or(DVec4::W).as_vec4().write_to_slice(key);
        }
    });
    report.warnings.add("rotation-length", format_args!("{owner}: rotations were not of unit length; normalized"));
}

fn hold_last_value(values: &mut [f32], width: usize) {
    for lane in 0..width {
        let mut last = values[lane..].iter().step_by(width).copied().find(|value| value.is_finite()).unwrap_or(0.0);
        for value in values[lane..].iter_mut().step_by(width) {
            last = if value.is_finite() { *value } else { last };
            *value = last;
        }
    }
}
