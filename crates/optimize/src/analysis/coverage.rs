//! Finds which texels of each image the surfaces sample, and how much surface each texel covers.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DAffine2, DMat4, DVec2, Vec2, Vec3};
use gltfpack_document::{Attribute, Document, Geometry, Hierarchy, Id, Material, PerObject, Pin, Primitive, Stream};
use gltfpack_texture::{Importance, Wrap};
use rayon::prelude::*;

use super::uv_grid::UvGrid;
use super::{MaterialSlot, as_list, corners_per_element, extremes, for_each_copy, grown_matrices, texture_usage};
use crate::support::{group_by, identity};

/// A grid has at most this many cells per side.
const MAX_SIDE: u32 = 512;
/// The grids of all images are made coarser until they have about this many cells in all.
const MAX_CELLS: u64 = 1 << 24;

/// The size of an image, and all the slots that sample it.
pub(crate) struct SampledImage {
    pub(crate) size: [u32; 2],
    /// Without any slot, every texel counts as sampled.
    pub(crate) slots: Vec<MaterialSlot>,
}

/// The way in which surfaces sample an image. The default stands for sampling that is not known.
#[derive(Clone, Default)]
pub(crate) struct Coverage {
    /// These are the weights of the texels.
    pub(crate) importance: Arc<Importance>,
    /// This is the area in the world that the whole image would cover once, at its mean density.
    pub(crate) area: Option<f64>,
}

/// Returns how the `reachable` meshes sample each image.
///
/// All texels count alike in an image whose sampling can change at run time or is not known.
pub(crate) fn coverage(document: &Document, reachable: &PerObject<bool>, images: &[SampledImage]) -> Vec<Coverage> {
    let mut coverages = vec![Coverage::default(); images.len()];
    if images.iter().all(|image| image.slots.is_empty()) {
        return coverages;
    }
    let surfaces = Surfaces::of(document, reachable);
    let side = max_side(images);
    // The images of one material are usually sampled alike.
    let grids = group_by(images.iter().enumerate().filter_map(|(index, image)| {
        let mappings = surfaces.mappings(&image.slots)?;
        let size = image.size.map(|own| own.min(side));
        Some(((size, Vec::from_iter(mappings.iter().map(Mapping::key))), (index, size, mappings)))
    }));
    let rasterize = |users: &Vec<(usize, [u32; 2], Vec<Mapping>)>| {
        let (_, size, mappings) = &users[0];
        surfaces.rasterize(mappings, *size).unwrap_or_default()
    };
    for (users, coverage) in grids.iter().zip(grids.par_iter().map(rasterize).collect::<Vec<_>>()) {
        users.iter().for_each(|(index, ..)| coverages[*index] = coverage.clone());
    }
    coverages
}

fn max_side(images: &[SampledImage]) -> u32 {
    let cells = |side: u32| images.iter().map(move |image| image.size.map(|own| u64::from(own.min(side))));
    let fits = |&side: &u32| cells(side).map(|[width, height]| width * height).sum::<u64>() <= MAX_CELLS;
    (0..MAX_SIDE.ilog2()).map(|halvings| MAX_SIDE >> halvings).find(fits).unwrap_or(1)
}

/// The way from the vertices of a material's primitives to the texels of an image.
#[derive(Clone, Copy)]
struct Mapping {
    material: Id<Material>,
    uv_set: u32,
    transform: DAffine2,
    wrap: [Wrap; 2],
}

impl Mapping {
    fn key(&self) -> (Id<Material>, (u32, [u64; 6], [u8; 2])) {
        let transform = self.transform.to_cols_array().map(f64::to_bits);
        (self.material, (self.uv_set, transform, self.wrap.map(|wrap| wrap as u8)))
    }
}

/// The primitives that each material can be drawn on, with the factor from their own area to that in the world.
struct Surfaces<'a> {
    document: &'a Document,
    by_material: HashMap<Id<Material>, Vec<(&'a Primitive, f64)>>,
}

impl<'a> Surfaces<'a> {
    fn of(document: &'a Document, reachable: &PerObject<bool>) -> Self {
        let world = grown_matrices(document, &Hierarchy::new(&document.nodes), &extremes(document));
        let mut area_scales = vec![0.0; document.meshes.len()];
        for (id, node) in document.nodes.entries().filter(|&(id, _)| reachable[id]) {
            let Some(mesh) = node.mesh else { continue };
            for_each_copy(document, id, &world, |matrix| area_scales[mesh.index()] += area_scale(&matrix));
        }
        let mut by_material: HashMap<_, Vec<_>> = HashMap::default();
        for ((_, mesh), scale) in document.meshes.entries().zip(area_scales).filter(|&((id, _), _)| reachable[id]) {
            // An application may draw a mesh that no node uses, and would do so unscaled.
            let scale = if scale.is_normal() { scale } else { 1.0 };
            for primitive in &mesh.primitives {
                for material in primitive.materials() {
                    by_material.entry(material).or_default().push((primitive, scale));
                }
            }
        }
        Self { document, by_material }
    }

    /// Returns the distinct mappings of some slots, or `None` if one of them may sample any texel.
    fn mappings(&self, slots: &[MaterialSlot]) -> Option<Vec<Mapping>> {
        let mapping = |&(id, slot): &MaterialSlot| {
            let material = &self.document.materials[id];
            // Animations, avatars and unknown extensions pin the UVs of the materials whose textures they may move.
            let is_fixed = slot.reads_uvs && !material.meta.pinned(Pin::UV_SPACE) && self.by_material.contains_key(&id);
            let info = material.textures().into_iter().find(|info| is_fixed && info.slot == slot)?;
            let wrap = texture_usage(self.document, material, slot, &self.document.textures[info.texture]).wrap;
            Some(Mapping { material: id, uv_set: info.uv_set, transform: info.transform.matrix(), wrap })
        };
        let mut mappings: Vec<Mapping> = slots.iter().map(mapping).collect::<Option<_>>()?;
        mappings.sort_by_key(Mapping::key);
        mappings.dedup_by_key(|mapping| mapping.key());
        Some(mappings)
    }

    fn rasterize(&self, mappings: &[Mapping], size: [u32; 2]) -> Option<Coverage> {
        let mut draws = Vec::new();
        for mapping in mappings {
            for &(Primitive { geometry, meta, .. }, scale) in &self.by_material[&mapping.material] {
                if meta.pinned(Pin::UV_SPACE | Pin::VALUES) || geometry.has_placeholders() {
                    return None;
                }
                draws.push(((identity(geometry), mapping.key().1), (geometry, mapping, scale)));
            }
        }
        let mut grid = UvGrid::new(size);
        for copies in group_by(draws) {
            let (geometry, mapping, _) = copies[0];
            add_geometry(&mut grid, geometry, mapping, copies.iter().map(|(.., scale)| scale).sum())?;
        }
        let area = grid.area_of_image();
        let importance = grid.into_weights().map(|weights| Importance::new(size, weights)).unwrap_or_default();
        Some(Coverage { importance: Arc::new(importance), area })
    }
}

/// Returns the mean factor by which a matrix scales the area of the faces of a cube.
fn area_scale(matrix: &DMat4) -> f64 {
    let [x, y, z] = [0, 1, 2].map(|axis| matrix.col(axis).truncate());
    (x.cross(y).length() + y.cross(z).length() + z.cross(x).length()) / 3.0
}

/// Adds the points, lines or triangles of a geometry. Returns `None` if it may sample any texel.
fn add_geometry(grid: &mut UvGrid, geometry: &Geometry, mapping: &Mapping, area_scale: f64) -> Option<()> {
    // Viewers disagree on what a missing UV set reads, and nothing bounds the weights of morph targets.
    let uv_set = Attribute::TexCoord(mapping.uv_set);
    let is_morphed = geometry.targets.iter().any(|target| target.contains_key(&uv_set));
    let mut streams: [Stream; 2] =
        [geometry.positions()?.clone(), geometry.attributes.get(&uv_set).filter(|_| !is_morphed)?.clone()];
    let list = as_list(geometry);
    // A primitive with baked maps for one coarser level of detail draws nothing at the others.
    let indices =
        list.indices.iter().chain(&list.levels).map(Stream::indices).find(|it| !it.is_empty()).unwrap_or_default();
    // Many primitives may share one long stream, which must not be converted to floats for each.
    let is_gathered = indices.len() < geometry.vertex_count();
    streams.iter_mut().filter(|_| is_gathered).for_each(|stream| stream.select(indices));
    let positions = streams[0].vectors::<3>();
    let uvs = streams[1].vectors::<2>();

    let corners = corners_per_element(list.mode);
    for first in (0..indices.len()).step_by(corners) {
        let slots = [0, 1, 2].map(|corner| first + corner.min(corners - 1));
        let vertices = slots.map(|slot| if is_gathered { slot } else { indices[slot] as usize });
        let [a, b, c] = vertices.map(|vertex| Vec3::from(positions[vertex]).as_dvec3());
        let area = (b - a).cross(c - a).length() / 2.0 * area_scale;
        let uv = |vertex: usize| -> DVec2 { mapping.transform.transform_point2(Vec2::from(uvs[vertex]).as_dvec2()) };
        grid.add(vertices.map(uv), if area.is_finite() { area } else { 0.0 }, mapping.wrap);
    }
    Some(())
}
