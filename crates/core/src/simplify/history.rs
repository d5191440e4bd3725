//! Records the collapses that lead from a source to its simplified form, so that some can be undone.

use super::surface::Surface;
use crate::mesh::NONE;

/// The collapses in the order in which they were made. Wedges have their indices in the source.
#[derive(Default)]
pub(super) struct History {
    pub(super) collapses: Vec<Collapse>,
    successors: Vec<[u32; 2]>,
}

/// The removal of one point.
pub(super) struct Collapse {
    /// This error is squared.
    pub(super) error: f32,
    /// The collapse's successors end where those of the next collapse start.
    first_successor: u32,
}

impl History {
    /// Records the collapse of a point. The successor is [`NONE`] if the point's component is pruned.
    #[inline]
    pub(super) fn record(&mut self, surface: &Surface, successors: &[[u32; 2]], error: f32) {
        let origin = |wedge: u32| surface.origins.get(wedge as usize).copied().unwrap_or(NONE);
        self.collapses.push(Collapse { error, first_successor: self.successor_count() });
        self.successors.extend(successors.iter().map(|pair| pair.map(origin)));
    }

    pub(super) fn append(&mut self, later: Self) {
        if self.collapses.is_empty() {
            *self = later;
            return;
        }
        let shift = self.successor_count();
        let shifted = |collapse: Collapse| Collapse { first_successor: collapse.first_successor + shift, ..collapse };
        self.collapses.extend(later.collapses.into_iter().map(shifted));
        self.successors.extend(later.successors);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.collapses.shrink_to_fit();
        self.successors.shrink_to_fit();
    }

    #[inline]
    fn successor_count(&self) -> u32 {
        u32::try_from(self.successors.len()).expect("too many collapses")
    }

    /// Returns each wedge that the point had, paired with the wedge that replaced it. There is at least one pair.
    pub(super) fn successors(&self, collapse: u32) -> &[[u32; 2]] {
        let start = self.collapses[collapse as usize].first_successor;
        let end = self.collapses.get(collapse as usize + 1).map_or(self.successor_count(), |next| next.first_successor);
        &self.successors[start as usize..end as usize]
    }
}
