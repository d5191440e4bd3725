//! Packs footprints into pages. Each takes the first place where it fits, which may be in a hole of another.

use std::cmp::Reverse;
use std::ops::Range;

use super::Footprint;

/// This many of the largest footprints are nested. The others go on shelves, which takes linear time.
const MAX_NESTED: usize = 1 << 12;

/// The place of a footprint in an atlas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// The index of the page.
    pub page: usize,
    /// The column and the row of the top left cell of the footprint's rectangle, after it is turned.
    pub position: [u32; 2],
    /// The number of quarter turns. Each takes the point (x, y) of a rectangle to (height - y, x).
    pub turns: u8,
}

/// Places footprints on pages of `size` cells so that none overlap, as high on each page as it can.
///
/// It returns `None` if they do not fit on `max_pages`. Without `may_turn`, each keeps its orientation.
///
/// ```
/// use gltfpack_core::atlas::{Footprint, pack};
///
/// let corner = Footprint::new([2, 2], [(0, 0..2), (1, 0..1)]);
/// let places = pack(&[Footprint::new([1, 1], [(0, 0..1)]), corner], [2, 2], 1, false).unwrap();
/// assert_eq!([places[0].position, places[1].position], [[1, 1], [0, 0]]);
/// ```
pub fn pack(footprints: &[Footprint], size: [u32; 2], max_pages: usize, may_turn: bool) -> Option<Vec<Placement>> {
    let mut order = Vec::from_iter(0..footprints.len());
    // A long or hollow footprint is as hard to place as a large one.
    order.sort_by_cached_key(|&index| {
        let [width, height] = footprints[index].size().map(u64::from);
        Reverse(footprints[index].area() + width * height + width.max(height).pow(2) / 4)
    });
    let (nested, shelved) = order.split_at_mut(MAX_NESTED.min(footprints.len()));
    let mut placements = vec![Placement::default(); footprints.len()];
    let mut pages = vec![Page::new(size)];
    for &index in &*nested {
        let shapes = Shape::orientations(&footprints[index], may_turn);
        let mut place = |page: usize| {
            let is_new = page == pages.len();
            pages.resize_with(pages.len() + usize::from(is_new), || Page::new(size));
            let placement = pages[page].insert(&shapes).map(|(position, turns)| Placement { page, position, turns });
            (placement.is_some() || is_new).then_some(placement)
        };
        placements[index] = (0..max_pages).find_map(&mut place)??;
    }

    shelved.sort_by_key(|&index| Reverse(footprints[index].size()[1]));
    let mut next = Placement { page: pages.len() - 1, position: [0, pages.last()?.height], turns: 0 };
    let mut shelf_end = next.position[1];
    for &index in &*shelved {
        let [width, height] = footprints[index].size();
        if next.position[0] + width > size[0] {
            next.position = [0, shelf_end];
        }
        if next.position[1] + height > size[1] {
            next = Placement { page: next.page + 1, ..Placement::default() };
            shelf_end = 0;
        }
        if next.page >= max_pages || width > size[0] || height > size[1] {
            return None;
        }
        placements[index] = next;
        next.position[0] += width;
        shelf_end = shelf_end.max(next.position[1] + height);
    }
    Some(placements)
}

/// One orientation of a footprint.
struct Shape {
    size: [u32; 2],
    /// The longest run comes first, since it is the likeliest to collide. Each of the others is far from those before it.
    runs: Vec<(u32, Range<u32>)>,
    /// This is the mean row of the cells.
    centre: u32,
}

impl Shape {
    fn new(footprint: &Footprint) -> Self {
        let mut runs = footprint.runs().to_vec();
        let longest = runs.iter().max_by_key(|(_, cells)| cells.len()).cloned();
        runs.sort_by_key(|run| (Some(run) != longest.as_ref(), run.0.reverse_bits()));
        let moment: u64 = runs.iter().map(|(row, cells)| u64::from(*row) * cells.len() as u64).sum();
        Self { size: footprint.size(), runs, centre: (moment / footprint.area().max(1)) as u32 }
    }

    fn orientations(footprint: &Footprint, may_turn: bool) -> Vec<Self> {
        match may_turn.then(|| footprint.turned()) {
            Some(turned) => [footprint, &turned, &footprint.reversed(), &turned.reversed()].map(Self::new).into(),
            None => vec![Self::new(footprint)],
        }
    }
}

struct Page {
    size: [u32; 2],
    rows: Vec<Row>,
    /// All rows from this one on are empty.
    height: u32,
}

#[derive(Clone)]
struct Row {
    /// These are the free runs, from left to right.
    gaps: Vec<Range<u32>>,
    longest_gap: usize,
}

impl Page {
    fn new(size: [u32; 2]) -> Self {
        let row = Row { gaps: std::iter::once(0..size[0]).collect(), longest_gap: size[0] as usize };
        Self { size, rows: vec![row; size[1] as usize], height: 0 }
    }

    /// Places the orientation whose centre can lie highest. Returns its position and its index.
    fn insert(&mut self, shapes: &[Shape]) -> Option<([u32; 2], u8)> {
        let mut best = None;
        let mut best_centre = u32::MAX;
        for (shape, turns) in shapes.iter().zip(0..) {
            let rows = (self.size[1] + 1).saturating_sub(shape.size[1]).min(best_centre.saturating_sub(shape.centre));
            if let Some(position) = (0..rows).find_map(|y| Some([self.first_column(shape, y)?, y])) {
                best = Some((position, turns));
                best_centre = position[1] + shape.centre;
            }
        }
        let ([x, y], turns) = best?;
        let shape = &shapes[usize::from(turns)];
        shape.runs.iter().for_each(|(row, cells)| self.rows[(y + row) as usize].take(x + cells.start..x + cells.end));
        self.height = self.height.max(y + shape.size[1]);
        best
    }

    /// Returns the first column at which a shape fits with its top in row `y`. Each run pushes it right until all fit.
    fn first_column(&self, shape: &Shape, y: u32) -> Option<u32> {
        let last = self.size[0].checked_sub(shape.size[0])?;
        let mut x = 0;
        let mut fitting = 0;
        while let Some((row, cells)) = shape.runs.get(fitting) {
            let start = self.rows[(y + row) as usize].first_gap(x + cells.start, cells.len())? - cells.start;
            if start > last {
                return None;
            }
            fitting = if start == x || fitting == 0 { fitting + 1 } else { 0 };
            x = start;
        }
        Some(x)
    }
}

impl Row {
    /// Returns the first column, from `start` on, that is followed by `length` free cells.
    #[inline]
    fn first_gap(&self, start: u32, length: usize) -> Option<u32> {
        if self.longest_gap < length {
            return None;
        }
        let fits = |gap: &&Range<u32>| gap.start.max(start) + length as u32 <= gap.end;
        self.gaps.iter().find(fits).map(|gap| gap.start.max(start))
    }

    fn take(&mut self, cells: Range<u32>) {
        let at = self.gaps.partition_point(|gap| gap.end <= cells.start);
        let rest = [self.gaps[at].start..cells.start, cells.end..self.gaps[at].end];
        self.gaps.splice(at..=at, rest.into_iter().filter(|gap| !gap.is_empty()));
        self.longest_gap = self.gaps.iter().map(ExactSizeIterator::len).max().unwrap_or(0);
    }
}
