//! Blend shapes. A channel passes through one shape or several as its weight rises, and each becomes a morph target.

use gltfpack_document::{Attribute, Attributes, Stream};

use super::vector;

/// Iterates over the channels of a mesh, in the order of its morph targets.
pub(super) fn channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> + Clone {
    mesh.blend_deformers.iter().flat_map(|deformer| deformer.channels.iter()).map(|channel| &**channel)
}

pub(super) fn shapes(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendShape> + Clone {
    channels(mesh).flat_map(|channel| channel.keyframes.iter()).map(|keyframe| &*keyframe.shape)
}

/// Returns the name of each morph target. Users know a single shape by the name of its channel, without its deformer.
pub(super) fn names(mesh: &ufbx::Mesh) -> Vec<String> {
    let mut names = Vec::new();
    for deformer in &mesh.blend_deformers {
        for channel in &deformer.channels {
            let full = &*channel.element.name;
            let name =
                full.strip_prefix(&*deformer.element.name).and_then(|rest| rest.strip_prefix('.')).unwrap_or(full);
            let in_between = (1..channel.keyframes.len()).map(|number| format!("{name}_{number}"));
            names.extend(in_between.chain([name.to_owned()]).take(channel.keyframes.len()));
        }
    }
    names
}

/// Returns the deltas of each morph target for all control points.
pub(super) fn targets(mesh: &ufbx::Mesh) -> Vec<Attributes> {
    let moves_normals =
        |shape: &ufbx::BlendShape| shape.normal_offsets.iter().any(|&offset| vector(offset) != glam::DVec3::ZERO);
    let has_normals = shapes(mesh).any(moves_normals);
    let target = |shape: &ufbx::BlendShape| {
        let dense = |offsets: &[ufbx::Vec3]| {
            let mut deltas = vec![[0.0; 3]; mesh.num_vertices];
            for (index, (&point, &offset)) in shape.offset_vertices.iter().zip(offsets).enumerate() {
                let weight = shape.offset_weights.get(index).copied().unwrap_or(1.0);
                deltas
                    .get_mut(point as usize)
                    .into_iter()
                    .for_each(|delta| *delta = (vector(offset) * weight).as_vec3().to_array());
            }
            Stream::from_vectors(deltas)
        };
        let normals = has_normals.then(|| (Attribute::Normal, dense(&shape.normal_offsets)));
        [(Attribute::Position, dense(&shape.position_offsets))].into_iter().chain(normals).collect()
    };
    shapes(mesh).map(target).collect()
}

/// Returns the weight of each shape of a channel that has `weight`.
///
/// The mesh moves linearly from one shape to the next, with the base mesh at weight 0, and on beyond the outermost.
pub(super) fn shape_weights(channel: &ufbx::BlendChannel, weight: f64) -> Vec<f64> {
    let mut stops = Vec::from_iter(
        channel.keyframes.iter().enumerate().map(|(shape, keyframe)| (keyframe.target_weight, Some(shape))),
    );
    stops.push((0.0, None));
    stops.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut weights = vec![0.0; channel.keyframes.len()];
    let segment = stops
        .array_windows()
        .filter(|[from, to]| from.0 < to.0)
        .reduce(|last, next| if next[0].0 < weight { next } else { last });
    if let Some(&[(from, first), (to, second)]) = segment {
        let ratio = (weight - from) / (to - from);
        for (shape, share) in [(first, 1.0 - ratio), (second, ratio)] {
            shape.filter(|_| (share as f32).is_finite()).into_iter().for_each(|shape| weights[shape] = share);
        }
    }
    weights
}
