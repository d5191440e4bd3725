//! The collapses that lead from a source to its simplified form, so that some can be undone.

use std::ops::Range;

use super::fans::{Spoke, is_closed};
use super::surface::Surface;
use crate::mesh::NONE;

/// Collapses in the order in which they were taken. Wedges have the numbers that they have in the source.
#[derive(Default)]
pub(super) struct History {
    pub(super) collapses: Vec<Collapse>,
    successors: Vec<[u32; 2]>,
    neighbours: Vec<u32>,
}

/// The removal of one point.
pub(super) struct Collapse {
    /// Squared.
    pub(super) error: f32,
    successors: Range<u32>,
    neighbours: Range<u32>,
}

impl History {
    /// Adds the collapse of the point with this `fan`. The successor is [`NONE`] if its component is pruned.
    #[inline]
    pub(super) fn record(&mut self, surface: &Surface, fan: &[Spoke], successors: &[[u32; 2]], error: f32) {
        let origin = |wedge: u32| surface.origins.get(wedge as usize).copied().unwrap_or(NONE);
        let [first_successor, first_neighbour] = self.ends();
        self.successors.extend(successors.iter().map(|pair| pair.map(origin)));
        self.neighbours.extend(fan.iter().map(|spoke| origin(spoke.next.wedge)));
        if !is_closed(fan) {
            self.neighbours.extend(fan.iter().map(|spoke| origin(spoke.previous.wedge)));
        }
        let [successors_end, neighbours_end] = self.ends();
        self.collapses.push(Collapse {
            error,
            successors: first_successor..successors_end,
            neighbours: first_neighbour..neighbours_end,
        });
    }

    pub(super) fn append(&mut self, later: Self) {
        if self.collapses.is_empty() {
            *self = later;
            return;
        }
        let [successors, neighbours] = self.ends();
        let shifted = |range: Range<u32>, by: u32| range.start + by..range.end + by;
        self.collapses.extend(later.collapses.into_iter().map(|collapse| Collapse {
            error: collapse.error,
            successors: shifted(collapse.successors, successors),
            neighbours: shifted(collapse.neighbours, neighbours),
        }));
        self.successors.extend(later.successors);
        self.neighbours.extend(later.neighbours);
    }

    #[inline]
    fn ends(&self) -> [u32; 2] {
        [self.successors.len(), self.neighbours.len()].map(|end| u32::try_from(end).expect("too many collapses"))
    }

    /// Each wedge that the point had, and the one that took its place. There is at least one.
    pub(super) fn successors(&self, collapse: u32) -> &[[u32; 2]] {
        let range = &self.collapses[collapse as usize].successors;
        &self.successors[range.start as usize..range.end as usize]
    }

    /// A wedge of each point that shared a triangle with the point when it went.
    pub(super) fn neighbours(&self, collapse: u32) -> &[u32] {
        let range = &self.collapses[collapse as usize].neighbours;
        &self.neighbours[range.start as usize..range.end as usize]
    }
}
