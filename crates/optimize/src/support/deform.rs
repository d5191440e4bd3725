//! Posing vertices with morph targets, skins and matrices.

use glam::{DMat3, DMat4, Vec3};
use gltfpack_document::{Attribute, Geometry};

use super::Influences;

/// Adds the weighted deltas of the morph targets to the attributes.
pub(crate) fn apply_morph_targets(geometry: &mut Geometry, weights: &[f64]) {
    for (target, &weight) in geometry.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
        for (attribute, deltas) in target {
            let Some(stream) = geometry.attributes.get_mut(attribute) else { continue };
            let [width, delta_width] = [&*stream, deltas].map(|stream| stream.format().accessor_type.width());
            stream.edit_values(|values| {
                for (element, delta) in values.chunks_mut(width).zip(deltas.values().chunks(delta_width)) {
                    element.iter_mut().zip(delta).for_each(|(value, delta)| *value += weight as f32 * delta);
                }
            });
        }
    }
}

/// Applies linear blend skinning. The node's transform does not move a skinned mesh, but it does decide the winding.
pub(crate) fn apply_skin(geometry: &mut Geometry, joints: &[DMat4], is_mirrored: bool) {
    let Some(influences) = Influences::read(geometry) else { return };
    let weighted = |&(joint, weight): &(u16, f32)| Some(*joints.get(usize::from(joint))? * f64::from(weight));
    let matrices: Vec<DMat4> = influences.vertices().map(|pairs| pairs.iter().filter_map(weighted).sum()).collect();
    let mut apply = |attribute: Attribute, transform: fn(&DMat4, Vec3) -> Vec3| {
        geometry.attributes.get_mut(&attribute)?.edit_values(|values| {
            for (vector, matrix) in values.as_chunks_mut::<3>().0.iter_mut().zip(&matrices) {
                *vector = transform(matrix, Vec3::from(*vector)).into();
            }
        });
        Some(())
    };
    apply(Attribute::Position, transform_point);
    apply(Attribute::Normal, |matrix, normal| transform_normal(&normal_matrix(matrix), normal));
    if let Some(indices) = geometry.indices.as_mut().filter(|_| is_mirrored) {
        indices
            .edit_indices(|indices| indices.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2)));
    }
}

pub(crate) fn transform_point(matrix: &DMat4, point: Vec3) -> Vec3 {
    (*matrix * point.as_dvec3().extend(1.0)).truncate().as_vec3()
}

/// Returns a multiple of the inverse transpose, which exists even for a singular matrix.
pub(crate) fn normal_matrix(matrix: &DMat4) -> DMat3 {
    let linear @ DMat3 { x_axis: x, y_axis: y, z_axis: z } = DMat3::from_mat4(*matrix);
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * if linear.determinant() < 0.0 { -1.0 } else { 1.0 }
}

pub(crate) fn transform_normal(normal_matrix: &DMat3, normal: Vec3) -> Vec3 {
    (*normal_matrix * normal.as_dvec3()).try_normalize().map_or(normal, |transformed| transformed.as_vec3())
}
