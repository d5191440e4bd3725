//! Bakes the dequantization transform of UVs from the texture transforms into the vertices.

use glam::{DAffine2, DMat2, DVec2, Vec2};
use gltfpack_document::{AccessorType, Attribute, Document, Format, UvTransform};

use crate::passes::quantize::encode::convert;
use crate::passes::quantize::uv_groups::UvGroups;
use crate::support::{for_each_geometry, shortest_within};

/// Transforms that differ by at most this much are assumed to have been equal before they were printed.
const TOLERANCE: f64 = 1e-6;

pub(super) fn dequantize(document: &mut Document) {
    let uv_groups = UvGroups::new(document);
    // The first texture of a group, which is the base colour if there is one, ends up without an offset and a scale.
    let mut transforms: Vec<Option<DAffine2>> = vec![None; uv_groups.groups.len()];
    for (id, material) in document.materials.entries() {
        for texture in material.textures() {
            let group_index = uv_groups.by_material[&(id, texture.uv_set)];
            let group = &uv_groups.groups[group_index];
            if group.has_integers && !group.has_floats && !group.is_pinned {
                transforms[group_index] = transforms[group_index].or(unrotated_part(texture.transform));
            }
        }
    }

    let plan = |_: &Document, mesh, index, _: &_| {
        let sets = uv_groups.of_primitive(mesh, index).iter().filter(|(_, group)| transforms[*group].is_some());
        Some(Vec::from_iter(sets.copied())).filter(|sets| !sets.is_empty())
    };
    for_each_geometry(document, plan, |geometry, sets| {
        for &(set, group) in sets {
            let Some(transform) = transforms[group] else { continue };
            let streams = geometry.streams_mut().filter(|(attribute, _)| **attribute == Attribute::TexCoord(set));
            for (index, (_, stream)) in streams.enumerate() {
                // Morph deltas are scaled but not offset.
                let transform = if index == 0 { transform } else { DAffine2::from_mat2(transform.matrix2) };
                let dequantized =
                    |uv: &[f32]| transform.transform_point2(Vec2::from_slice(uv).as_dvec2()).as_vec2().to_array();
                stream.set(convert(stream, Format::float(AccessorType::Vec2), dequantized));
            }
        }
    });

    for (id, material) in document.materials.entries_mut() {
        material.edit_textures(|texture| {
            let Some(baked) = transforms[uv_groups.by_material[&(id, texture.uv_set)]] else { return };
            let shorten = |vector: DVec2| vector.map(|value| shortest_within(value, TOLERANCE));
            let transform = &mut texture.transform;
            transform.offset = shorten((transform.matrix() * baked.inverse()).translation);
            transform.scale = shorten(transform.scale / baked.matrix2.diagonal());
        });
    }
}

/// Returns the scale and offset that apply before the rotation. Mirroring stays in the material, since tangents depend
/// on it.
fn unrotated_part(transform: UvTransform) -> Option<DAffine2> {
    let scale = transform.scale.abs();
    let (sin, cos) = libm::sincos(transform.rotation);
    let offset = DVec2::new(cos, sin).rotate(transform.offset) * transform.scale.signum();
    scale.element_product().is_normal().then(|| DAffine2::from_mat2_translation(DMat2::from_diagonal(scale), offset))
}
