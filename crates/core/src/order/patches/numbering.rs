//! Local vertex indices for one patch, so that its tables fit the CPU cache.

use crate::bits::set_bits;

/// Consecutive indices for the vertices of a patch and their points. Each index is the vertex's rank in a bit set.
pub(super) struct Numbering {
    used: Vec<u64>,
    used_before: Vec<u32>,
}

impl Numbering {
    pub(super) fn of(indices: &[u32], points: &[u32]) -> Self {
        let mut used = vec![0u64; points.len().div_ceil(64)];
        let mark = |used: &mut [u64], vertex: u32| used[vertex as usize / 64] |= 1 << (vertex % 64);
        indices.iter().for_each(|&vertex| mark(&mut used, vertex));
        let shared: Vec<u32> = set_bits(used.iter().copied()).map(|vertex| points[vertex as usize]).collect();
        shared.into_iter().for_each(|point| mark(&mut used, point));
        let count_on = |count: &mut u32, word: &u64| Some(std::mem::replace(count, *count + word.count_ones()));
        Self { used_before: used.iter().scan(0, count_on).collect(), used }
    }

    pub(super) fn vertices(&self) -> impl Iterator<Item = u32> {
        set_bits(self.used.iter().copied())
    }

    #[inline]
    pub(super) fn local(&self, vertex: u32) -> u32 {
        let word = vertex as usize / 64;
        self.used_before[word] + (self.used[word] & ((1 << (vertex % 64)) - 1)).count_ones()
    }
}
