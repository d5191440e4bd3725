//! How many pixels are shaded, found by drawing the mesh along each axis.
//!
//! The rasterizer uses the edge functions of Pineda, "A Parallel Algorithm for Polygon Rasterization" (1988).

use glam::Vec3;

use super::ratio;
use crate::mesh::{self, Cube, cell_at};
use crate::parallel::*;
use crate::{Index, Vectors, index};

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
/// ```
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// assert_eq!(gltfpack_core::analyze::overdraw(&indices, &positions).overdraw, 1.0);
/// ```
///
/// # Panics
/// If `indices` is not a triangle list over `positions`.
pub fn overdraw<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>) -> OverdrawStatistics {
    count_shaded(&index::widen(indices), &positions.into().packed())
}

fn count_shaded(indices: &[u32], positions: &[[f32; 3]]) -> OverdrawStatistics {
    let views = draw_views(indices, positions, &Cube::around(positions.into()));
    let pixels_shaded = views.iter().map(|view| view.shaded).sum();
    let pixels_covered = views.iter().map(|view| view.covered).sum();
    OverdrawStatistics { pixels_covered, pixels_shaded, overdraw: ratio(pixels_shaded, pixels_covered) }
}

/// Measures the silhouette of a mesh along each axis.
///
/// ```
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// assert_eq!(gltfpack_core::analyze::coverage(&indices, &positions).along_axis, [0.0, 0.0, 1.0]);
/// ```
///
/// # Panics
/// If `indices` is not a triangle list over `positions`.
pub fn coverage<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>) -> Coverage {
    count_covered(&index::widen(indices), &positions.into().packed())
}

fn count_covered(indices: &[u32], positions: &[[f32; 3]]) -> Coverage {
    let cube = Cube::around(positions.into());
    let views = draw_views(indices, positions, &cube);
    Coverage { along_axis: [0, 1, 2].map(|axis| ratio(views[axis].silhouette, SIDE * SIDE)), extent: cube.side }
}

/// The pixels of the two pictures along an axis.
struct Counts {
    shaded: usize,
    covered: usize,
    /// In either.
    silhouette: usize,
}

fn draw_views(indices: &[u32], positions: &[[f32; 3]], cube: &Cube) -> Vec<Counts> {
    let locate = |&position: &[f32; 3]| {
        let place = cube.locate(position, SIDE as f32);
        Vec3::from(position).is_finite().then(|| (cell_at(place * SUBPIXELS as f32 + 0.5).to_array(), place.to_array()))
    };
    let (triangles, places): (_, Vec<_>) = (mesh::triangles(indices), positions.iter().map(locate).collect());
    let draw_along = |axis: usize| {
        let across = (axis + 1) % 3;
        let up = (axis + 2) % 3;
        let project = |vertex: u32| {
            let (snapped, place) = places[vertex as usize].as_ref()?;
            Some(Point { x: snapped[across] as i32, y: snapped[up] as i32, z: place[axis] })
        };
        let mut view = View { nearness: vec![EMPTY; 2 * SIDE * SIDE], shaded: 0 };
        for triangle in triangles {
            if let [Some(a), Some(b), Some(c)] = triangle.map(project) {
                view.draw([a, b, c]);
            }
        }
        view.count()
    };
    (0..3).into_par_iter().map(draw_along).collect()
}

#[derive(Clone, Copy)]
struct Point {
    x: i32,
    y: i32,
    z: f32,
}

/// Twice the signed area of the triangle between an edge and a point.
fn edge_function(from: Point, to: Point, x: i32, y: i32) -> i32 {
    (to.x - from.x) * (y - from.y) - (to.y - from.y) * (x - from.x)
}

/// The pixels whose centres lie in the span of three coordinates.
fn pixels_spanned([a, b, c]: [i32; 3]) -> std::ops::Range<i32> {
    (a.min(b).min(c) + SUBPIXELS / 2 - 1) / SUBPIXELS..(a.max(b).max(c) + SUBPIXELS / 2) / SUBPIXELS
}

/// The nearness of a pixel that shows nothing.
const EMPTY: f32 = f32::NEG_INFINITY;

/// The pictures from both ends of an axis, one after the other. Each triangle faces one of them.
struct View {
    nearness: Vec<f32>,
    shaded: usize,
}

impl View {
    #[inline]
    fn draw(&mut self, [a, b, c]: [Point; 3]) {
        let columns = pixels_spanned([a.x, b.x, c.x]);
        let rows = pixels_spanned([a.y, b.y, c.y]);
        let area = edge_function(a, b, c.x, c.y);
        if columns.is_empty() | rows.is_empty() | (area == 0) {
            return;
        }
        let (end, [a, b, c]) =
            if area > 0 { (0, [a, b, c]) } else { (1, [a, c, b].map(|point| Point { z: -point.z, ..point })) };
        let edges = [(b, c), (c, a), (a, b)];
        let centre = |pixel: i32| pixel * SUBPIXELS + SUBPIXELS / 2;
        let slopes = edges.map(|(from, to)| (from.y - to.y) * SUBPIXELS);
        let rise =
            |weights: [i32; 3]| (weights[1] as f32 * (b.z - a.z) + weights[2] as f32 * (c.z - a.z)) / area.abs() as f32;
        let slope = rise(slopes);
        for y in rows {
            let weights = edges.map(|(from, to)| edge_function(from, to, centre(columns.start), centre(y)));
            let mut span = 0..columns.end - columns.start;
            for (edge, (from, to)) in edges.into_iter().enumerate() {
                // A pixel centre on an edge belongs to exactly one of the two triangles that share it.
                let lack = i32::from((from.y, from.x) < (to.y, to.x)) - weights[edge];
                match slopes[edge] {
                    up @ 1.. => span.start = span.start.max((lack + up - 1) / up),
                    _ if lack > 0 => span.end = 0,
                    0 => {}
                    down => span.end = span.end.min(lack / down + 1),
                }
            }
            let first = a.z + rise(weights);
            let row = &mut self.nearness[(end * SIDE + y as usize) * SIDE + columns.start as usize..];
            let mut shaded = 0u32;
            for (old, x) in row.get_mut(span.start as usize..span.end as usize).unwrap_or_default().iter_mut().zip(span)
            {
                let new = first + slope * x as f32;
                shaded += u32::from(new >= *old);
                *old = if new > *old { new } else { *old };
            }
            self.shaded += shaded as usize;
        }
    }

    fn count(&self) -> Counts {
        let (front, back) = self.nearness.split_at(SIDE * SIDE);
        let (covered, silhouette) =
            front.iter().zip(back).fold((0u32, 0u32), |(covered, silhouette), (&front, &back)| {
                let [front, back] = [front, back].map(|nearness| u32::from(nearness > EMPTY));
                (covered + front + back, silhouette + (front | back))
            });
        Counts { shaded: self.shaded, covered: covered as usize, silhouette: silhouette as usize }
    }
}
