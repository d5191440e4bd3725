//! Generates MikkTSpace tangents, which normal maps are baked with.
//!
//! See Mikkelsen, "Simulation of Wrinkled Surfaces Revisited" (2008).

use glam::{Vec2, Vec3A};

use super::corner_vectors::{CornerVectors, angles, safe_scale};
use super::sectors::{self, Face, Sector};
use crate::chunks::CHUNK;
use crate::mesh::{self, Triangle};
use crate::parallel::*;
use crate::{Index, Vectors, index, weld};

/// Returns a MikkTSpace tangent for each index: a unit vector along increasing `u`, and the sign that makes
/// `normal × tangent` point along increasing `v`. glTF's `v` runs down the image, so glTF needs the opposite sign.
///
/// Where the UVs have no area, the tangent is that of a neighbour, or else any vector perpendicular to the normal.
///
/// ```
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
/// let normals = [[0.0, 0.0, 1.0]; 3];
/// let uvs = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
/// let tangents = gltfpack_core::shading::tangents(&[0u32, 1, 2], &positions, &normals, &uvs);
/// assert_eq!(tangents, [[1.0, 0.0, 0.0, 1.0]; 3]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`, or a vertex lacks a normal or a UV.
pub fn tangents<'a>(
    indices: &[impl Index],
    positions: impl Into<Vectors<'a, 3>>,
    normals: impl Into<Vectors<'a, 3>>,
    uvs: impl Into<Vectors<'a, 2>>,
) -> Vec<[f32; 4]> {
    let triangles = index::widen(indices);
    generate(mesh::triangles(&triangles), &positions.into().packed(), &normals.into().packed(), &uvs.into().packed())
}

fn generate(triangles: &[Triangle], positions: &[[f32; 3]], normals: &[[f32; 3]], uvs: &[[f32; 2]]) -> Vec<[f32; 4]> {
    assert!(normals.len() == positions.len() && uvs.len() == positions.len(), "each vertex needs a normal and a UV");
    let words = |vertex: u32| {
        let [x, y, z] = positions[vertex as usize];
        let [i, j, k] = normals[vertex as usize];
        let [u, v] = uvs[vertex as usize];
        bytemuck::cast::<_, [u64; 4]>([x, y, z, i, j, k, u, v].map(|value| value + 0.0))
    };
    let representatives = weld::representatives_by_key(positions.len(), words);
    let triangles: Vec<Triangle> =
        triangles.iter().map(|triangle| triangle.map(|vertex| representatives[vertex as usize])).collect();

    let scale = safe_scale(positions.into());
    let normals: Vec<Vec3A> = normals.iter().map(|&normal| Vec3A::from(normal).normalize_or(Vec3A::Z)).collect();
    let frame = |triangle: &Triangle| {
        let corners = triangle.map(|vertex| vertex as usize);
        Frame::new(
            corners.map(|vertex| Vec3A::from(positions[vertex]) * scale),
            corners.map(|vertex| normals[vertex]),
            corners.map(|vertex| uvs[vertex].into()),
        )
    };
    let frames: Vec<Frame> = triangles.par_iter().with_min_len(CHUNK).map(frame).collect();

    let (sectors, corner_sectors) = sectors::divide(&triangles, positions.len(), &frames, |a, b| a.sign == b.sign);
    let tangent = |sector: &Sector| {
        let along = sector.direction().unwrap_or_else(|| normals[sector.vertex as usize].any_orthonormal_vector());
        (along + 0.0).extend(if frames[sector.face as usize].sign < 0.0 { -1.0 } else { 1.0 }).into()
    };
    let tangents: Vec<[f32; 4]> = sectors.iter().map(tangent).collect();
    corner_sectors.as_flattened().iter().map(|&sector| tangents[sector as usize]).collect()
}

#[derive(Default)]
struct Frame {
    /// Each is the direction of increasing `u`, perpendicular to the corner's normal and weighted by the corner's
    /// angle.
    contributions: [[f32; 3]; 3],
    /// The sign is positive if the UVs are counter-clockwise, and zero if they or the triangle are degenerate.
    sign: f32,
}

impl Frame {
    #[inline]
    fn new([a, b, c]: [Vec3A; 3], normals: [Vec3A; 3], [uv_a, uv_b, uv_c]: [Vec2; 3]) -> Self {
        let to_b = uv_b - uv_a;
        let to_c = uv_c - uv_a;
        let area = to_b.as_dvec2().perp_dot(to_c.as_dvec2());
        let sign = area.signum() as f32;
        let along = (((b - a) * to_c.y - (c - a) * to_b.y) * sign).try_normalize();
        let Some(along) = along.filter(|_| area != 0.0 && a != b && b != c && c != a) else { return Self::default() };

        let normals = CornerVectors::new(normals);
        let sides = CornerVectors::new([a, b, c]).sides();
        let [along, out, back] =
            [CornerVectors::new([along; 3]), sides, sides.previous()].map(|vectors| vectors.reject_from(normals));
        let angles = angles(-out.dot(back) * out.inverse_lengths() * back.inverse_lengths());
        Self { contributions: along.scaled(along.inverse_lengths() * angles).vectors().map(Vec3A::into), sign }
    }
}

impl Face for Frame {
    #[inline]
    fn is_valid(&self) -> bool {
        self.sign != 0.0
    }

    #[inline]
    fn contribution(&self, corner: usize) -> Vec3A {
        self.contributions[corner].into()
    }
}
