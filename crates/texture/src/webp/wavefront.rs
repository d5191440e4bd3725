//! Codes the macroblocks of an image in parallel, each after the neighbours that predict it.
//!
//! The image is cut into tiles that lean to the left by one macroblock in each row, so a tile needs only tiles to its
//! left and above it. The tiles of a diagonal run together, and the rates are updated between diagonals. Nothing
//! depends on the number of threads.

use std::ops::Range;

use rayon::prelude::*;

use super::rates::Statistics;

const TILE_COLUMNS: usize = 8;
const TILE_ROWS: usize = 4;

/// The rows of an image's macroblocks.
pub(super) type Grid<T> = Vec<Vec<T>>;

/// The macroblocks that are coded before a macroblock and touch it. Those outside the image are `None`.
pub(super) struct Neighbours<'a, T> {
    pub(super) left: Option<&'a T>,
    pub(super) above_left: Option<&'a T>,
    pub(super) above: Option<&'a T>,
    pub(super) above_right: Option<&'a T>,
}

impl<'a, T> Neighbours<'a, T> {
    pub(super) fn map<U>(&self, part: impl Fn(&'a T) -> &'a U) -> Neighbours<'a, U> {
        Neighbours {
            left: self.left.map(&part),
            above_left: self.above_left.map(&part),
            above: self.above.map(&part),
            above_right: self.above_right.map(&part),
        }
    }

    /// Returns a value of the macroblocks above and to the left, or the default outside the image.
    pub(super) fn context<U: Default>(&self, value: impl Fn(&'a T) -> U) -> [U; 2] {
        [self.above, self.left].map(|neighbour| neighbour.map(&value).unwrap_or_default())
    }
}

/// Codes the luma or the chroma of macroblocks.
pub(super) trait Pass: Sync {
    type Macroblock: Send + Sync;
    /// The bits that each choice is expected to take.
    type Model: Sync;

    fn model(&self, statistics: &Statistics) -> Self::Model;

    /// Codes the macroblock in a column and a row, and adds its choices to `statistics`.
    fn code(
        &self,
        model: &Self::Model,
        at: [usize; 2],
        neighbours: &Neighbours<Self::Macroblock>,
        statistics: &mut Statistics,
    ) -> Self::Macroblock;
}

/// Codes a grid of `columns` by `rows` macroblocks.
pub(super) fn run<P: Pass>(pass: &P, [columns, rows]: [usize; 2]) -> Grid<P::Macroblock> {
    let mut statistics = Statistics::default();
    let mut grid: Grid<P::Macroblock> = (0..rows).map(|_| Vec::with_capacity(columns)).collect();
    let mut diagonal = 0;
    while grid[rows - 1].len() < columns {
        diagonal += 1;
        let end = |y: usize| (diagonal * TILE_COLUMNS).saturating_sub(y / TILE_ROWS * TILE_COLUMNS + y).min(columns);
        let bands = (0..rows).step_by(TILE_ROWS).map(|top| top..rows.min(top + TILE_ROWS));
        let bands = Vec::from_iter(bands.filter(|band| band.clone().any(|y| grid[y].len() < end(y))));
        let model = pass.model(&statistics);
        let tiles: Vec<_> = bands.par_iter().map(|band| code_tile(pass, &model, &grid, band.clone(), end)).collect();
        for (band, (tile, tile_statistics)) in bands.into_iter().zip(tiles) {
            grid[band].iter_mut().zip(tile).for_each(|(row, macroblocks)| row.extend(macroblocks));
            statistics.add(&tile_statistics);
        }
    }
    grid
}

/// Continues each row of a `band` up to its `end`.
fn code_tile<P: Pass>(
    pass: &P,
    model: &P::Model,
    grid: &Grid<P::Macroblock>,
    band: Range<usize>,
    end: impl Fn(usize) -> usize,
) -> (Grid<P::Macroblock>, Statistics) {
    let mut tile: Grid<P::Macroblock> = band.clone().map(|_| Vec::with_capacity(TILE_COLUMNS)).collect();
    let mut statistics = Statistics::default();
    for y in band.clone() {
        for x in grid[y].len()..end(y) {
            let get = |right: isize, down: isize| {
                let (x, y) = (x.checked_add_signed(right)?, y.checked_add_signed(down)?);
                grid[y].get(x).or_else(|| tile[y.checked_sub(band.start)?].get(x - grid[y].len()))
            };
            let neighbours =
                Neighbours { left: get(-1, 0), above_left: get(-1, -1), above: get(0, -1), above_right: get(1, -1) };
            let macroblock = pass.code(model, [x, y], &neighbours, &mut statistics);
            tile[y - band.start].push(macroblock);
        }
    }
    (tile, statistics)
}
