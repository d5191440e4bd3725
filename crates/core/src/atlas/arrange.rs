//! Finds the largest scale at which charts fit an atlas.

use glam::{UVec2, Vec2};

use super::{Chart, Footprint, Placement, pack};
use crate::parallel::*;

/// Charts are packed on a grid with about this many cells along a side, unless they are too many for that.
const GRID_SIDE: u32 = 512;
/// A typical chart has at least this many cells along a side, as far as the texels allow.
const MIN_CHART_CELLS: u32 = 24;
/// At most this ratio of a page goes to the gutters that charts of no size would have. More charts get more pages.
const MAX_GUTTER_RATIO: f64 = 0.4;
/// The first scale that is tried would fill this ratio of the pages.
const FIRST_FILL: f64 = 0.72;
/// Scales are tried in steps of this factor, until one fits and the next does not.
const COARSE_STEP: f64 = 1.08;
/// That interval is then divided in three this many times. The two tries of a round run in parallel.
const ROUNDS: usize = 2;

/// Scales all charts alike, and packs them as tightly as it can into square pages of `side` texels. Returns the number
/// of pages, which is one unless there are too many charts.
///
/// Afterwards the UVs are from 0 to 1. Each chart has a margin of `gutter` texels to itself.
///
/// # Panics
/// Panics if `gutter` is negative, or more than an eighth of `side`, or if `side` is less than 16.
pub fn arrange(charts: &mut [Chart], side: u32, gutter: f32) -> usize {
    assert!(
        side >= 16 && (0.0..=side as f32 / 8.0).contains(&gutter),
        "a gutter of {gutter} does not suit {side} texels"
    );
    let cells = (charts.len().isqrt() as u32 * MIN_CHART_CELLS).max(GRID_SIDE).min(side);
    let margin = gutter * cells as f32 / side as f32;
    let page_area = f64::from(cells).powi(2);
    let gutters = charts.len() as f64 * f64::from(2.0 * margin + 1.0).ceil().powi(2);
    let pages = ((gutters / (MAX_GUTTER_RATIO * page_area)).ceil() as usize).max(1);
    let extent = |chart: &Chart| chart.uvs.as_flattened().iter().fold(Vec2::ZERO, |max, &uv| max.max(uv.into()));
    let mut grid = Grid { extents: charts.iter().map(extent).collect(), charts, cells, margin, pages };

    let area: f64 = charts.iter().map(Chart::area).sum();
    let longest = grid.extents.iter().map(|extent| extent.max_element()).fold(f32::MIN_POSITIVE, f32::max);
    let limit = 4.0 * f64::from(cells) / f64::from(longest);
    let first = (FIRST_FILL * (pages as f64 * page_area - gutters) / area.max(f64::MIN_POSITIVE)).sqrt().min(limit);
    let Layout { scale, placements } = grid.search(first, limit);

    let transforms = Vec::from_iter((0..charts.len()).map(|chart| grid.scale_and_size(chart, scale)));
    for ((chart, (scale, size)), placement) in charts.iter_mut().zip(transforms).zip(&placements) {
        chart.page = placement.page;
        chart.map_uvs(|uv| {
            let turn = |(uv, size): (Vec2, Vec2), _| (Vec2::new(size.y - uv.y, uv.x), Vec2::new(size.y, size.x));
            let (turned, _) = (0..placement.turns).fold((uv * scale + margin, size.as_vec2()), turn);
            (turned + UVec2::from(placement.position).as_vec2()) / cells as f32
        });
    }
    placements.iter().map(|placement| placement.page + 1).max().unwrap_or(0)
}

struct Grid<'a> {
    charts: &'a [Chart],
    extents: Vec<Vec2>,
    cells: u32,
    margin: f32,
    pages: usize,
}

struct Layout {
    scale: f64,
    placements: Vec<Placement>,
}

impl Grid<'_> {
    /// Returns the scale of a chart, which is lower if it would be longer than a page, and its size in cells.
    fn scale_and_size(&self, chart: usize, scale: f64) -> (f32, UVec2) {
        let room = self.cells as f32 - 2.0 * self.margin - 1.0;
        let scale = (scale as f32).min(room / self.extents[chart].max_element()).min(f32::MAX);
        (scale, (self.extents[chart] * scale + 2.0 * self.margin).as_uvec2() + 1)
    }

    fn layout(&self, scale: f64) -> Option<Layout> {
        let footprint = |chart: usize| {
            let (scale, size) = self.scale_and_size(chart, scale);
            let in_cells = |uv: [f32; 2]| (Vec2::from(uv) * scale + self.margin).into();
            Footprint::of_triangles(
                size.into(),
                self.charts[chart].uvs.iter().map(|uvs| uvs.map(in_cells)),
                self.margin,
            )
        };
        let footprints: Vec<Footprint> = (0..self.charts.len()).into_par_iter().map(footprint).collect();
        if footprints.iter().map(Footprint::area).sum::<u64>() > self.pages as u64 * u64::from(self.cells).pow(2) {
            return None;
        }
        Some(Layout { scale, placements: pack(&footprints, [self.cells; 2], self.pages, true)? })
    }

    /// Returns the layout with the larger of two scales if that fits, and otherwise the one with the smaller.
    fn better_of(&self, [smaller, larger]: [f64; 2]) -> Option<Layout> {
        let (smaller, larger) = join(|| self.layout(smaller), || self.layout(larger));
        larger.or(smaller)
    }

    fn search(&mut self, first: f64, limit: f64) -> Layout {
        /// Below this ratio of the first scale, the charts are too many for the pages.
        const MIN_RATIO: f64 = 0.05;
        let mut tried = first;
        let mut best = loop {
            match self.better_of([tried / COARSE_STEP, tried]) {
                Some(layout) => break layout,
                None if tried < MIN_RATIO * first => (self.pages, tried) = (2 * self.pages, first),
                None => tried /= COARSE_STEP * COARSE_STEP,
            }
        };
        while best.scale >= tried && tried >= first && best.scale < limit {
            tried = best.scale * COARSE_STEP * COARSE_STEP;
            best = self.better_of([best.scale * COARSE_STEP, tried]).unwrap_or(best);
        }
        let mut step = COARSE_STEP - 1.0;
        for _ in 0..ROUNDS {
            step /= 3.0;
            best = self.better_of([1.0, 2.0].map(|steps| best.scale * (1.0 + steps * step))).unwrap_or(best);
        }
        best
    }
}
