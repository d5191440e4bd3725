//! From OBJ's corners, which have an index for each attribute, to streams.

use glam::{DVec3, Vec2, Vec3};
use gltfpack_document::{Attribute, Geometry, Mode, Stream};

use super::definitions::Vertices;
use super::elements::{ABSENT, Corner};
use super::smoothing::GeneratedNormals;
use crate::geometry::colors::gather_colors;
use crate::geometry::{Welded, gather, polygon};
use crate::material::Converted;

/// A batch holds the elements that become one primitive.
pub(super) struct Batch {
    pub(super) converted: Converted,
    pub(super) mode: Mode,
    pub(super) welded: Welded<3>,
    /// In a file without normals, a batch without smoothing groups is left to the viewer's flat shading.
    pub(super) needs_normals: bool,
}

impl Batch {
    pub(super) fn build(self, vertices: &Vertices, generated: &GeneratedNormals, origin: DVec3) -> Geometry {
        let Self { converted, mode, welded, needs_normals } = self;
        let (mut corners, mut indices) = welded.finish();
        let mut geometry = Geometry { mode, ..Geometry::default() };
        if needs_normals && corners.iter().all(|corner| corner[2] != ABSENT) {
            let face_normals = split_cancelled(&mut corners, &mut indices, vertices, generated);
            // OBJ does not require unit normals, so normalizing them needs no warning.
            let mut normals = gather(&corners, |corner| {
                let given = vertices.normals.get(corner[2] as usize).map(|&normal| Vec3::from(normal));
                given.or_else(|| generated.get(corner[2])).unwrap_or_default().normalize_or_zero().to_array()
            });
            normals.edit_values(|values| {
                face_normals
                    .iter()
                    .for_each(|&(vertex, normal)| normal.write_to_slice(&mut values[3 * vertex as usize..]));
            });
            geometry.attributes.insert(Attribute::Normal, normals);
        }
        let positions =
            gather(&corners, |corner| (vertices.positions[corner[0] as usize] - origin).as_vec3().to_array());
        geometry.attributes.insert(Attribute::Position, positions);
        if !vertices.colors.is_empty() {
            let colors = gather_colors(&corners, |corner| vertices.colors[corner[0] as usize]);
            geometry.attributes.insert(Attribute::Color(0), colors);
        }
        // glTF asks for UVs wherever a texture is sampled.
        if converted.is_textured || corners.iter().any(|corner| corner[1] != ABSENT) {
            let uvs = gather(&corners, |corner| {
                let uv = vertices.uvs.get(corner[1] as usize).map_or(Vec2::ZERO, |&uv| uv.into());
                let uv = uv * converted.transform.scale + converted.transform.offset;
                [uv.x, 1.0 - uv.y]
            });
            geometry.attributes.insert(Attribute::TexCoord(0), uvs);
        }
        Geometry { indices: Some(Stream::from_indices(indices)), ..geometry }
    }
}

/// Gives each triangle a vertex of its own where the normals of a smoothing group have cancelled out. Returns those
/// vertices with the normals of their triangles.
fn split_cancelled(
    corners: &mut Vec<Corner>,
    indices: &mut [u32],
    vertices: &Vertices,
    generated: &GeneratedNormals,
) -> Vec<(u32, Vec3)> {
    let is_cancelled = |corner: &Corner| generated.get(corner[2]) == Some(Vec3::ZERO);
    let mut face_normals = Vec::new();
    if !corners.iter().any(is_cancelled) {
        return face_normals;
    }
    let mut is_taken = vec![false; corners.len()];
    for triangle in indices.as_chunks_mut::<3>().0 {
        let points = triangle.map(|vertex| vertices.positions[corners[vertex as usize][0] as usize]);
        for vertex in triangle {
            let corner = corners[*vertex as usize];
            if !is_cancelled(&corner) {
                continue;
            }
            if std::mem::replace(&mut is_taken[*vertex as usize], true) {
                *vertex = corners.len() as u32;
                corners.push(corner);
            }
            face_normals.push((*vertex, polygon::normal(&points).as_vec3()));
        }
    }
    face_normals
}
