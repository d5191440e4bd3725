//! Builds strips by walking over shared edges, within a window of the triangle list.
//!
//! A strip leaves its triangles to the left and to the right in turn. Taking the same side twice costs one more index,
//! and a new strip costs three or four. So the walk goes straight on where it can, and starts where few neighbours are
//! left, as in Evans, Skiena and Varshney, "Optimizing Triangle Strips for Fast Rendering" (1996).

use std::hint::select_unpredictable;

use super::{Join, Options};
use crate::corners::{CornerTable, next, previous};
use crate::mesh::{self, NONE, Triangle};
use crate::opposite_edges::OppositeEdges;

/// This many triangles are processed at a time, so that their tables stay in the CPU cache.
const BATCH: usize = 1 << 12;
/// This many triangles are tried as the start of a strip.
const SEEDS_TRIED: u32 = 8;

pub(super) fn strip(triangles: &[Triangle], vertex_count: usize, options: &Options) -> Vec<u32> {
    let mut strip = Vec::with_capacity(triangles.len() * 2);
    let mut start = 0;
    let is_nondegenerate = |&triangle: &Triangle| mesh::all_distinct(triangle);
    for batch in triangles.chunks(BATCH) {
        mesh::check_range(batch.as_flattened(), vertex_count);
        let corners = match batch.iter().all(is_nondegenerate) {
            true => CornerTable::new(batch),
            false => CornerTable::new(&Vec::from_iter(batch.iter().copied().filter(is_nondegenerate))),
        };
        let opposites = OppositeEdges::nearby(&corners);
        let window_end = (u32::from(options.lookahead) + 1) * 4;
        let mut walk = Walk { corners, opposites, window_end, earliest: 0, strip, start };
        while let Some(seed) = walk.seed() {
            let entry = walk.begin(seed, options.join);
            walk.follow(entry);
        }
        strip = walk.strip;
        start = walk.start;
    }
    strip
}

struct Walk {
    corners: CornerTable,
    opposites: OppositeEdges,
    /// Only corners below this may be emitted. It advances by one triangle for each emitted triangle.
    window_end: u32,
    /// All triangles before this corner have been emitted.
    earliest: u32,
    strip: Vec<u32>,
    /// The strip was last restarted at this index.
    start: usize,
}

impl Walk {
    /// Returns whether a corner's triangle may be emitted after `later` more triangles.
    #[inline]
    fn is_ready(&self, corner: u32, later: u32) -> bool {
        self.corners.is_live(corner) & (corner < self.window_end + 4 * later)
    }

    #[inline]
    fn has_ready_neighbour(&self, edge: u32, later: u32) -> bool {
        self.is_ready(self.opposites.opposite(edge), later)
    }

    /// Returns the first live triangle with at most one live neighbour, or else the first live triangle.
    #[inline]
    fn seed(&mut self) -> Option<u32> {
        let mut live = (self.earliest..self.corners.sentinel()).step_by(4).filter(|&first| self.corners.is_live(first));
        let first = live.next()?;
        let live_neighbours =
            |first: u32| (0..3).map(|side| u32::from(self.has_ready_neighbour(first + side, 1))).sum::<u32>();
        let seed = match live_neighbours(first) {
            0 | 1 => first,
            _ => (first + 4..self.window_end.min(first + 4 * SEEDS_TRIED))
                .step_by(4)
                .find(|&other| {
                    other < self.corners.sentinel() && self.corners.is_live(other) && live_neighbours(other) < 2
                })
                .unwrap_or(first),
        };
        self.earliest = first;
        Some(seed)
    }

    /// Returns whether the next triangle's free exit is the edge after its entry, rather than the edge before it.
    #[inline]
    fn is_even(&self) -> bool {
        (self.strip.len() - self.start).is_multiple_of(2)
    }

    /// Writes the first edge of a new strip, and returns it.
    fn begin(&mut self, seed: u32, join: Join) -> u32 {
        let last = self.strip.last().copied();
        if join == Join::Restart && last.is_some() {
            self.strip.push(NONE);
            self.start = self.strip.len();
        }
        // A degenerate join takes two indices or none, so the parity is known by now.
        let is_even = self.is_even();
        let ends = |entry: u32| {
            if is_even { [entry, next(entry)] } else { [next(entry), entry] }.map(|corner| self.corners.vertex(corner))
        };
        let score = |entry: u32| {
            let second = self.opposites.opposite(exit_edge(entry, is_even));
            let continues = self.is_ready(second, 1);
            let runs_straight = continues
                & self.has_ready_neighbour(exit_edge(select_unpredictable(continues, second, entry), !is_even), 2);
            let touches = (join == Join::Degenerate) & (Some(ends(entry)[0]) == last);
            8 * u32::from(continues) + 4 * u32::from(touches) + 2 * u32::from(runs_straight)
        };
        let best = (0..3).map(|side| score(seed + side) << 2 | (2 - side)).fold(0, u32::max);
        let entry = seed + 2 - best % 4;
        let [first, second] = ends(entry);
        if let Some(last) = last.filter(|&last| join == Join::Degenerate && last != first) {
            self.strip.extend([last, first]);
        }
        self.strip.extend([first, second]);
        entry
    }

    /// Emits the triangle behind an entry edge, and all that follow it in the strip.
    fn follow(&mut self, mut entry: u32) {
        loop {
            let [_, _, apex] = self.corners.emit(entry);
            self.window_end += 4;
            let is_even = self.is_even();
            let [straight, turn] = [is_even, !is_even].map(|side| self.opposites.opposite(exit_edge(entry, side)));
            let goes_straight = self.is_ready(straight, 0);
            let may_turn = self.is_ready(turn, 0);
            // Whether the strip turns is unpredictable, so the extra index for a turn is always written.
            let turns = may_turn & !goes_straight;
            let len = self.strip.len();
            self.strip.extend([select_unpredictable(turns, self.strip[len - 2], apex), apex]);
            self.strip.truncate(len + 1 + usize::from(turns));
            if !(goes_straight | may_turn) {
                return;
            }
            entry = select_unpredictable(turns, turn, straight);
        }
    }
}

#[inline]
fn exit_edge(entry: u32, is_even: bool) -> u32 {
    select_unpredictable(is_even, next(entry), previous(entry))
}
