//! The size of a model in the world, and of its texels.

use glam::{DMat4, DVec2, Vec2, Vec3};
use gltfpack_document::{Attribute, Document, Geometry, Hierarchy, Mode, TextureUse};
use serde::Serialize;

use super::posed::for_each_posed;
use crate::analysis;

/// The measures of a model at rest that depend on its units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Dimensions {
    /// The bounding box has this width, height and depth, in metres.
    pub size: [f64; 3],
    /// This is the highest number of texels per metre that any texture has on any primitive, on average over its area.
    pub texel_density: Option<f64>,
    /// This is true if no root node of a scene has a transform.
    pub has_clean_roots: bool,
}

impl Dimensions {
    /// Measures a document.
    pub fn of(document: &Document) -> Self {
        let bounds = analysis::posed_bounds(document, &DMat4::IDENTITY);
        let mut texel_density: Option<f64> = None;
        for_each_posed(document, |primitive, geometry, matrices| {
            let textures =
                primitive.material.map(|material| document.materials[material].textures()).unwrap_or_default();
            // The smallest copy has the densest texels.
            let smallest = matrices.iter().min_by(|a, b| a.determinant().abs().total_cmp(&b.determinant().abs()));
            let densities = textures.iter().filter_map(|texture| density(document, geometry, smallest?, texture));
            texel_density = densities.chain(texel_density).reduce(f64::max);
        });
        let hierarchy = Hierarchy::new(&document.nodes);
        let shown = document.nodes.entries().zip(analysis::shown(document, &hierarchy));
        let mut roots = shown.filter(|&((id, _), is_shown)| is_shown && hierarchy.parent(id).is_none());
        Self {
            size: if bounds.is_empty() { [0.0; 3] } else { (bounds.max - bounds.min).to_array() },
            texel_density,
            has_clean_roots: roots.all(|((_, node), _)| node.transform.matrix().abs_diff_eq(DMat4::IDENTITY, 1e-6)),
        }
    }
}

fn density(document: &Document, geometry: &Geometry, matrix: &DMat4, texture: &TextureUse) -> Option<f64> {
    let size =
        document.textures[texture.texture].images().into_iter().find_map(|image| document.images[image].size())?;
    let list = Some(analysis::as_list(geometry)).filter(|list| list.mode == Mode::Triangles)?;
    let positions = list.positions()?.vectors::<3>();
    let uvs = list.attributes.get(&Attribute::TexCoord(texture.uv_set))?.vectors::<2>();
    let mut areas = DVec2::ZERO;
    for triangle in list.index_list().as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|at| matrix.transform_point3(Vec3::from(positions[at as usize]).as_dvec3()));
        let [p, q, r] = triangle.map(|at| Vec2::from(uvs[at as usize]).as_dvec2());
        areas += DVec2::new((q - p).perp_dot(r - p).abs(), (b - a).cross(c - a).length());
    }
    let texels_per_uv_area = (size[0] * size[1]) as f64 * texture.transform.scale.element_product().abs();
    Some((areas.x * texels_per_uv_area / areas.y).sqrt()).filter(|density| density.is_normal())
}
