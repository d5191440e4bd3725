//! Dense local indices for a sparse subset of a long list.

use crate::mesh::NONE;

/// Numbers items in order of first use. Time and memory depend on the number of items used, not on their range.
pub(crate) struct Numbering {
    /// This is an open-addressing hash table of local indices. If it has a slot for every item, it is indexed directly.
    slots: Vec<u32>,
    is_direct: bool,
    /// This maps each local index back to its item.
    pub(crate) items: Vec<u32>,
}

impl Numbering {
    /// Creates a numbering for at most `capacity` items, all below `bound`.
    pub(crate) fn new(capacity: usize, bound: usize) -> Self {
        let size = (capacity + capacity / 4 + 1).next_power_of_two();
        Self { slots: vec![NONE; size.min(bound)], is_direct: bound <= size, items: Vec::new() }
    }

    #[inline(always)]
    fn slot(&self, item: u32) -> usize {
        if self.is_direct {
            return item as usize;
        }
        let mask = self.slots.len() - 1;
        let mut slot = (u64::from(item).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & mask;
        while self.slots[slot] != NONE && self.items[self.slots[slot] as usize] != item {
            slot = (slot + 1) & mask;
        }
        slot
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, item: u32) -> u32 {
        let slot = self.slot(item);
        if self.slots[slot] == NONE {
            self.slots[slot] = self.items.len() as u32;
            self.items.push(item);
        }
        self.slots[slot]
    }

    #[inline]
    pub(crate) fn get(&self, item: u32) -> Option<u32> {
        Some(self.slots[self.slot(item)]).filter(|&number| number != NONE)
    }

    /// Returns the value of each numbered item, or an empty list if `values` is empty.
    pub(crate) fn gather<T: Copy>(&self, values: &[T]) -> Vec<T> {
        if values.is_empty() { Vec::new() } else { self.items.iter().map(|&item| values[item as usize]).collect() }
    }

    /// Does the same as [`gather`](Self::gather) when each item has `width` consecutive values.
    pub(crate) fn gather_rows<T: Copy>(&self, values: &[T], width: usize) -> Vec<T> {
        match width {
            0 | 1 => self.gather(values),
            _ => self.items.iter().flat_map(|&item| &values[item as usize * width..][..width]).copied().collect(),
        }
    }
}
