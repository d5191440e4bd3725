//! How many pixels are shaded, found by drawing the mesh along each axis.
//!
//! The rasterizer uses the edge functions of Pineda, "A Parallel Algorithm for Polygon Rasterization" (1988).

use rayon::prelude::*;

use super::ratio;
use crate::mesh::{self, Cube};

/// The side of a view in pixels, which the mesh's bounding cube fills.
const SIDE: usize = 256;
/// Steps of the grid that vertices snap to, in a pixel.
const SUBPIXELS: i32 = 16;

/// What [`overdraw`] found, summed over six views.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OverdrawStatistics {
    /// Pixels that show the mesh.
    pub pixels_covered: usize,
    /// Runs of the pixel shader.
    pub pixels_shaded: usize,
    /// Runs for each covered pixel, 1 at best.
    pub overdraw: f32,
}

/// What [`coverage`] found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Coverage {
    /// The share of the bounding cube's face that the mesh covers, seen along X, Y and Z.
    pub along_axis: [f32; 3],
    /// The side of the bounding cube, in the units of the positions.
    pub extent: f32,
}

/// Counts the pixels shaded, with an early depth test and back faces culled, from both ends of each axis.
///
/// # Panics
/// If `indices` is not a triangle list over `positions`.
pub fn overdraw(indices: &[u32], positions: &[[f32; 3]]) -> OverdrawStatistics {
    let views = draw_views(indices, positions, &Cube::around(positions.iter().copied()));
    let pixels_shaded = views.iter().map(|view| view.shaded).sum();
    let depths = views.iter().flat_map(|view| view.nearness.as_flattened());
    let pixels_covered = depths.filter(|nearness| nearness.is_finite()).count();
    OverdrawStatistics { pixels_covered, pixels_shaded, overdraw: ratio(pixels_shaded, pixels_covered) }
}

/// Measures the silhouette of a mesh along each axis.
///
/// # Panics
/// If `indices` is not a triangle list over `positions`.
pub fn coverage(indices: &[u32], positions: &[[f32; 3]]) -> Coverage {
    let cube = Cube::around(positions.iter().copied());
    let views = draw_views(indices, positions, &cube);
    let covered = |view: &View| view.nearness.iter().filter(|[front, back]| front.max(*back).is_finite()).count();
    Coverage { along_axis: [0, 1, 2].map(|axis| ratio(covered(&views[axis]), SIDE * SIDE)), extent: cube.side }
}

fn draw_views(indices: &[u32], positions: &[[f32; 3]], cube: &Cube) -> Vec<View> {
    let triangles = mesh::triangles(indices);
    let draw_along = |axis: usize| {
        let mut view = View { nearness: vec![[f32::NEG_INFINITY; 2]; SIDE * SIDE], shaded: 0 };
        for triangle in triangles {
            let corners = triangle.map(|vertex| cube.locate(positions[vertex as usize], SIDE as f32));
            if corners.as_flattened().iter().all(|value| value.is_finite()) {
                view.draw(corners.map(|corner| Point::project(corner, axis)));
            }
        }
        view
    };
    (0..3).into_par_iter().map(draw_along).collect()
}

#[derive(Clone, Copy)]
struct Point {
    x: i32,
    y: i32,
    z: f32,
}

impl Point {
    fn project(position: [f32; 3], axis: usize) -> Self {
        let snap = |value: f32| (value * SUBPIXELS as f32 + 0.5) as i32;
        Self { x: snap(position[(axis + 1) % 3]), y: snap(position[(axis + 2) % 3]), z: position[axis] }
    }
}

/// Twice the signed area of the triangle between an edge and a point.
fn edge_function(from: Point, to: Point, x: i32, y: i32) -> i32 {
    (to.x - from.x) * (y - from.y) - (to.y - from.y) * (x - from.x)
}

/// The pixels whose centres lie in the span of three coordinates.
fn pixels_spanned([a, b, c]: [i32; 3]) -> std::ops::Range<i32> {
    (a.min(b).min(c) + SUBPIXELS / 2 - 1) / SUBPIXELS..(a.max(b).max(c) + SUBPIXELS / 2) / SUBPIXELS
}

/// The pictures from both ends of an axis. Each triangle faces one of them.
struct View {
    nearness: Vec<[f32; 2]>,
    shaded: usize,
}

impl View {
    fn draw(&mut self, [a, b, c]: [Point; 3]) {
        let area = edge_function(a, b, c.x, c.y);
        let (end, [a, b, c]) = match area.signum() {
            0 => return,
            1 => (0, [a, b, c]),
            _ => (1, [a, c, b].map(|point| Point { z: -point.z, ..point })),
        };
        let edges = [(b, c), (c, a), (a, b)];
        // A pixel centre on an edge belongs to exactly one of the two triangles that share it.
        let least = edges.map(|(from, to)| i32::from((from.y, from.x) < (to.y, to.x)));
        let centre = |pixel: i32| pixel * SUBPIXELS + SUBPIXELS / 2;
        for y in pixels_spanned([a.y, b.y, c.y]) {
            for x in pixels_spanned([a.x, b.x, c.x]) {
                let weights = edges.map(|(from, to)| edge_function(from, to, centre(x), centre(y)));
                if (0..3).all(|edge| weights[edge] >= least[edge]) {
                    let rise = weights[1] as f32 * (b.z - a.z) + weights[2] as f32 * (c.z - a.z);
                    self.shade(y as usize * SIDE + x as usize, end, a.z + rise / area.abs() as f32);
                }
            }
        }
    }

    fn shade(&mut self, pixel: usize, end: usize, nearness: f32) {
        if nearness >= self.nearness[pixel][end] {
            self.nearness[pixel][end] = nearness;
            self.shaded += 1;
        }
    }
}
