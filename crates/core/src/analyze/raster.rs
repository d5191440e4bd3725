//! Measures how many pixels are shaded by rasterizing the mesh along each axis.
//!
//! The rasterizer uses the edge functions of Pineda, "A Parallel Algorithm for Polygon Rasterization" (1988).

use glam::Vec3;

use super::ratio;
use crate::bounding_cube::{BoundingCube, cell_at};
use crate::parallel::*;
use crate::{Index, Vectors, index, mesh};

/// A view is this many pixels wide and high, and the mesh's bounding cube fills it.
const SIDE: usize = 256;
/// Vertices snap to a grid with this many steps per pixel.
const SUBPIXELS: i32 = 16;

/// The overdraw statistics that [`overdraw`] returns, summed over six views.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OverdrawStatistics {
    /// The number of pixels that the mesh covers.
    pub pixels_covered: usize,
    /// The number of pixel shader invocations.
    pub pixels_shaded: usize,
    /// The ratio of shaded pixels to covered pixels. The best value is 1.
    pub overdraw: f32,
}

/// The silhouette coverage that [`coverage`] returns.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Coverage {
    /// The fraction of the bounding cube's face that the mesh covers when it is seen along X, Y and Z.
    pub along_axis: [f32; 3],
    /// The side length of the bounding cube, in the units of the positions.
    pub extent: f32,
}

/// Counts the pixels that are shaded when the mesh is drawn from both ends of each axis, with an early depth test and
/// back-face culling.
///
/// ```
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// assert_eq!(gltfpack_core::analyze::overdraw(&indices, &positions).overdraw, 1.0);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`.
pub fn overdraw<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>) -> OverdrawStatistics {
    count_shaded(&index::widen(indices), &positions.into().packed())
}

fn count_shaded(indices: &[u32], positions: &[[f32; 3]]) -> OverdrawStatistics {
    let views = draw_views(indices, positions, &BoundingCube::around(positions.into()));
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
/// Panics if `indices` is not a triangle list over `positions`.
pub fn coverage<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>) -> Coverage {
    count_covered(&index::widen(indices), &positions.into().packed())
}

fn count_covered(indices: &[u32], positions: &[[f32; 3]]) -> Coverage {
    let cube = BoundingCube::around(positions.into());
    let views = draw_views(indices, positions, &cube);
    Coverage { along_axis: [0, 1, 2].map(|axis| ratio(views[axis].silhouette, SIDE * SIDE)), extent: cube.side }
}

/// The pixel counts of the two views along one axis.
struct Counts {
    shaded: usize,
    covered: usize,
    /// This counts the pixels that are covered in either view.
    silhouette: usize,
}

fn draw_views(indices: &[u32], positions: &[[f32; 3]], cube: &BoundingCube) -> Vec<Counts> {
    let locate = |&position: &[f32; 3]| {
        let scaled = cube.locate(position, SIDE as f32);
        Vec3::from(position)
            .is_finite()
            .then(|| (cell_at(scaled * SUBPIXELS as f32 + 0.5).to_array(), scaled.to_array()))
    };
    let triangles = mesh::triangles(indices);
    let projected: Vec<_> = positions.iter().map(locate).collect();
    let draw_along = |axis: usize| {
        let right = (axis + 1) % 3;
        let up = (axis + 2) % 3;
        let project = |vertex: u32| {
            let (snapped, scaled) = projected[vertex as usize].as_ref()?;
            Some(Point { x: snapped[right] as i32, y: snapped[up] as i32, z: scaled[axis] })
        };
        let mut view = View { depth: vec![EMPTY; 2 * SIDE * SIDE], shaded: 0 };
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

/// Returns twice the signed area of the triangle between an edge and a point.
fn edge_function(from: Point, to: Point, x: i32, y: i32) -> i32 {
    (to.x - from.x) * (y - from.y) - (to.y - from.y) * (x - from.x)
}

/// Returns the pixels whose centres lie within the range of three coordinates.
fn pixels_spanned([a, b, c]: [i32; 3]) -> std::ops::Range<i32> {
    (a.min(b).min(c) + SUBPIXELS / 2 - 1) / SUBPIXELS..(a.max(b).max(c) + SUBPIXELS / 2) / SUBPIXELS
}

/// This is the depth of an empty pixel. Depth is reversed, so greater values are nearer.
const EMPTY: f32 = f32::NEG_INFINITY;

/// The depth buffers for both ends of an axis, stored one after the other. Each triangle faces one of the two ends.
struct View {
    depth: Vec<f32>,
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
        let depth_change =
            |weights: [i32; 3]| (weights[1] as f32 * (b.z - a.z) + weights[2] as f32 * (c.z - a.z)) / area.abs() as f32;
        let slope = depth_change(slopes);
        for y in rows {
            let weights = edges.map(|(from, to)| edge_function(from, to, centre(columns.start), centre(y)));
            let mut span = 0..columns.end - columns.start;
            for (edge, (from, to)) in edges.into_iter().enumerate() {
                // A pixel centre on an edge belongs to exactly one of the two triangles that share it.
                let deficit = i32::from((from.y, from.x) < (to.y, to.x)) - weights[edge];
                match slopes[edge] {
                    up @ 1.. => span.start = span.start.max((deficit + up - 1) / up),
                    _ if deficit > 0 => span.end = 0,
                    0 => {}
                    down => span.end = span.end.min(deficit / down + 1),
                }
            }
            let first = a.z + depth_change(weights);
            let row = &mut self.depth[(end * SIDE + y as usize) * SIDE + columns.start as usize..];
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
        let (front, back) = self.depth.split_at(SIDE * SIDE);
        let (covered, silhouette) =
            front.iter().zip(back).fold((0u32, 0u32), |(covered, silhouette), (&front, &back)| {
                let [front, back] = [front, back].map(|depth| u32::from(depth > EMPTY));
                (covered + front + back, silhouette + (front | back))
            });
        Counts { shaded: self.shaded, covered: covered as usize, silhouette: silhouette as usize }
    }
}
