//! Small numbers for some items of a long list.

use crate::mesh::NONE;

/// Numbers items in the order in which they first come, in time and memory that follow how many do.
pub(crate) struct Numbering {
    /// An open-addressed table of numbers. If it has a slot for every item, an item is its own hash.
    slots: Vec<u32>,
    is_direct: bool,
    /// The item that has each number.
    pub(crate) items: Vec<u32>,
}

impl Numbering {
    /// For at most `most` items, all below `bound`.
    pub(crate) fn new(most: usize, bound: usize) -> Self {
        let size = (most + most / 4 + 1).next_power_of_two();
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

    /// The values of the numbered items. No values give none.
    pub(crate) fn gather<T: Copy>(&self, values: &[T]) -> Vec<T> {
        if values.is_empty() { Vec::new() } else { self.items.iter().map(|&item| values[item as usize]).collect() }
    }

    /// As [`gather`](Self::gather), where each item has `width` values in a row.
    pub(crate) fn gather_rows<T: Copy>(&self, values: &[T], width: usize) -> Vec<T> {
        match width {
            0 | 1 => self.gather(values),
            _ => self.items.iter().flat_map(|&item| &values[item as usize * width..][..width]).copied().collect(),
        }
    }
}
