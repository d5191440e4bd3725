//! A texture that gives each triangle a colour of its own.

use foldhash::HashMap;
use glam::{Vec2, Vec3};
use gltfpack_texture::Pixels;

use super::paint::{from_rgb565, to_rgb565};
use super::surfaces::{Surface, Triangle};

/// The side of a colour's square. TGX's bilinear filter blends a texel with the next, so both have that colour.
const CELL: u32 = 2;

/// Points each triangle at the `color` for its look and its vertex colour. None if there are no triangles.
pub(super) fn paint(mut surfaces: Vec<&mut Surface>, color: impl Fn(usize, Vec3) -> [u8; 3]) -> Option<Pixels> {
    let stored = |look: usize, triangle: &Triangle| {
        let [red, green, blue] = color(look, triangle.color);
        to_rgb565([red, green, blue, u8::MAX])
    };
    let mut colors = Vec::new();
    let mut numbers = HashMap::default();
    for Surface { look, triangles, .. } in surfaces.iter().map(|surface| &**surface) {
        for triangle in triangles {
            numbers.entry(stored(*look, triangle)).or_insert_with_key(|&color| {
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
            let cell = numbers[&stored(surface.look, triangle)];
            let first = Vec2::from([cell % columns, cell / columns].map(|at| (at * CELL) as f32));
            let uv = (first + 0.5) / Vec2::new(width as f32, height as f32);
            triangle.corners.iter_mut().for_each(|corner| corner.uv = uv);
        }
    }
    let texel = |at: u32| *colors.get((at / width / CELL * columns + at % width / CELL) as usize).unwrap_or(&last);
    Some(Pixels::new([width, height], (0..width * height).map(texel).collect()))
}
