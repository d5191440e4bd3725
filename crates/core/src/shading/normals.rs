//! Normals that are smooth up to a crease angle.

use glam::{DVec3, Vec3};

use super::sectors::{Corner, Shader, angle, shade};
use crate::{mesh, weld};

/// Lets an edge that is at the crease angle stay smooth all along, however it is rounded.
const SLACK: f64 = 1e-4;

/// A unit normal for each index. An edge is sharp where its faces turn by more than `crease_angle`, in radians.
///
/// Faces count by their angle at the vertex, so the result does not depend on how polygons were split. Vertices with
/// equal positions are one, so seams do not show.
pub fn normals(indices: &[u32], positions: &[[f32; 3]], crease_angle: f32) -> Vec<[f32; 3]> {
    let (points, mut indices) = (weld::by_position(positions), indices.to_vec());
    points.apply_to_indices(&mut indices);
    let (triangles, positions) = (mesh::triangles(&indices), points.apply_to_vertices(positions));
    let normal = |triangle: &mesh::Triangle| {
        let [a, b, c] = triangle.map(|point| Vec3::from(positions[point as usize]).as_dvec3());
        (b - a).cross(c - a).normalize_or_zero().as_vec3()
    };
    let faces = triangles.iter().map(normal).collect();
    shade(triangles, positions.len(), &Creases { positions: &positions, faces, most: f64::from(crease_angle) + SLACK })
}

struct Creases<'a> {
    positions: &'a [[f32; 3]],
    /// The normal of each, or zero.
    faces: Vec<Vec3>,
    most: f64,
}

impl Shader for Creases<'_> {
    type Value = [f32; 3];

    fn is_sound(&self, face: usize) -> bool {
        self.faces[face] != Vec3::ZERO
    }

    fn joins(&self, from: usize, to: usize) -> bool {
        let [from, to] = [from, to].map(|face| self.faces[face].as_dvec3().normalize());
        angle(from.dot(to)) <= self.most
    }

    fn blend(&self, _: u32, corners: &[Corner]) -> [f32; 3] {
        let share = |corner: &Corner| {
            let [own, next, previous] =
                corner.vertices.map(|point| Vec3::from(self.positions[point as usize]).as_dvec3());
            self.faces[corner.face].as_dvec3() * angle((next - own).normalize().dot((previous - own).normalize()))
        };
        let first = corners.first().map_or(DVec3::Z, |corner| self.faces[corner.face].as_dvec3());
        // Adding zero turns -0 into 0, so that equal normals weld.
        (corners.iter().map(share).sum::<DVec3>().normalize_or(first).as_vec3() + 0.0).into()
    }
}
