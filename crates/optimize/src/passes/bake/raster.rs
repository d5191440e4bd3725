//! Visits the texels of an atlas that its triangles cover.

use std::sync::atomic::{AtomicU32, Ordering};

use glam::Vec2;
use gltfpack_core::atlas::{UvTriangle, nearest_weights, spans};
use gltfpack_document::{Attribute, Geometry};
use gltfpack_texture::{Pixels, fill_gaps};
use rayon::prelude::*;

use super::layout::gutter;

/// One parallel task shades this many rows.
const BAND_ROWS: u32 = 16;

/// Texels are shaded up to this far from a triangle.
fn margin(side: u32) -> f32 {
    2.0 * gutter(side)
}

/// The triangles of one page of an atlas.
pub(super) struct Raster {
    side: u32,
    triangles: Vec<Triangle>,
    /// Each band of rows has the indices of the triangles that reach it.
    bands: Vec<Vec<u32>>,
}

/// A triangle in texture space.
pub(super) struct Triangle {
    /// This is the index of the geometry.
    pub(super) geometry: usize,
    /// This is the index of the triangle in that geometry.
    pub(super) index: u32,
    /// The corners are in texels.
    corners: UvTriangle,
}

impl Triangle {
    /// Returns the barycentric coordinates of the point that is nearest to a position in texels.
    pub(super) fn weights_at(&self, position: Vec2) -> [f32; 3] {
        nearest_weights(self.corners, position.into())
    }

    /// Returns the area in texels.
    pub(super) fn area(&self) -> f32 {
        let [a, b, c] = self.corners.map(Vec2::from);
        (b - a).perp_dot(c - a).abs() / 2.0
    }

    fn squared_distance(&self, position: Vec2) -> f32 {
        let [a, b, c] = self.corners.map(|corner| Vec2::from(corner) - position);
        let [u, v, w] = self.weights_at(position);
        (a * u + b * v + c * w).length_squared()
    }
}

impl Raster {
    /// Takes some geometries, each with the UV set that holds its charts.
    pub(super) fn new<'a>(geometries: impl Iterator<Item = (&'a Geometry, u32)>, side: u32) -> Self {
        let mut raster =
            Self { side, triangles: Vec::new(), bands: vec![Vec::new(); side.div_ceil(BAND_ROWS) as usize] };
        for (number, (geometry, uv_set)) in geometries.enumerate() {
            let uvs = geometry.attributes[&Attribute::TexCoord(uv_set)].vectors::<2>();
            for (index, vertices) in (0..).zip(geometry.index_list().as_chunks::<3>().0) {
                let corners = vertices.map(|vertex| uvs[vertex as usize].map(|value| value * side as f32));
                let [a, b, c] = corners.map(|[_, y]| y);
                let [first, last] = [a.min(b).min(c) - margin(side), a.max(b).max(c) + margin(side)]
                    .map(|y| (y as u32).min(side - 1) / BAND_ROWS);
                (first..=last).for_each(|band| raster.bands[band as usize].push(raster.triangles.len() as u32));
                raster.triangles.push(Triangle { geometry: number, index, corners });
            }
        }
        raster
    }

    /// Returns `N` images. `shade` gets the centre of each texel that a triangle or its gutter covers, with the nearest
    /// triangle. The other texels are blended from those. `advance` receives the completed ratio.
    pub(super) fn shade<const N: usize>(
        &self,
        advance: &(dyn Fn(f32) + Sync),
        shade: impl Fn(&Triangle, Vec2) -> [[u8; 4]; N] + Sync,
    ) -> [Pixels; N] {
        let count = (self.side as usize).pow(2);
        let band_length = (self.side * BAND_ROWS) as usize;
        let mut texels = vec![[[0; 4]; N]; count];
        let mut is_covered = vec![false; count];
        let done = AtomicU32::new(0);
        let bands = texels.par_chunks_mut(band_length).zip(is_covered.par_chunks_mut(band_length));
        bands.enumerate().with_max_len(1).for_each(|(band, (texels, is_covered))| {
            let top = band as u32 * BAND_ROWS;
            let centre =
                |at: usize| Vec2::new((at as u32 % self.side) as f32, (top + at as u32 / self.side) as f32) + 0.5;
            let mut nearest = vec![(f32::INFINITY, None); texels.len()];
            for triangle in self.bands[band].iter().map(|&index| &self.triangles[index as usize]) {
                for (row, columns) in
                    spans(triangle.corners, margin(self.side), top..self.side.min(top + BAND_ROWS), self.side)
                {
                    for at in columns.map(|column| ((row - top) * self.side + column) as usize) {
                        let distance = triangle.squared_distance(centre(at));
                        if distance < nearest[at].0 {
                            nearest[at] = (distance, Some(triangle));
                        }
                    }
                }
            }
            for (at, triangle) in
                nearest.into_iter().enumerate().filter_map(|(at, (_, triangle))| Some((at, triangle?)))
            {
                texels[at] = shade(triangle, centre(at));
                is_covered[at] = true;
            }
            advance((done.fetch_add(1, Ordering::Relaxed) + 1) as f32 / self.bands.len() as f32);
        });
        std::array::from_fn(|image| {
            let mut pixels = Pixels::new([self.side; 2], texels.par_iter().map(|texel| texel[image]).collect());
            fill_gaps(&mut pixels, is_covered.clone());
            pixels
        })
    }
}
