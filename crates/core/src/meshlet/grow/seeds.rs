//! Where the next meshlet starts: in a nook between finished ones, which would otherwise end up as a scrap.

use std::collections::VecDeque;

use super::surface::Surface;

const PER_MESHLET: usize = 4;
/// Only so many of the oldest seeds compete, so the meshlets advance on one front and enclose little.
const CONTENDERS: usize = 32;

#[derive(Default)]
pub(super) struct Seeds {
    contenders: Vec<u32>,
    waiting: VecDeque<u32>,
}

impl Seeds {
    /// Notes the best of the triangles that touch a finished meshlet.
    pub(super) fn add(&mut self, border: &[u32], surface: &Surface) {
        let mut best = [u64::MAX; PER_MESHLET];
        for &triangle in border {
            let mut rank = u64::from(surface.openness(triangle)) << 32 | u64::from(triangle);
            best.iter_mut().for_each(|held| (*held, rank) = (rank.min(*held), rank.max(*held)));
        }
        self.waiting.extend(best.iter().take(border.len()).map(|&rank| rank as u32));
    }

    /// None if all have been taken.
    pub(super) fn best(&mut self, surface: &Surface) -> Option<u32> {
        let is_open = |seed: &u32| surface.is_open[*seed as usize];
        self.contenders.retain(is_open);
        let room = CONTENDERS - self.contenders.len();
        self.contenders.extend(std::iter::from_fn(|| self.waiting.pop_front()).filter(is_open).take(room));
        self.contenders.iter().copied().min_by_key(|&seed| surface.openness(seed))
    }
}
