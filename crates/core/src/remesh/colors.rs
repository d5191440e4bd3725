//! Transfers colours from the source to the new vertices.

use glam::Vec4;

use super::contour::Contour;
use super::grid::offset;
use super::samples::Sampler;
use super::{ColorFn, Place};
use crate::bounding_cube::cell_at;

/// A back-facing sample has this weight, so it matters only where no sample faces a vertex.
const BACK_FACE_WEIGHT: f32 = 1e-3;
/// Layers that are closer together than about this many voxels blend.
const DEPTH_BLUR: f32 = 0.05;

#[derive(Clone, Copy, Default)]
struct Blend {
    color: Vec4,
    weight: f32,
    /// This holds the sample with the highest influence, and that influence.
    source: (Place, f32),
}

/// Returns a colour and a source point for each vertex. Each sample contributes to the corners of its voxel, which lie
/// outside the surface. Its influence falls with its distance from the vertex and its depth under the corner, so a
/// layer that is hidden under a thin shell hardly shows.
pub(super) fn transfer(sampler: &Sampler, contour: &Contour, color_at: ColorFn) -> Vec<([f32; 4], Place)> {
    let mut blends = vec![Blend::default(); contour.points.len()];
    for face in sampler.faces() {
        face.sample(|point| {
            let surface_point = face.surface_point(point);
            let voxel = cell_at(point);
            let Some(color) = color_at(surface_point).map(Vec4::from) else { return };
            for corner in (0..8).map(|member| voxel + offset(member)) {
                let Some(vertex) = contour.vertex_at(corner) else { continue };
                let height = face.normal.dot(corner.as_vec3a() - point);
                let depth = height.abs() + DEPTH_BLUR;
                let squared_distance = contour.points[vertex].distance_squared(point) + 0.25;
                let influence =
                    if height < 0.0 { BACK_FACE_WEIGHT } else { 1.0 } / (depth * depth * squared_distance).powi(2);
                let blend = &mut blends[vertex];
                blend.color += color * (influence * face.weight());
                blend.weight += influence * face.weight();
                blend.source = if influence > blend.source.1 { (surface_point, influence) } else { blend.source };
            }
        });
    }
    fill_gaps(&mut blends, contour);
    blends
        .iter()
        .map(|blend| ((blend.color / blend.weight.max(f32::MIN_POSITIVE)).to_array(), blend.source.0))
        .collect()
}

/// Gives each vertex without a sample the values of a neighbour. Such vertices belong to voxels that were added only to
/// make the solid manifold.
fn fill_gaps(blends: &mut [Blend], contour: &Contour) {
    let has_gap =
        |blends: &[Blend], triangle: &[u32; 3]| triangle.iter().any(|&vertex| blends[vertex as usize].weight == 0.0);
    let mut pending: Vec<_> = contour.triangles.iter().filter(|triangle| has_gap(blends, triangle)).collect();
    loop {
        let count = pending.len();
        pending.retain(|triangle| {
            let known = triangle.iter().map(|&vertex| blends[vertex as usize]).find(|blend| blend.weight != 0.0);
            for (&vertex, known) in triangle.iter().zip(known.iter().cycle()) {
                let blend = &mut blends[vertex as usize];
                *blend = if blend.weight == 0.0 { *known } else { *blend };
            }
            known.is_none()
        });
        if pending.len() == count {
            return;
        }
    }
}
