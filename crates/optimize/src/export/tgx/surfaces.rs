//! The triangles of the scene, in the world.

use glam::{DMat4, Vec2, Vec3};
use gltfpack_document::{Attribute, Document, Geometry, Hierarchy, Result};

use super::looks::{self, Look, Mapping};
use super::{pose, tiling};
use crate::Report;
use crate::analysis;
use crate::support::group_by;

/// Each takes a copy of the texture. Past the first number, all copies together have to stay within [`TINT_TEXELS`].
const MAX_TINTS: [usize; 2] = [4, 16];
const TINT_TEXELS: usize = 1 << 19;

/// Triangles of one look that have the same attributes.
#[derive(Clone)]
pub(super) struct Surface {
    pub(super) look: usize,
    pub(super) triangles: Vec<Triangle>,
    pub(super) has_normals: bool,
    pub(super) has_uvs: bool,
    /// It is the other side of a double-sided surface.
    pub(super) is_back: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Triangle {
    /// Counter-clockwise, seen from the front.
    pub(super) corners: [Corner; 3],
    /// The mean of its vertex colours, which are linear.
    pub(super) color: Vec3,
}

/// What a surface lacks is zero.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub(super) position: Vec3,
    pub(super) normal: Vec3,
    pub(super) uv: Vec2,
}

/// With UVs that TGX can hold, and with the backs that it would not draw by itself.
pub(super) fn gather(document: &Document, looks: &[Look], report: &mut Report) -> Result<Vec<Surface>> {
    let world = Hierarchy::new(&document.nodes).world_matrices(&document.nodes);
    let mut copies = Vec::new();
    for (id, mesh) in document.nodes.entries().filter_map(|(id, node)| Some((id, &document.meshes[node.mesh?]))) {
        analysis::for_each_copy(document, id, &world, |matrix| {
            for primitive in &mesh.primitives {
                let has_normals = primitive.geometry.attributes.contains_key(&Attribute::Normal);
                let kind = (looks::number(primitive.material), has_normals);
                copies.push((kind, (kind, &primitive.geometry, matrix)));
            }
        });
    }

    let mut surfaces = Vec::new();
    let mut room = super::MAX_TRIANGLES;
    for group in group_by(copies) {
        let ((look, has_normals), ..) = group[0];
        let Look { mapping, is_double_sided, .. } = &looks[look];
        let mut triangles = Vec::new();
        group.iter().for_each(|(_, geometry, matrix)| place(geometry, matrix, mapping.as_ref(), &mut triangles));
        let sides = 1 + usize::from(*is_double_sided);
        if let Some(mapping) = mapping {
            triangles = tiling::fit(triangles, mapping, room / sides, report);
        }
        let too_large = || super::too_large(format_args!("over {}", super::MAX_MESHLETS));
        room = room.checked_sub(triangles.len() * sides).ok_or_else(too_large)?;

        for triangles in if let Some(mapping) = mapping { by_tint(triangles, mapping) } else { vec![triangles] } {
            let front = Surface { look, triangles, has_normals, has_uvs: mapping.is_some(), is_back: false };
            let back = is_double_sided.then(|| front.back());
            surfaces.extend([front].into_iter().chain(back).filter(|surface| !surface.triangles.is_empty()));
        }
    }
    let backs: usize = surfaces.iter().filter(|surface| surface.is_back).map(|back| back.triangles.len()).sum();
    if backs > 0 {
        let text = format_args!("{backs} triangles are stored twice, since their materials are double-sided");
        report.notes.add("header-backs", text);
    }
    Ok(surfaces)
}

/// Textured triangles by their vertex colour, if there are few colours.
fn by_tint(triangles: Vec<Triangle>, mapping: &Mapping) -> Vec<Vec<Triangle>> {
    let most = (TINT_TEXELS / (mapping.size[0] * mapping.size[1]) as usize).clamp(MAX_TINTS[0], MAX_TINTS[1]);
    let mut tints = Vec::new();
    for Triangle { color, .. } in &triangles {
        tints.extend((!tints.contains(color)).then_some(*color));
        if tints.len() > most {
            return vec![triangles];
        }
    }
    tints.into_iter().map(|tint| triangles.iter().copied().filter(|own| own.color == tint).collect()).collect()
}

fn place(geometry: &Geometry, matrix: &DMat4, mapping: Option<&Mapping>, triangles: &mut Vec<Triangle>) {
    let Some(positions) = geometry.positions().map(|stream| stream.vectors::<3>()) else { return };
    let get = |attribute: Attribute| geometry.attributes.get(&attribute);
    let normals = get(Attribute::Normal).map(|stream| stream.vectors::<3>());
    let uvs = mapping.and_then(|mapping| get(Attribute::TexCoord(mapping.uv_set))).map(|stream| stream.vectors::<2>());
    let colors = get(Attribute::Color(0)).map(|stream| (stream.values(), stream.format().accessor_type.width()));

    let turn = pose::normal_matrix(matrix);
    let corner = |vertex: usize| Corner {
        position: pose::moved_point(matrix, positions[vertex].into()),
        normal: normals.as_ref().map_or(Vec3::ZERO, |all| pose::turned_normal(&turn, all[vertex].into())),
        uv: mapping.map_or(Vec2::ZERO, |mapping| mapping.place(uvs.as_ref().map_or([0.0; 2], |all| all[vertex]))),
    };
    let corners: Vec<Corner> = (0..positions.len()).map(corner).collect();
    let color = |vertex| colors.as_ref().map_or(Vec3::ONE, |(all, width)| Vec3::from_slice(&all[vertex * width..]));
    let is_mirrored = matrix.determinant() < 0.0;
    triangles.extend(geometry.index_list().as_chunks().0.iter().map(|&[a, b, c]| {
        let vertices = if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|vertex| vertex as usize);
        let color = (vertices.map(color).iter().sum::<Vec3>() / 3.0).clamp(Vec3::ZERO, Vec3::ONE);
        Triangle { corners: vertices.map(|vertex| corners[vertex]), color }
    }));
}

impl Surface {
    fn back(&self) -> Self {
        let mut back = Self { is_back: true, ..self.clone() };
        for Triangle { corners, .. } in &mut back.triangles {
            corners.swap(1, 2);
            corners.iter_mut().for_each(|corner| corner.normal = -corner.normal);
        }
        back
    }

    pub(super) fn corners(&self) -> impl Iterator<Item = &Corner> {
        self.triangles.iter().flat_map(|triangle| &triangle.corners)
    }
}
