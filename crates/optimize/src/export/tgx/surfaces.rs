//! Collecting the scene's triangles in world space.

use glam::{DMat4, Vec2, Vec3};
use gltfpack_document::{Attribute, Document, Geometry, Hierarchy, Result};

use super::materials::{Mapping, PhongMaterial};
use super::tiling;
use crate::Report;
use crate::analysis;
use crate::support::{deform, group_by};

/// Each tint needs its own copy of the texture. The first count is always allowed, and up to the second while all
/// copies together stay within [`TINT_TEXELS`].
const MAX_TINTS: [usize; 2] = [4, 16];
const TINT_TEXELS: usize = 1 << 19;

/// Triangles that have the same material and the same attributes.
#[derive(Clone)]
pub(super) struct Surface {
    pub(super) material: usize,
    pub(super) triangles: Vec<Triangle>,
    pub(super) has_normals: bool,
    pub(super) has_uvs: bool,
    /// The surface holds the back faces of a double-sided one.
    pub(super) is_back: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Triangle {
    /// The corners are counter-clockwise when seen from the front.
    pub(super) corners: [Corner; 3],
    /// This is the mean of the linear vertex colours.
    pub(super) color: Vec3,
}

/// A corner of a triangle. Attributes that the surface lacks are zero.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub(super) position: Vec3,
    pub(super) normal: Vec3,
    pub(super) uv: Vec2,
}

/// Collects all surfaces, with UVs in TGX's range. Double-sided surfaces get back faces, which TGX would not draw.
pub(super) fn collect(document: &Document, materials: &[PhongMaterial], report: &mut Report) -> Result<Vec<Surface>> {
    let world = Hierarchy::new(&document.nodes).world_matrices(&document.nodes);
    let mut instances = Vec::new();
    for (id, mesh) in document.nodes.entries().filter_map(|(id, node)| Some((id, &document.meshes[node.mesh?]))) {
        analysis::for_each_copy(document, id, &world, |matrix| {
            for primitive in &mesh.primitives {
                let has_normals = primitive.geometry.attributes.contains_key(&Attribute::Normal);
                let key = (analysis::material_index(primitive.material), has_normals);
                instances.push((key, (key, &primitive.geometry, matrix)));
            }
        });
    }

    let mut surfaces = Vec::new();
    let mut capacity = super::MAX_TRIANGLES;
    for group in group_by(instances) {
        let ((material, has_normals), ..) = group[0];
        let PhongMaterial { mapping, is_double_sided, .. } = &materials[material];
        let mut triangles = Vec::new();
        group
            .iter()
            .for_each(|(_, geometry, matrix)| append_triangles(geometry, matrix, mapping.as_ref(), &mut triangles));
        let sides = 1 + usize::from(*is_double_sided);
        if let Some(mapping) = mapping {
            triangles = tiling::fit(triangles, mapping, capacity / sides, report);
        }
        let error = || super::too_many_meshlets(format_args!("over {}", super::MAX_MESHLETS));
        capacity = capacity.checked_sub(triangles.len() * sides).ok_or_else(error)?;

        for triangles in if let Some(mapping) = mapping { split_by_tint(triangles, mapping) } else { vec![triangles] } {
            let front = Surface { material, triangles, has_normals, has_uvs: mapping.is_some(), is_back: false };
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

/// Splits textured triangles by their vertex colour, if there are few colours.
fn split_by_tint(triangles: Vec<Triangle>, mapping: &Mapping) -> Vec<Vec<Triangle>> {
    let max_tints = (TINT_TEXELS / (mapping.size[0] * mapping.size[1]) as usize).clamp(MAX_TINTS[0], MAX_TINTS[1]);
    let mut tints = Vec::new();
    for Triangle { color, .. } in &triangles {
        tints.extend((!tints.contains(color)).then_some(*color));
        if tints.len() > max_tints {
            return vec![triangles];
        }
    }
    tints
        .into_iter()
        .map(|tint| triangles.iter().copied().filter(|triangle| triangle.color == tint).collect())
        .collect()
}

fn append_triangles(geometry: &Geometry, matrix: &DMat4, mapping: Option<&Mapping>, triangles: &mut Vec<Triangle>) {
    let Some(positions) = geometry.positions().map(|stream| stream.vectors::<3>()) else { return };
    let get = |attribute: Attribute| geometry.attributes.get(&attribute);
    let normals = get(Attribute::Normal).map(|stream| stream.vectors::<3>());
    let uvs = mapping
        .and_then(|mapping| get(Attribute::TexCoord(mapping.sampling.uv_set)))
        .map(|stream| stream.vectors::<2>());
    let colors = get(Attribute::Color(0)).map(|stream| (stream.values(), stream.format().accessor_type.width()));

    let normal_matrix = deform::normal_matrix(matrix);
    let corner = |vertex: usize| Corner {
        position: deform::transform_point(matrix, positions[vertex].into()),
        normal: normals
            .as_ref()
            .map_or(Vec3::ZERO, |values| deform::transform_normal(&normal_matrix, values[vertex].into())),
        uv: mapping
            .map_or(Vec2::ZERO, |mapping| mapping.transform_uv(uvs.as_ref().map_or([0.0; 2], |values| values[vertex]))),
    };
    let corners: Vec<Corner> = (0..positions.len()).map(corner).collect();
    let color =
        |vertex| colors.as_ref().map_or(Vec3::ONE, |(values, width)| Vec3::from_slice(&values[vertex * width..]));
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
