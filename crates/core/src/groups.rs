//! Grouping of values by small integer keys.

use std::ops::Index;

/// The values that have each key, in the order they were given.
pub(crate) struct Groups {
    bounds: Vec<u32>,
    values: Vec<u32>,
}

impl Groups {
    /// Groups `(key, value)` pairs whose keys are below `key_count`.
    pub(crate) fn new(pairs: impl ExactSizeIterator<Item = (u32, u32)> + Clone, key_count: usize) -> Self {
        let mut values = vec![0; pairs.len()];
        let bounds = counting_sort(pairs.map(|(key, value)| (key as usize, value)), key_count, &mut values);
        Self { bounds, values }
    }

    /// Groups the positions in `keys` by the key that stands there.
    pub(crate) fn of_positions(keys: &[u32], key_count: usize) -> Self {
        Self::new(keys.iter().enumerate().map(|(position, &key)| (key, position as u32)), key_count)
    }
}

impl Index<u32> for Groups {
    type Output = [u32];

    #[inline]
    fn index(&self, key: u32) -> &[u32] {
        &self.values[self.bounds[key as usize] as usize..self.bounds[key as usize + 1] as usize]
    }
}

/// Sorts values stably by key into `sorted`. Returns where each key's values start, and where the last ones end.
pub(crate) fn counting_sort<T>(
    pairs: impl Iterator<Item = (usize, T)> + Clone,
    key_count: usize,
    sorted: &mut [T],
) -> Vec<u32> {
    let mut bounds = vec![0; key_count + 1];
    // Each cursor ends up at the end of its group, which is the start of the next.
    let cursors = &mut bounds[1..];
    pairs.clone().for_each(|(key, _)| cursors[key] += 1);
    let mut start = 0;
    for cursor in cursors.iter_mut() {
        start += std::mem::replace(cursor, start);
    }
    pairs.for_each(|(key, value)| {
        sorted[cursors[key] as usize] = value;
        cursors[key] += 1;
    });
    bounds
}
