//! Rasterizes UV triangles into a grid, conservatively, and adds up the surface that each cell covers.

use std::ops::Range;

use glam::DVec2;
use gltfpack_texture::Wrap;

/// Rasterization may visit this many cells for each cell of the grid and for each triangle. Triangles that overlap or
/// repeat more than that nearly always sample the whole image.
const VISITS: usize = 32;
/// A coordinate beyond this many cells is too coarse in a 32-bit float to name one.
const MAX_COORDINATE: f64 = (1 << 23) as f64;
/// A weight differs from the median by at most this factor, so that a label with dense texels is not given up.
const MAX_WEIGHT_RATIO: f32 = 3.0;

pub(super) struct UvGrid {
    size: [usize; 2],
    /// This is the surface per cell of all triangles that hold each cell's centre.
    densities: Vec<f32>,
    /// This is positive for each cell that a triangle touches. It stands in for the density where that is lower, as it is
    /// under a face that maps to a point or a line.
    touches: Vec<f32>,
    /// This is `None` once a triangle could not be rasterized.
    visits_left: Option<usize>,
    /// These are the sums of the triangles' areas in the world and in UV space.
    areas: [f64; 2],
}

impl UvGrid {
    pub(super) fn new(size: [u32; 2]) -> Self {
        let size = size.map(|side| side as usize);
        let cells = size[0] * size[1];
        Self {
            size,
            densities: vec![0.0; cells],
            touches: vec![0.0; cells],
            visits_left: Some(VISITS * cells),
            areas: [0.0; 2],
        }
    }

    /// Adds a triangle that covers `area` in the world. A line or a point repeats a corner.
    pub(super) fn add(&mut self, uvs: [DVec2; 3], area: f64, wrap: [Wrap; 2]) {
        let uv_area = (uvs[1] - uvs[0]).perp_dot(uvs[2] - uvs[0]).abs() / 2.0;
        if uv_area > 0.0 {
            self.areas = [self.areas[0] + area, self.areas[1] + uv_area];
        }
        self.visits_left = self.visits_left.and_then(|visits| self.rasterize(uvs, area, wrap, visits + VISITS));
    }

    /// Returns how many of the `visits` are left, or `None` if they are used up or the UVs are not finite.
    fn rasterize(&mut self, uvs: [DVec2; 3], area: f64, wrap: [Wrap; 2], mut visits: usize) -> Option<usize> {
        let triangle = Triangle::new(uvs.map(|uv| uv * DVec2::from(self.size.map(|side| side as f64))))?;
        let [top, middle, bottom] = triangle.0;
        let inner_cells = (middle - top).perp_dot(bottom - top).abs() / 2.0;
        let border_cells = (top.max(middle).max(bottom) - top.min(middle).min(bottom)).element_sum() + 1.0;
        let density = (area / inner_cells) as f32;
        let touch = ((area / (inner_cells + border_cells)) as f32).max(f32::MIN_POSITIVE);

        for y in cells_between(top.y, bottom.y) {
            let columns = self.distinct_columns(triangle.span_of_row(y as f64), wrap[0]);
            visits = visits.checked_sub(columns.len())?;
            let centres = triangle.centres_of_row(y as f64);
            let row = wrapped(y, self.size[1], wrap[1]) * self.size[0];
            for x in columns {
                let cell = row + wrapped(x, self.size[0], wrap[0]);
                self.touches[cell] = self.touches[cell].max(touch);
                if centres.contains(&(x as f64 + 0.5)) {
                    self.densities[cell] += density;
                }
            }
        }
        Some(visits)
    }

    /// Returns the columns between two coordinates, less those that only repeat the others.
    fn distinct_columns(&self, [left, right]: [f64; 2], wrap: Wrap) -> Range<isize> {
        let width = self.size[0] as f64;
        match wrap {
            Wrap::Clamp => cells_between(left.clamp(0.0, width), right.clamp(0.0, width)),
            Wrap::Repeat => cells_between(left, right.min(left + width)),
            Wrap::Mirror => cells_between(left, right.min(left + 2.0 * width)),
        }
    }

    /// Returns the mean area in the world of a unit square of UVs.
    pub(super) fn area_of_image(&self) -> Option<f64> {
        Some(self.areas[0] / self.areas[1]).filter(|area| area.is_normal())
    }

    /// Returns the weight of each cell, which grows with the root of its surface, and is zero if nothing touches it.
    /// Returns `None` if the grid is incomplete.
    pub(super) fn into_weights(self) -> Option<Vec<f32>> {
        self.visits_left?;
        let mut cells = self.touches;
        cells.iter_mut().zip(self.densities).for_each(|(cell, density)| *cell = cell.max(density).min(f32::MAX));
        let mut sampled = Vec::from_iter(cells.iter().copied().filter(|&cell| cell > 0.0));
        if let Some(last) = sampled.len().checked_sub(1) {
            let median = *sampled.select_nth_unstable_by(last / 2, f32::total_cmp).1;
            let weight = |surface: f32| (surface / median).sqrt().clamp(1.0 / MAX_WEIGHT_RATIO, MAX_WEIGHT_RATIO);
            cells.iter_mut().filter(|cell| **cell > 0.0).for_each(|cell| *cell = weight(*cell));
        }
        Some(cells)
    }
}

/// Returns the cells that a range of coordinates overlaps, which are at least one.
fn cells_between(low: f64, high: f64) -> Range<isize> {
    let first = low.floor() as isize;
    first..(high.ceil() as isize).max(first + 1)
}

fn wrapped(cell: isize, length: usize, wrap: Wrap) -> usize {
    if (0..length as isize).contains(&cell) { cell as usize } else { wrap.apply(cell, length) }
}

/// The corners of a triangle in units of cells, from the top to the bottom.
struct Triangle([DVec2; 3]);

impl Triangle {
    fn new(mut corners: [DVec2; 3]) -> Option<Self> {
        corners.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
        corners.iter().all(|corner| corner.abs().cmplt(DVec2::splat(MAX_COORDINATE)).all()).then_some(Self(corners))
    }

    /// Returns the left and the right edge at the height `y`, unless the triangle is above or below it.
    fn span_at(&self, y: f64) -> Option<[f64; 2]> {
        let [top, middle, bottom] = self.0;
        let crossing = |from: DVec2, to: DVec2| from.x + (to.x - from.x) * ((y - from.y) / (to.y - from.y));
        (top.y..bottom.y).contains(&y).then(|| {
            let long = crossing(top, bottom);
            let short = if y < middle.y { crossing(top, middle) } else { crossing(middle, bottom) };
            [long.min(short), long.max(short)]
        })
    }

    /// Returns the extent of the part within the row of cells that starts at `y`.
    fn span_of_row(&self, y: f64) -> [f64; 2] {
        let corners = self.0.iter().filter(|corner| (y..=y + 1.0).contains(&corner.y)).map(|corner| [corner.x; 2]);
        let spans = corners.chain(self.span_at(y)).chain(self.span_at(y + 1.0));
        spans.fold([f64::INFINITY, f64::NEG_INFINITY], |a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// Returns the part of a row's centre line that is inside. Of two triangles with a shared edge, one gets each point.
    fn centres_of_row(&self, y: f64) -> Range<f64> {
        self.span_at(y + 0.5).map_or(0.0..0.0, |[left, right]| left..right)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the cells of a grid of 4×4 that a triangle touches. Its corners are in units of cells.
    fn touched(corners: [[f64; 2]; 3], wrap: Wrap) -> Option<String> {
        let mut grid = UvGrid::new([4, 4]);
        grid.add(corners.map(|corner| DVec2::from(corner) / 4.0), 1.0, [wrap; 2]);
        let row = |row: &[f32]| String::from_iter(row.iter().map(|&weight| if weight > 0.0 { '#' } else { '.' }));
        Some(Vec::from_iter(grid.into_weights()?.chunks(4).map(row)).join(" "))
    }

    #[test]
    fn every_cell_that_a_triangle_a_line_or_a_point_touches_is_sampled() {
        let cases = [
            ([[0.0, 0.0], [3.0, 0.0], [0.0, 3.0]], Wrap::Repeat, "###. ##.. #... ...."),
            ([[0.5, 0.2], [3.5, 1.5], [3.5, 1.5]], Wrap::Repeat, "###. ..## .... ...."),
            ([[0.5, 2.0], [2.5, 2.0], [1.0, 2.0]], Wrap::Repeat, ".... .... ###. ...."),
            ([[5.5, -0.5]; 3], Wrap::Repeat, ".... .... .... .#.."),
            ([[5.5, -0.5]; 3], Wrap::Mirror, "..#. .... .... ...."),
            ([[5.5, -0.5]; 3], Wrap::Clamp, "...# .... .... ...."),
            ([[0.0, 1.0], [4e5, 1.0], [0.0, 2.0]], Wrap::Repeat, ".... #### .... ...."),
        ];
        for (corners, wrap, expected) in cases {
            assert_eq!(touched(corners, wrap).as_deref(), Some(expected), "{corners:?} {wrap:?}");
        }
    }

    #[test]
    fn huge_tiling_and_invalid_uvs_give_no_result() {
        for far in [1e6, 1e30, f64::NAN] {
            assert_eq!(touched([[0.0, 0.0], [far, 0.0], [0.0, far]], Wrap::Repeat), None);
        }
    }

    #[test]
    fn weights_follow_the_root_of_the_surface_within_limits() {
        let mut grid = UvGrid::new([6, 1]);
        for (cell, area) in [1.0, 1.0, 4.0, 1e4, 0.0].into_iter().enumerate() {
            let [left, right] = [cell, cell + 1].map(|edge| edge as f64 / 6.0);
            for corners in [[[left, 0.0], [right, 0.0], [left, 1.0]], [[right, 0.0], [right, 1.0], [left, 1.0]]] {
                grid.add(corners.map(DVec2::from), area, [Wrap::Repeat; 2]);
            }
        }
        assert_eq!(grid.into_weights().unwrap(), [1.0, 1.0, 2.0, 3.0, 1.0 / 3.0, 0.0]);
    }
}
