//! A priority queue that takes constant time, by telling costs apart only to about a tenth.

use std::collections::VecDeque;

/// The exponent of a cost and the first bits of its mantissa.
pub(super) type Rank = u16;

const MANTISSA_BITS: u32 = 3;
pub(super) const RANKS: usize = 256 << MANTISSA_BITS;
const ABSENT: Rank = Rank::MAX;

#[inline]
pub(super) fn rank(cost: f32) -> Rank {
    (cost.to_bits() >> (23 - MANTISSA_BITS)) as Rank % RANKS as Rank
}

/// Items of one rank leave in the order in which they came, which spreads collapses evenly over a flat region.
pub(super) struct Queue {
    /// For each rank. An entry is stale unless its item still has that rank.
    entries: Vec<VecDeque<u32>>,
    ranks: Vec<Rank>,
    lowest: usize,
}

impl Queue {
    pub(super) fn new(items: usize) -> Self {
        let entries = std::iter::repeat_with(VecDeque::new).take(RANKS).collect();
        Self { entries, ranks: vec![ABSENT; items], lowest: RANKS }
    }

    /// Adds an item, or moves it.
    #[inline]
    pub(super) fn set(&mut self, item: u32, rank: Rank) {
        if std::mem::replace(&mut self.ranks[item as usize], rank) != rank {
            self.entries[usize::from(rank)].push_back(item);
            self.lowest = self.lowest.min(rank.into());
        }
    }

    /// Moves an item that is in the queue up to a rank.
    #[inline]
    pub(super) fn raise(&mut self, item: u32, least: Rank) {
        if self.ranks[item as usize] < least {
            self.set(item, least.min(RANKS as Rank - 1));
        }
    }

    /// An item that will probably leave after so many others.
    #[inline]
    pub(super) fn upcoming(&self, after: usize) -> Option<u32> {
        self.entries.get(self.lowest)?.get(after).copied()
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<(u32, Rank)> {
        loop {
            let Some(item) = self.entries.get_mut(self.lowest)?.pop_front() else {
                self.lowest += 1;
                continue;
            };
            if usize::from(self.ranks[item as usize]) == self.lowest {
                return Some((item, std::mem::replace(&mut self.ranks[item as usize], ABSENT)));
            }
        }
    }
}
