//! Turns the polygons of a mesh into an indexed geometry for each material.

use glam::Vec3;
use gltfpack_document::{Attribute, Geometry, Mode, Stream};

use super::{morphs, skins, vector};
use crate::geometry::colors::{gather_colors, linear_from_srgb};
use crate::geometry::{gather, polygon};
use gltfpack_core::{VertexStream, weld};

/// glTF viewers sample no more UV sets than this.
pub(super) const MAX_UV_SETS: usize = 8;

/// Returns the geometries of a mesh, each with the index of its material. A mesh without faces is a point cloud.
pub(super) fn build(mesh: &ufbx::Mesh) -> Vec<(usize, Geometry)> {
    let influences = mesh.skin_deformers.first().map(|skin| skins::influences(skin, mesh.num_vertices));
    let targets = morphs::targets(mesh);
    let mut geometries = Vec::new();
    for (material, part) in mesh.material_parts.iter().enumerate() {
        let faces = part.face_indices.iter().map(|&face| mesh.faces[face as usize]);
        for (mode, corners) in list_corners(mesh, faces).into_iter().filter(|(_, corners)| !corners.is_empty()) {
            let mut geometry =
                Geometry { mode, attributes: corner_attributes(mesh, &corners).collect(), ..Geometry::default() };
            geometry.attributes.retain(|attribute, _| mode == Mode::Triangles || *attribute != Attribute::Normal);
            let control_points = Vec::from_iter(corners.iter().map(|&corner| mesh.vertex_indices[corner as usize]));
            let keys = geometry.attributes.values().map(Stream::view).chain([VertexStream::new(&control_points)]);
            let welded = weld::exact(&Vec::from_iter(keys));
            geometry.attributes.values_mut().for_each(|stream| stream.remap(&welded));
            geometry.indices = Some(Stream::from_indices(welded.table().to_vec()));

            // These belong to the control points, which several vertices may share.
            let control_points = welded.apply_to_vertices(&control_points);
            let positions: &[ufbx::Vec3] = &mesh.vertices;
            let positions = gather(&control_points, |&point| vector(positions[point as usize]).as_vec3().to_array());
            let select = |(attribute, stream): (&Attribute, &Stream)| {
                let mut stream = stream.clone();
                stream.select(&control_points);
                (attribute.clone(), stream)
            };
            geometry.attributes.insert(Attribute::Position, positions);
            geometry.attributes.extend(influences.iter().flatten().map(select));
            let is_stored = |(attribute, _): &(&Attribute, &Stream)| geometry.attributes.contains_key(attribute);
            geometry.targets =
                targets.iter().map(|target| target.iter().filter(is_stored).map(select).collect()).collect();
            geometries.push((material, geometry));
        }
    }
    if geometries.is_empty() && mesh.num_vertices > 0 {
        let positions = gather(&mesh.vertices, |&position| vector(position).as_vec3().to_array());
        geometries.push((
            0,
            Geometry {
                mode: Mode::Points,
                attributes: [(Attribute::Position, positions)].into(),
                ..Geometry::default()
            },
        ));
    }
    geometries
}

/// Returns the corners of each triangle, line and point.
fn list_corners(mesh: &ufbx::Mesh, faces: impl Iterator<Item = ufbx::Face>) -> [(Mode, Vec<u32>); 3] {
    let (mut triangles, mut lines, mut points) = (Vec::new(), Vec::new(), Vec::new());
    let mut outline = Vec::new();
    for ufbx::Face { index_begin, num_indices } in faces {
        let corners = index_begin..index_begin + num_indices;
        match num_indices {
            ..2 => points.extend(corners),
            2 => lines.extend(corners),
            3 => triangles.extend(corners),
            _ => {
                outline.clear();
                outline.extend(corners.map(|corner| vector(mesh.vertex_position[corner as usize])));
                let emit = |triangle: [usize; 3]| triangles.extend(triangle.map(|at| index_begin + at as u32));
                polygon::triangulate(&outline, polygon::normal(&outline), emit);
            }
        }
    }
    [(Mode::Triangles, triangles), (Mode::Lines, lines), (Mode::Points, points)]
}

/// Returns the normals, UVs and colours of some corners. Viewers derive the tangents.
fn corner_attributes(mesh: &ufbx::Mesh, corners: &[u32]) -> impl Iterator<Item = (Attribute, Stream)> {
    fn lookup<'a, T: Copy + Default + Sync>(
        values: &'a [T],
        indices: &'a [u32],
    ) -> impl Fn(&u32) -> T + Sync + Send + 'a {
        |&corner| {
            indices.get(corner as usize).and_then(|&index| values.get(index as usize)).copied().unwrap_or_default()
        }
    }
    let normals = mesh.vertex_normal.exists.then(|| {
        let normal = lookup(&mesh.vertex_normal.values, &mesh.vertex_normal.indices);
        gather(corners, |corner| Vec3::normalize_or_zero(vector(normal(corner)).as_vec3()).to_array())
    });
    let uvs = mesh.uv_sets.iter().take(MAX_UV_SETS).map(|set| {
        let uv = lookup(&set.vertex_uv.values, &set.vertex_uv.indices);
        gather(corners, |corner| [uv(corner).x as f32, (1.0 - uv(corner).y) as f32])
    });
    let colors = mesh.color_sets.iter().map(|set| {
        let color = lookup(&set.vertex_color.values, &set.vertex_color.indices);
        gather_colors(corners, |corner| {
            let ufbx::Vec4 { x, y, z, w } = color(corner);
            linear_from_srgb([x, y, z, w].map(|value| value as f32))
        })
    });
    let numbered = (0..).map(Attribute::TexCoord).zip(uvs).chain((0..).map(Attribute::Color).zip(colors));
    normals.map(|normals| (Attribute::Normal, normals)).into_iter().chain(numbered)
}
