//! Walking over shared edges, within a window of the list.
//!
//! A strip leaves its triangles to the left and to the right in turn. Taking the same side twice costs one more index,
//! and a new strip three or four. So the walk goes straight on where it can, and starts where
//! few neighbours are left, as in Evans, Skiena and Varshney, "Optimizing Triangle Strips for Fast Rendering" (1996).

use std::hint::select_unpredictable;

use super::{Join, Options};
use crate::corners::{Corners, next, previous};
use crate::mesh::{self, NONE, Triangle};
use crate::twins::Twins;

/// The triangles that are walked at a time, so that their tables stay in the processor's cache.
const BATCH: usize = 1 << 12;
/// How far a strip looks for a good start.
const SEEDS_TRIED: u32 = 8;

pub(super) fn strip(triangles: &[Triangle], vertex_count: usize, options: &Options) -> Vec<u32> {
    let mut strip = Vec::with_capacity(triangles.len() * 2);
    let mut start = 0;
    let is_whole = |&triangle: &Triangle| mesh::all_differ(triangle);
    for batch in triangles.chunks(BATCH) {
        mesh::check_range(batch.as_flattened(), vertex_count);
        let corners = match batch.iter().all(is_whole) {
            true => Corners::new(batch),
            false => Corners::new(&Vec::from_iter(batch.iter().copied().filter(is_whole))),
        };
        let twins = Twins::nearby(&corners);
        let horizon = (u32::from(options.lookahead) + 1) * 4;
        let mut walk = Walk { corners, twins, horizon, earliest: 0, strip, start };
        while let Some(seed) = walk.seed() {
            let gate = walk.begin(seed, options.join);
            walk.follow(gate);
        }
        strip = walk.strip;
        start = walk.start;
    }
    strip
}

struct Walk {
    corners: Corners,
    twins: Twins,
    /// The corners below this may be drawn. It moves on by a triangle for each that is.
    horizon: u32,
    /// The triangles before this corner are all drawn.
    earliest: u32,
    strip: Vec<u32>,
    /// Where the strip was last restarted.
    start: usize,
}

impl Walk {
    /// Whether the triangle of a corner may be drawn once `later` more have been.
    #[inline]
    fn is_ready(&self, corner: u32, later: u32) -> bool {
        self.corners.is_open(corner) & (corner < self.horizon + 4 * later)
    }

    #[inline]
    fn leads_on(&self, edge: u32, later: u32) -> bool {
        self.is_ready(self.twins.across(edge), later)
    }

    /// The first open triangle that is at the end of a row of them, or else the first of all.
    #[inline]
    fn seed(&mut self) -> Option<u32> {
        let mut open = (self.earliest..self.corners.outside()).step_by(4).filter(|&first| self.corners.is_open(first));
        let first = open.next()?;
        let ways = |first: u32| (0..3).map(|side| u32::from(self.leads_on(first + side, 1))).sum::<u32>();
        let seed = match ways(first) {
            0 | 1 => first,
            _ => (first + 4..self.horizon.min(first + 4 * SEEDS_TRIED))
                .step_by(4)
                .find(|&other| other < self.corners.outside() && self.corners.is_open(other) && ways(other) < 2)
                .unwrap_or(first),
        };
        self.earliest = first;
        Some(seed)
    }

    /// Whether the next triangle's free way out is the edge after its gate, and not the one before.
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
        // A degenerate join is two indices or none, so the parity is known by now.
        let is_even = self.is_even();
        let ends =
            |gate: u32| if is_even { [gate, next(gate)] } else { [next(gate), gate] }.map(|at| self.corners.vertex(at));
        let merit = |gate: u32| {
            let second = self.twins.across(way_out(gate, is_even));
            let goes_on = self.is_ready(second, 1);
            let runs_straight =
                goes_on & self.leads_on(way_out(select_unpredictable(goes_on, second, gate), !is_even), 2);
            let touches = (join == Join::Degenerate) & (Some(ends(gate)[0]) == last);
            8 * u32::from(goes_on) + 4 * u32::from(touches) + 2 * u32::from(runs_straight)
        };
        let best = (0..3).map(|side| merit(seed + side) << 2 | (2 - side)).fold(0, u32::max);
        let gate = seed + 2 - best % 4;
        let [first, second] = ends(gate);
        if let Some(last) = last.filter(|&last| join == Join::Degenerate && last != first) {
            self.strip.extend([last, first]);
        }
        self.strip.extend([first, second]);
        gate
    }

    /// Draws the triangle behind a gate, and all that follow it.
    fn follow(&mut self, mut gate: u32) {
        loop {
            let [_, _, apex] = self.corners.draw(gate);
            self.horizon += 4;
            let is_even = self.is_even();
            let [straight, turn] = [is_even, !is_even].map(|side| self.twins.across(way_out(gate, side)));
            let goes_straight = self.is_ready(straight, 0);
            let may_turn = self.is_ready(turn, 0);
            // Whether it turns is hard to predict, so the index for that is written in any case.
            let turns = may_turn & !goes_straight;
            let len = self.strip.len();
            self.strip.extend([select_unpredictable(turns, self.strip[len - 2], apex), apex]);
            self.strip.truncate(len + 1 + usize::from(turns));
            if !(goes_straight | may_turn) {
                return;
            }
            gate = select_unpredictable(turns, turn, straight);
        }
    }
}

#[inline]
fn way_out(gate: u32, is_even: bool) -> u32 {
    select_unpredictable(is_even, next(gate), previous(gate))
}
