//! Moving the dequantization of UVs from the texture transforms into the vertices.

use glam::{DAffine2, DMat2, DVec2, Vec2};
use gltfpack_document::{AccessorType, Attribute, Document, Format, UvTransform};

use crate::passes::quantize::encode::convert;
use crate::passes::quantize::uv_families::Families;
use crate::support::{for_each_geometry, shortest_within};

/// Transforms that differ by this much were equal before they were printed.
const TOLERANCE: f64 = 1e-6;

pub(super) fn dequantize(document: &mut Document) {
    let families = Families::new(document);
    // The first texture of a family ends up without an offset and a scale. That is the base colour, if there is one.
    let mut transforms: Vec<Option<DAffine2>> = vec![None; families.all.len()];
    for (id, material) in document.materials.entries() {
        for texture in material.textures() {
            let number = families.by_material[&(id, texture.uv_set)];
            let family = &families.all[number];
            if family.has_integers && !family.has_floats && !family.is_pinned {
                transforms[number] = transforms[number].or(unrotated_part(texture.transform));
            }
        }
    }

    let plan = |_: &Document, mesh, index, _: &_| {
        let sets = families.of_primitive(mesh, index).iter().filter(|(_, family)| transforms[*family].is_some());
        Some(Vec::from_iter(sets.copied())).filter(|sets| !sets.is_empty())
    };
    for_each_geometry(document, plan, |geometry, sets| {
        for &(set, family) in sets {
            let Some(transform) = transforms[family] else { continue };
            let streams = geometry.streams_mut().filter(|(attribute, _)| **attribute == Attribute::TexCoord(set));
            for (index, (_, stream)) in streams.enumerate() {
                // Morph deltas take the scale alone.
                let transform = if index == 0 { transform } else { DAffine2::from_mat2(transform.matrix2) };
                let real =
                    |uv: &[f32]| transform.transform_point2(Vec2::from_slice(uv).as_dvec2()).as_vec2().to_array();
                stream.set(convert(stream, Format::float(AccessorType::Vec2), real));
            }
        }
    });

    for (id, material) in document.materials.entries_mut() {
        material.edit_textures(|texture| {
            let Some(moved) = transforms[families.by_material[&(id, texture.uv_set)]] else { return };
            let shorten = |vector: DVec2| vector.map(|value| shortest_within(value, TOLERANCE));
            let transform = &mut texture.transform;
            transform.offset = shorten((transform.matrix() * moved.inverse()).translation);
            transform.scale = shorten(transform.scale / moved.matrix2.diagonal());
        });
    }
}

/// The scale and the offset that come before the rotation. A mirror stays in the material, since tangents follow it.
fn unrotated_part(transform: UvTransform) -> Option<DAffine2> {
    let scale = transform.scale.abs();
    let offset = DMat2::from_angle(transform.rotation) * transform.offset * transform.scale.signum();
    scale.element_product().is_normal().then(|| DAffine2::from_mat2_translation(DMat2::from_diagonal(scale), offset))
}
