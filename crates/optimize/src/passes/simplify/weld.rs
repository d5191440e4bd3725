//! Welding away the seams that are too small to see, since every seam constrains the simplifier.

use gltfpack_core::{VertexStream, weld};
use gltfpack_document::{Attribute, Geometry, Stream};

use crate::analysis;

/// This difference between normals is about one step of their default quantization.
const NORMAL_TOLERANCE: f32 = 0.02;
/// The tolerance is wide because tangents only orient the small details of a normal map.
const TANGENT_TOLERANCE: f32 = 0.25;
/// This is a twentieth of a texel in the largest textures in common use.
const UV_TOLERANCE: f32 = 1e-5;

/// Welds the vertices that differ only by rounding, and drops the triangles that are redundant in every pose.
pub(super) fn clean_up(geometry: &mut Geometry, is_blended: bool) {
    let Some(mut indices) = geometry.indices.take() else { return };
    if let Some(remap) = near_duplicates(geometry).filter(|remap| !remap.is_identity()) {
        indices.edit_indices(|indices| remap.apply_to_indices(indices));
        geometry.streams_mut().for_each(|(_, stream)| stream.remap(&remap));
    }
    let keys: Vec<VertexStream> = analysis::placing_streams(geometry).map(Stream::view).collect();
    if keys.len() > 1 {
        indices.edit_indices(|indices| weld::remove_degenerate_triangles(indices, &keys));
    }
    if !is_blended {
        indices.edit_indices(|indices| weld::remove_duplicate_triangles(indices, geometry.vertex_count()));
    }
    geometry.indices = Some(indices);
}

fn near_duplicates(geometry: &Geometry) -> Option<gltfpack_core::Remap> {
    let positions = geometry.positions()?.vectors::<3>();
    if weld::by_position(&positions).is_identity() {
        return None;
    }
    let tolerance = |attribute: &Attribute| match attribute {
        Attribute::Normal => Some(NORMAL_TOLERANCE),
        Attribute::Tangent => Some(TANGENT_TOLERANCE),
        Attribute::TexCoord(_) => Some(UV_TOLERANCE),
        _ => None,
    };
    let mut approximate = Vec::new();
    let mut exact = Vec::new();
    for (attribute, stream) in geometry.streams().skip(1) {
        match tolerance(attribute) {
            Some(tolerance) => approximate.push((stream.values(), stream.format().accessor_type.width(), tolerance)),
            None => exact.push((&stream.bytes()[..], stream.stride())),
        }
    }
    let same = |a: u32, b: u32| {
        let is_near = |values: &[f32], width: usize, tolerance: f32| {
            element(values, width, a).iter().zip(element(values, width, b)).all(|(a, b)| (a - b).abs() <= tolerance)
        };
        approximate.iter().all(|(values, width, tolerance)| is_near(values, *width, *tolerance))
            && exact.iter().all(|&(bytes, stride)| element(bytes, stride, a) == element(bytes, stride, b))
    };
    Some(weld::within(&positions, 0.0, same))
}

fn element<T>(values: &[T], width: usize, vertex: u32) -> &[T] {
    &values[vertex as usize * width..][..width]
}
