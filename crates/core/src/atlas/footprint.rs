//! The cells of a grid that a chart or an island takes.

use std::ops::Range;

use super::{UvTriangle, spans};

/// A set of cells in a rectangle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Footprint {
    size: [u32; 2],
    /// Each run is a row with a range of its cells. They are sorted, and no two touch.
    runs: Vec<(u32, Range<u32>)>,
}

impl Footprint {
    /// Creates a footprint of `size`, which is a width and a height, from runs of cells that may overlap.
    ///
    /// # Panics
    /// Panics if a run is outside the rectangle.
    pub fn new(size: [u32; 2], runs: impl IntoIterator<Item = (u32, Range<u32>)>) -> Self {
        let mut runs = Vec::from_iter(runs.into_iter().filter(|(_, cells)| !cells.is_empty()));
        assert!(runs.iter().all(|(row, cells)| *row < size[1] && cells.end <= size[0]), "a run is outside {size:?}");
        runs.sort_unstable_by_key(|(row, cells)| (*row, cells.start));
        runs.dedup_by(|(row, cells), (kept_row, kept)| {
            let touches = row == kept_row && cells.start <= kept.end;
            kept.end = if touches { kept.end.max(cells.end) } else { kept.end };
            touches
        });
        runs.shrink_to_fit();
        Self { size, runs }
    }

    /// Returns the cells that some triangles touch after they are grown by `margin`. Coordinates are in cells.
    pub fn of_triangles(size: [u32; 2], triangles: impl IntoIterator<Item = UvTriangle>, margin: f32) -> Self {
        Self::new(size, triangles.into_iter().flat_map(|triangle| spans(triangle, margin, 0..size[1], size[0])))
    }

    /// Returns the width and the height of the rectangle.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Returns the runs of cells, from the top left on. No two touch.
    pub fn runs(&self) -> &[(u32, Range<u32>)] {
        &self.runs
    }

    /// Returns the number of cells in the set.
    pub fn area(&self) -> u64 {
        self.runs.iter().map(|(_, cells)| cells.len() as u64).sum()
    }

    /// Returns the footprint after half a turn.
    pub(super) fn reversed(&self) -> Self {
        let [width, height] = self.size;
        let runs =
            self.runs.iter().rev().map(|(row, cells)| (height - 1 - row, width - cells.end..width - cells.start));
        Self { size: self.size, runs: runs.collect() }
    }

    /// Returns the footprint after a quarter turn, which takes the point (x, y) to (height - y, x).
    pub(super) fn turned(&self) -> Self {
        let [width, height] = self.size;
        let mut runs = Vec::new();
        let mut open = vec![0..0; width as usize];
        for (row, cells) in self.runs.iter().rev() {
            let x = height - 1 - row;
            for (y, run) in cells.clone().zip(&mut open[cells.start as usize..]) {
                if run.end != x {
                    runs.push((y, std::mem::replace(run, x..x)));
                }
                run.end += 1;
            }
        }
        Self::new([height, width], runs.into_iter().chain((0..).zip(open)))
    }
}
