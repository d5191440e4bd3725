//! A bucket priority queue, which takes constant time by resolving costs only to about a tenth.

use std::collections::VecDeque;

/// A priority is the exponent of a cost and the top bits of its mantissa. Lower priorities leave the queue first.
pub(super) type Priority = u16;

const MANTISSA_BITS: u32 = 3;
pub(super) const PRIORITIES: usize = 256 << MANTISSA_BITS;
const ABSENT: Priority = Priority::MAX;

#[inline]
pub(super) fn quantize_cost(cost: f32) -> Priority {
    (cost.to_bits() >> (23 - MANTISSA_BITS)) as Priority % PRIORITIES as Priority
}

/// A queue in which items of equal priority leave in insertion order, which spreads collapses evenly over a flat
/// region.
pub(super) struct Queue {
    /// There is one bucket per priority. An entry is stale unless its item still has that priority.
    entries: Vec<VecDeque<u32>>,
    priorities: Vec<Priority>,
    lowest: usize,
}

impl Queue {
    pub(super) fn new(items: usize) -> Self {
        let entries = std::iter::repeat_with(VecDeque::new).take(PRIORITIES).collect();
        Self { entries, priorities: vec![ABSENT; items], lowest: PRIORITIES }
    }

    /// Inserts an item, or changes its priority.
    #[inline]
    pub(super) fn set(&mut self, item: u32, priority: Priority) {
        if std::mem::replace(&mut self.priorities[item as usize], priority) != priority {
            self.entries[usize::from(priority)].push_back(item);
            self.lowest = self.lowest.min(priority.into());
        }
    }

    /// Raises the priority of a queued item to at least `minimum`.
    #[inline]
    pub(super) fn raise(&mut self, item: u32, minimum: Priority) {
        if self.priorities[item as usize] < minimum {
            self.set(item, minimum.min(PRIORITIES as Priority - 1));
        }
    }

    /// Returns the item that will probably leave the queue after `after` others.
    #[inline]
    pub(super) fn upcoming(&self, after: usize) -> Option<u32> {
        self.entries.get(self.lowest)?.get(after).copied()
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<(u32, Priority)> {
        loop {
            let Some(item) = self.entries.get_mut(self.lowest)?.pop_front() else {
                self.lowest += 1;
                continue;
            };
            if usize::from(self.priorities[item as usize]) == self.lowest {
                return Some((item, std::mem::replace(&mut self.priorities[item as usize], ABSENT)));
            }
        }
    }
}
