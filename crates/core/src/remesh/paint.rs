//! Colours for the new vertices.

use glam::Vec4;

use super::grid::offset;
use super::samples::Sampler;
use super::skin::Skin;
use super::{Paint, Place};
use crate::mesh::cell_at;

/// How much a surface counts from behind. It decides only where nothing faces a vertex.
const BEHIND: f32 = 1e-3;
/// In voxels. Layers that are closer together than about this blend.
const DEPTH_BLUR: f32 = 0.05;

#[derive(Clone, Copy, Default)]
struct Blend {
    color: Vec4,
    weight: f32,
    /// The sample with the best claim, and that claim.
    source: (Place, f32),
}

/// Each sample counts at the corners of its voxel, which lie outside the surface: the more so the nearer it is, and the
/// less so the deeper it lies under the corner. So what is hidden under a thin shell hardly shows.
pub(super) fn carry_over(sampler: &Sampler, skin: &Skin, paint: Paint) -> Vec<([f32; 4], Place)> {
    let mut blends = vec![Blend::default(); skin.points.len()];
    for face in sampler.faces() {
        face.sample(|point| {
            let place = face.place(point);
            let voxel = cell_at(point);
            let Some(color) = paint(place).map(Vec4::from) else { return };
            for corner in (0..8).map(|member| voxel + offset(member)) {
                let Some(vertex) = skin.vertex_at(corner) else { continue };
                let height = face.normal.dot(corner.as_vec3a() - point);
                let depth = height.abs() + DEPTH_BLUR;
                let aside = skin.points[vertex].distance_squared(point) + 0.25;
                let claim = if height < 0.0 { BEHIND } else { 1.0 } / (depth * depth * aside).powi(2);
                let blend = &mut blends[vertex];
                blend.color += color * (claim * face.weight());
                blend.weight += claim * face.weight();
                blend.source = if claim > blend.source.1 { (place, claim) } else { blend.source };
            }
        });
    }
    fill_gaps(&mut blends, skin);
    blends
        .iter()
        .map(|blend| ((blend.color / blend.weight.max(f32::MIN_POSITIVE)).to_array(), blend.source.0))
        .collect()
}

/// A vertex of a voxel that was only added to mend the solid may have no sample, and takes after a neighbour.
fn fill_gaps(blends: &mut [Blend], skin: &Skin) {
    let has_gap = |blends: &[Blend], triangle: &[u32; 3]| triangle.iter().any(|&at| blends[at as usize].weight == 0.0);
    let mut open: Vec<_> = skin.triangles.iter().filter(|triangle| has_gap(blends, triangle)).collect();
    loop {
        let count = open.len();
        open.retain(|triangle| {
            let known = triangle.iter().map(|&at| blends[at as usize]).find(|blend| blend.weight != 0.0);
            for (&at, known) in triangle.iter().zip(known.iter().cycle()) {
                let blend = &mut blends[at as usize];
                *blend = if blend.weight == 0.0 { *known } else { *blend };
            }
            known.is_none()
        });
        if open.len() == count {
            return;
        }
    }
}
