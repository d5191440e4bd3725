//! Chooses the side of baked maps.

use foldhash::HashSet;
use glam::Vec2;
use gltfpack_document::{Attribute, Document, Id, Material, Primitive, TextureUse};

use super::groups::Group;
use crate::options::{BakeOptions, Options};

/// A triangle of the source holds about as much detail as this many texels.
const TEXELS_PER_TRIANGLE: f64 = 40.0;
/// The side that follows the detail of the source is in this range.
const DEFAULT_SIDES: [u32; 2] = [256, 2048];
/// The surface of a model has about this many times its area on the screen, along each side.
const SCREEN_FACTOR: u32 = 2;
/// The hierarchy and the copies of a triangle of the source take about this many bytes.
const BYTES_PER_TRIANGLE: u64 = 130;

/// Returns the side of each group's maps. One with less detail than the largest gets a smaller side.
pub(super) fn sides(source: &Document, groups: &[Group], options: &Options) -> Vec<u32> {
    let detail =
        |group: &Group| group.primitives(source).map(|primitive| texels(source, primitive)).sum::<f64>().sqrt();
    let details = Vec::from_iter(groups.iter().map(detail));
    let most = details.iter().copied().fold(1.0, f64::max);
    let on_screen =
        options.look.screen_size.map_or(u32::MAX, |pixels| nearest_power(f64::from(pixels) * f64::from(SCREEN_FACTOR)));
    let default =
        nearest_power(most * std::f64::consts::SQRT_2).clamp(DEFAULT_SIDES[0], DEFAULT_SIDES[1]).min(on_screen);
    let largest = options.bake.size.unwrap_or(default);
    details.iter().map(|detail| (largest / nearest_power(most / detail)).max(*BakeOptions::SIDES.start())).collect()
}

/// Returns the side for a level of detail that has `ratio` of the triangles, and so of the area on the screen.
pub(super) fn of_level(side: u32, ratio: f32) -> u32 {
    let divisor = if ratio < 1.0 { nearest_power(f64::from(ratio).sqrt().recip()).max(2) } else { 1 };
    (side / divisor).max(*BakeOptions::SIDES.start())
}

fn nearest_power(value: f64) -> u32 {
    1 << ((value * std::f64::consts::SQRT_2) as u32).max(1).ilog2()
}

/// Returns how many texels would hold the detail of a primitive.
fn texels(document: &Document, Primitive { geometry, material, .. }: &Primitive) -> f64 {
    let sampled = |info: &TextureUse| {
        let [width, height] = document.images[document.textures[info.texture].images().pop()?].size()?;
        let uvs = geometry.attributes.get(&Attribute::TexCoord(info.uv_set))?.vectors::<2>();
        let area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| Vec2::from(uvs[vertex as usize]).as_dvec2());
            (b - a).perp_dot(c - a).abs() / 2.0
        };
        let area: f64 = geometry.index_list().as_chunks().0.iter().map(area).sum();
        Some(area * info.transform.scale.element_product().abs() * (width * height) as f64)
    };
    let textures = material.map(|id| document.materials[id].textures()).unwrap_or_default();
    textures.iter().filter_map(sampled).fold(geometry.triangle_count() as f64 * TEXELS_PER_TRIANGLE, f64::max)
}

/// Estimates the memory for the source of a group, whose images are kept up to `max_side`.
pub(super) fn source_memory(source: &Document, group: &Group, materials: &HashSet<Id<Material>>, max_side: u32) -> u64 {
    let textures = materials.iter().flat_map(|&id| source.materials[id].textures());
    let images = HashSet::from_iter(textures.filter_map(|info| source.textures[info.texture].images().pop()));
    let sizes = images.into_iter().filter_map(|image| source.images[image].size());
    let texels = Vec::from_iter(sizes.map(|[width, height]| (width * height) as u64));
    let kept: u64 = texels.iter().map(|&texels| texels.min(u64::from(max_side).pow(2))).sum();
    let triangles: usize = group.primitives(source).map(|primitive| primitive.geometry.triangle_count()).sum();
    16 * kept / 3 + 4 * texels.iter().max().unwrap_or(&0) + BYTES_PER_TRIANGLE * triangles as u64
}
