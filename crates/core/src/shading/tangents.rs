//! The tangents that normal maps are baked with.
//!
//! After Mikkelsen, "Simulation of wrinkled surfaces revisited" (2008).

use glam::{DVec3, Vec2, Vec3};

use super::sectors::{Corner, Shader, angle, shade};
use crate::{VertexStream, mesh, weld};

/// A MikkTSpace tangent for each index: a unit vector along rising `u`, and the sign that makes `normal × tangent`
/// point along rising `v`. glTF's `v` runs down the image, so there the sign is the opposite.
///
/// Where UVs have no area, the tangent is that of a neighbour, or else any that is square to the normal.
pub fn tangents(indices: &[u32], positions: &[[f32; 3]], normals: &[[f32; 3]], uvs: &[[f32; 2]]) -> Vec<[f32; 4]> {
    assert!(normals.len() == positions.len() && uvs.len() == positions.len(), "each vertex needs a normal and a UV");
    let vertex = |at: usize| {
        let ([x, y, z], [i, j, k], [u, v]) = (positions[at], normals[at], uvs[at]);
        [x, y, z, i, j, k, u, v].map(|value| value + 0.0)
    };
    let vertices: Vec<[f32; 8]> = (0..positions.len()).map(vertex).collect();
    let (welded, mut indices) = (weld::exact(&[VertexStream::new(&vertices)]), indices.to_vec());
    welded.apply_to_indices(&mut indices);

    let mut frames = Frames { vertices: welded.apply_to_vertices(&vertices), faces: Vec::new() };
    frames.faces = mesh::triangles(&indices).iter().map(|&triangle| frames.face(triangle)).collect();
    shade(mesh::triangles(&indices), frames.vertices.len(), &frames)
}

struct Frames {
    /// A position, a normal and a UV.
    vertices: Vec<[f32; 8]>,
    /// The direction of rising `u`, and whether the UVs run anticlockwise.
    faces: Vec<Option<(Vec3, bool)>>,
}

impl Frames {
    fn position(&self, vertex: u32) -> DVec3 {
        Vec3::from_slice(&self.vertices[vertex as usize]).as_dvec3()
    }

    fn face(&self, triangle: mesh::Triangle) -> Option<(Vec3, bool)> {
        let [a, b, c] = triangle.map(|vertex| self.position(vertex));
        let [uv_a, uv_b, uv_c] =
            triangle.map(|vertex| Vec2::from_slice(&self.vertices[vertex as usize][6..]).as_dvec2());
        let (to_b, to_c) = (uv_b - uv_a, uv_c - uv_a);
        let area = to_b.perp_dot(to_c);
        let along = (((b - a) * to_c.y - (c - a) * to_b.y) / area).try_normalize()?;
        (a != b && b != c && c != a).then_some((along.as_vec3(), area > 0.0))
    }
}

impl Shader for Frames {
    type Value = [f32; 4];

    fn is_sound(&self, face: usize) -> bool {
        self.faces[face].is_some()
    }

    fn joins(&self, from: usize, to: usize) -> bool {
        self.faces[from].zip(self.faces[to]).is_some_and(|(from, to)| from.1 == to.1)
    }

    fn blend(&self, vertex: u32, corners: &[Corner]) -> [f32; 4] {
        let normal = Vec3::from_slice(&self.vertices[vertex as usize][3..]).as_dvec3().normalize_or(DVec3::Z);
        let flatten = |vector: DVec3| vector.reject_from_normalized(normal).normalize_or_zero();
        let (mut sum, mut sign) = (DVec3::ZERO, 1.0);
        for corner in corners {
            let Some((along, is_anticlockwise)) = self.faces[corner.face] else { continue };
            let [own, next, previous] = corner.vertices.map(|vertex| self.position(vertex));
            sum += flatten(along.as_dvec3()) * angle(flatten(next - own).dot(flatten(previous - own)));
            sign = if is_anticlockwise { 1.0 } else { -1.0 };
        }
        (sum.normalize_or(normal.any_orthonormal_vector()).as_vec3() + 0.0).extend(sign).into()
    }
}
