//! Chooses the seed triangle of the next meshlet. It prefers a triangle enclosed by finished meshlets, which would
//! otherwise be left isolated.

use std::collections::VecDeque;

use super::surface::Surface;

const PER_MESHLET: usize = 4;
/// Only this many of the oldest seeds are candidates, so that meshlets advance together and enclose few triangles.
const MAX_CANDIDATES: usize = 32;

#[derive(Default)]
pub(super) struct Seeds {
    candidates: Vec<u32>,
    waiting: VecDeque<u32>,
}

impl Seeds {
    /// Queues the best of the triangles that are adjacent to a finished meshlet.
    pub(super) fn add(&mut self, border: &[u32], surface: &Surface) {
        let mut best = [u64::MAX; PER_MESHLET];
        for &triangle in border {
            let mut rank = u64::from(surface.live_neighbours(triangle)) << 32 | u64::from(triangle);
            best.iter_mut().for_each(|kept| (*kept, rank) = (rank.min(*kept), rank.max(*kept)));
        }
        self.waiting.extend(best.iter().take(border.len()).map(|&rank| rank as u32));
    }

    /// Returns the best live seed, or `None` if there is none.
    pub(super) fn best(&mut self, surface: &Surface) -> Option<u32> {
        let is_live = |seed: &u32| surface.is_live[*seed as usize];
        self.candidates.retain(is_live);
        let room = MAX_CANDIDATES - self.candidates.len();
        self.candidates.extend(std::iter::from_fn(|| self.waiting.pop_front()).filter(is_live).take(room));
        self.candidates.iter().copied().min_by_key(|&seed| surface.live_neighbours(seed))
    }
}
