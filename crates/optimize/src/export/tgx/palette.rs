//! A palette texture, which gives each triangle a colour of its own.

use foldhash::HashMap;
use glam::{Vec2, Vec3};
use gltfpack_texture::Pixels;

use super::material_table::{from_rgb565, to_rgb565};
use super::surfaces::{Surface, Triangle};

/// Each colour fills a square of this side in texels, since TGX's bilinear filter blends a texel with the next one.
const CELL: u32 = 2;

/// Builds the palette, and sets each triangle's UVs to the cell with the `color` of its material and vertex colour.
/// Returns `None` if there are no triangles.
pub(super) fn build(mut surfaces: Vec<&mut Surface>, color: impl Fn(usize, Vec3) -> [u8; 3]) -> Option<Pixels> {
    let stored = |material: usize, triangle: &Triangle| {
        let [red, green, blue] = color(material, triangle.color);
        to_rgb565([red, green, blue, u8::MAX])
    };
    let mut colors = Vec::new();
    let mut cell_by_color = HashMap::default();
    for Surface { material, triangles, .. } in surfaces.iter().map(|surface| &**surface) {
        for triangle in triangles {
            cell_by_color.entry(stored(*material, triangle)).or_insert_with_key(|&color| {
                colors.push(from_rgb565(color));
                colors.len() as u32 - 1
            });
        }
    }
    let last = *colors.last()?;
    let cells = (colors.len() as u32).next_power_of_two();
    let columns = 1 << cells.ilog2().div_ceil(2);
    let width = columns * CELL;
    let height = cells / columns * CELL;

    for surface in &mut surfaces {
        surface.has_uvs = true;
        for triangle in &mut surface.triangles {
            let cell = cell_by_color[&stored(surface.material, triangle)];
            let first = Vec2::from([cell % columns, cell / columns].map(|index| (index * CELL) as f32));
            let uv = (first + 0.5) / Vec2::new(width as f32, height as f32);
            triangle.corners.iter_mut().for_each(|corner| corner.uv = uv);
        }
    }
    let texel =
        |index: u32| *colors.get((index / width / CELL * columns + index % width / CELL) as usize).unwrap_or(&last);
    Some(Pixels::new([width, height], (0..width * height).map(texel).collect()))
}
