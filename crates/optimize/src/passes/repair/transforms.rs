//! Repairs the accessors that transform nodes: animation keyframes and instance attributes.

use std::collections::BTreeSet;
use std::fmt::Display;

use glam::Vec4;
use gltfpack_document::{AccessorType, AnimationSampler, Document, Instances, Property, Stream};

use super::{INVALID_KEPT, custom};
use crate::passes::mesh::has_non_finite;
use crate::{Keep, Report};

/// Repairs animations. An empty animation gets the one channel that glTF requires, a NaN or infinite keyframe takes the
/// previous value, and rotations are normalized.
pub(crate) fn animations(document: &mut Document, keep: &Keep, report: &mut Report) {
    for (id, animation) in document.animations.entries_mut() {
        if animation.channels.is_empty() {
            report.warnings.add("empty-animation", format_args!("{id} has no channels; it got one without a target"));
            animation.remove_channels(|_| false);
        }
        for sampler in animation.samplers.iter_mut().filter(|sampler| !keep.data && has_non_finite(&sampler.values)) {
            let keys = sampler.times.count();
            sampler.values.edit_values(|values| hold_last_value(values, values.len() / keys));
            report
                .warnings
                .add("keys-not-finite", format_args!("{id}: NaN or infinite keys took the value of a neighbour"));
        }
        let rotations = animation.channels.iter().filter(|channel| channel.target_property() == Property::Rotation);
        for index in BTreeSet::from_iter(rotations.map(|channel| channel.sampler)) {
            let AnimationSampler { values, interpolation, .. } = &mut animation.samplers[index];
            normalize_rotations(id, values, interpolation.values_per_key(), keep, report);
        }
    }
}

/// Normalizes the rotations of instances, and makes their other attributes finite.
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

/// Normalizes quaternions. Each keyframe has `per_key` values, of which the middle one is the rotation and the others
/// are spline tangents.
fn normalize_rotations(owner: impl Display, stream: &mut Stream, per_key: usize, keep: &Keep, report: &mut Report) {
    /// The Khronos validator allows a slightly larger deviation from unit length.
    const TOLERANCE: f32 = 0.0075;
    let is_unit = |key: &[f32]| (Vec4::from_slice(key).as_dvec4().length() as f32 - 1.0).abs() <= TOLERANCE;
    if stream.format().accessor_type != AccessorType::Vec4
        || stream.values().chunks(4).skip(per_key / 2).step_by(per_key).all(is_unit)
    {
        return;
    } else if keep.data {
        let text = format_args!("{owner}: rotations that are not of unit length were kept because of --keep-data");
        return report.warnings.add(INVALID_KEPT, text);
    }
    stream.edit_values(|values| {
        for key in values.chunks_mut(4).skip(per_key / 2).step_by(per_key) {
            gltfpack_document::unit_quaternion(Vec4::from_slice(key)).write_to_slice(key);
        }
    });
    report.warnings.add("rotation-length", format_args!("{owner}: rotations were not of unit length; normalized"));
}

fn hold_last_value(values: &mut [f32], width: usize) {
    for component in 0..width {
        let mut last =
            values[component..].iter().step_by(width).copied().find(|value| value.is_finite()).unwrap_or(0.0);
        for value in values[component..].iter_mut().step_by(width) {
            last = if value.is_finite() { *value } else { last };
            *value = last;
        }
    }
}
