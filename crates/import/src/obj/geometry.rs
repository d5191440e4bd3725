//! From OBJ's corners, which have an index for each attribute, to vertices.

use glam::{DVec3, Vec2};
use gltfpack_core::{VertexStream, weld};
use gltfpack_document::{AccessorType, Attribute, Format, Geometry, Mode, Stream};

use super::materials::ConvertedMaterial;
use super::polygon;
use super::statements::{ABSENT, Corner, Elements, Vertices};

pub(super) fn build(
    vertices: &Vertices,
    origin: DVec3,
    mode: Mode,
    runs: Vec<Elements>,
    converted: &ConvertedMaterial,
    needs_normals: bool,
) -> Geometry {
    let (corners, face_normals) = list_corners(vertices, mode, runs, needs_normals);
    let remap = weld::exact(&[VertexStream::new(&corners)]);
    let distinct: Vec<Corner> = remap.apply_to_vertices(&corners);
    let indices = Some(Stream::from_indices(remap.table().to_vec()));
    let mut geometry = Geometry { mode, indices, ..Geometry::default() };

    let position = |vertex: usize| (vertices.positions[vertex] - origin).as_vec3().to_array();
    geometry.attributes.insert(Attribute::Position, gather(&distinct, 0, AccessorType::Vec3, position));
    if !vertices.colors.is_empty() {
        let colors = match distinct.iter().all(|corner| vertices.colors[corner[0] as usize][3] == 1.0) {
            true => gather::<3>(&distinct, 0, AccessorType::Vec3, |at| {
                std::array::from_fn(|lane| vertices.colors[at][lane])
            }),
            false => gather(&distinct, 0, AccessorType::Vec4, |at| vertices.colors[at]),
        };
        geometry.attributes.insert(Attribute::Color(0), colors);
    }
    // glTF asks for UVs wherever a texture is sampled.
    if converted.is_textured || distinct.iter().any(|corner| corner[1] != ABSENT) {
        let uv = |index: usize| {
            let uv = vertices.uvs.get(index).map_or(Vec2::ZERO, |&uv| uv.into());
            let uv = uv * converted.transform.scale + converted.transform.offset;
            [uv.x, 1.0 - uv.y]
        };
        geometry.attributes.insert(Attribute::TexCoord(0), gather(&distinct, 1, AccessorType::Vec2, uv));
    }
    if distinct.iter().all(|corner| corner[2] != ABSENT) {
        // OBJ does not require unit normals, so normalizing them needs no warning.
        let normal = |index: usize| {
            let normal = vertices.normals.get(index).unwrap_or_else(|| &face_normals[index - vertices.normals.len()]);
            glam::Vec3::from(*normal).normalize_or_zero().to_array()
        };
        geometry.attributes.insert(Attribute::Normal, gather(&distinct, 2, AccessorType::Vec3, normal));
    }
    geometry
}

fn gather<const N: usize>(
    corners: &[Corner],
    list: usize,
    accessor_type: AccessorType,
    value: impl Fn(usize) -> [f32; N],
) -> Stream {
    Stream::build(Format::float(accessor_type), corners.len(), |elements: &mut [[f32; N]]| {
        elements.iter_mut().zip(corners).for_each(|(element, corner)| *element = value(corner[list] as usize));
    })
}

/// Returns the corners of each triangle, line or point. If normals are needed, a face without any gets a face normal,
/// which is numbered after the normals of the file.
fn list_corners(
    vertices: &Vertices,
    mode: Mode,
    runs: Vec<Elements>,
    needs_normals: bool,
) -> (Vec<Corner>, Vec<[f32; 3]>) {
    let mut listed = Vec::new();
    let mut face_normals = Vec::new();
    let mut points = Vec::new();
    for Elements { mut corners, sizes, .. } in runs {
        let mut rest = corners.as_mut_slice();
        for element in sizes.into_iter().map_while(|size| rest.split_off_mut(..size as usize)) {
            let lacks_normals = needs_normals && element.iter().any(|corner| corner[2] == ABSENT);
            match mode {
                Mode::Lines => listed.extend(element.windows(2).flatten()),
                Mode::Triangles if element.len() > 3 || lacks_normals => {
                    points.clear();
                    points.extend(element.iter().map(|corner| vertices.positions[corner[0] as usize]));
                    let normal = polygon::normal(&points);
                    if lacks_normals {
                        let index = (vertices.normals.len() + face_normals.len()) as u32;
                        element.iter_mut().filter(|corner| corner[2] == ABSENT).for_each(|corner| corner[2] = index);
                        face_normals.push(normal.as_vec3().to_array());
                    }
                    polygon::triangulate(&points, normal, |triangle| listed.extend(triangle.map(|at| element[at])));
                }
                _ => listed.extend_from_slice(element),
            }
        }
    }
    (listed, face_normals)
}
