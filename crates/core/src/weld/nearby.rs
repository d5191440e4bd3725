//! Welds vertices within a distance, using a spatial hash.

use std::iter::successors;

use crate::duplicates::Hash;
use crate::mesh::{self, NONE};
use crate::{Remap, Vectors};

/// A cell's side is this many tolerances. A vertex's search then covers 3.4 cells on average, and 8 at most.
const CELL_SIDE: f64 = 4.0;

/// At most this many kept vertices are tried per cell. Without a limit, many close vertices that the caller keeps apart
/// would take quadratic time.
const MAX_TRIES: usize = 256;

/// Merges each vertex into the first earlier, kept vertex that is at most `tolerance` away and that
/// `same(kept, vertex)` accepts. A vertex is compared only with kept vertices, so none moves by more than `tolerance`.
///
/// A tolerance of 0 merges only equal positions. Non-finite positions never merge. Where more than 256 kept vertices
/// lie within a few tolerances, only the latest 256 are tried.
///
/// ```
/// let positions = [0.0, 0.001, 0.002, 1.0].map(|x| [x, 0.0, 0.0]);
/// let colors = [7, 7, 8, 7];
/// let remap = gltfpack_core::weld::within(&positions, 0.01, |a, b| colors[a as usize] == colors[b as usize]);
/// assert_eq!(remap.table(), [0, 0, 1, 2]);
/// ```
///
/// # Panics
/// Panics if `tolerance` is negative or not finite.
pub fn within<'a>(
    positions: impl Into<Vectors<'a, 3>>,
    tolerance: f32,
    mut same: impl FnMut(u32, u32) -> bool,
) -> Remap {
    merge(&positions.into().packed(), tolerance, &mut same)
}

fn merge(positions: &[[f32; 3]], tolerance: f32, same: &mut dyn FnMut(u32, u32) -> bool) -> Remap {
    assert!(tolerance >= 0.0 && tolerance.is_finite(), "the tolerance must be finite and not negative");
    mesh::check_count(positions.len());
    if tolerance == 0.0 {
        return merge_coincident(positions, same);
    }
    let tolerance = f64::from(tolerance);
    let mut grid = Grid::new(positions.len(), tolerance);
    let representative = |(vertex, position): (u32, &[f32; 3])| {
        if !position.iter().all(|value| value.is_finite()) {
            return vertex;
        }
        let cells = position.map(|value| grid.cells_along_axis(value.into()));
        let is_near = |kept: u32| squared_distance(positions[kept as usize], *position) <= tolerance * tolerance;
        let first = grid.vertices_in(cells).filter(|&kept| is_near(kept) && same(kept, vertex)).min();
        first.unwrap_or_else(|| {
            grid.insert(cells.map(|[home, _]| home), vertex);
            vertex
        })
    };
    Remap::from_representatives((0..).zip(positions).map(representative).collect())
}

/// Merges equal positions without a grid. The kept vertices at each position form a linked list from the first one.
fn merge_coincident(positions: &[[f32; 3]], same: &mut dyn FnMut(u32, u32) -> bool) -> Remap {
    let mut representatives = super::leaders_by_position(positions);
    let mut later = vec![NONE; positions.len()];
    for (vertex, representative) in
        (0..).zip(&mut representatives).filter(|(vertex, representative)| vertex != *representative)
    {
        let first = std::mem::replace(representative, vertex);
        if !positions[vertex as usize].iter().all(|value| value.is_finite()) {
            continue;
        }
        let kept = successors(Some(first), |&kept| Some(later[kept as usize]).filter(|&next| next != NONE));
        // The list has the first vertex and then the others from latest to earliest, so the last accepted one is the
        // earliest.
        let mut accepted = kept.take(MAX_TRIES).filter(|&kept| same(kept, vertex));
        match accepted.next() {
            Some(kept) => *representative = if kept == first { kept } else { accepted.last().unwrap_or(kept) },
            None => later[vertex as usize] = std::mem::replace(&mut later[first as usize], vertex),
        }
    }
    Remap::from_representatives(representatives)
}

fn squared_distance(a: [f32; 3], b: [f32; 3]) -> f64 {
    (0..3).map(|axis| f64::from(a[axis]) - f64::from(b[axis])).map(|offset| offset * offset).sum()
}

/// The kept vertices, in one linked list for each cell hash.
struct Grid {
    tolerance: f64,
    latest: Vec<u32>,
    earlier: Vec<u32>,
}

impl Grid {
    fn new(vertex_count: usize, tolerance: f64) -> Self {
        Self {
            tolerance,
            latest: vec![NONE; (vertex_count * 2).next_power_of_two()],
            earlier: vec![NONE; vertex_count],
        }
    }

    /// Returns the cell of a coordinate, and the other cell within the tolerance or else the same cell again. Cells are
    /// identified by the bits of a float, because no integer spans every ratio of coordinate to tolerance.
    fn cells_along_axis(&self, value: f64) -> [u64; 2] {
        let cell = |value: f64| {
            let cell = (value / (self.tolerance * CELL_SIDE)).round();
            if cell == 0.0 { 0 } else { cell.to_bits() }
        };
        let [below, home, above] = [value - self.tolerance, value, value + self.tolerance].map(cell);
        [home, if below == home { above } else { below }]
    }

    fn list(&self, cell: [u64; 3]) -> usize {
        cell.into_iter().fold(Hash::FIXED, Hash::word).finish() as usize & (self.latest.len() - 1)
    }

    fn insert(&mut self, cell: [u64; 3], vertex: u32) {
        let list = self.list(cell);
        self.earlier[vertex as usize] = std::mem::replace(&mut self.latest[list], vertex);
    }

    fn vertices_in(&self, cells: [[u64; 2]; 3]) -> impl Iterator<Item = u32> {
        let [xs, ys, zs] = cells.map(|pair| pair.into_iter().take(if pair[0] == pair[1] { 1 } else { 2 }));
        let columns = xs.flat_map(move |x| ys.clone().map(move |y| (x, y)));
        columns.flat_map(move |(x, y)| zs.clone().map(move |z| [x, y, z])).flat_map(move |cell| {
            let valid = |vertex: u32| (vertex != NONE).then_some(vertex);
            successors(valid(self.latest[self.list(cell)]), move |&vertex| valid(self.earlier[vertex as usize]))
                .take(MAX_TRIES)
        })
    }
}
