//! Grouping of values by small integer keys.

use std::ops::Index;

use bytemuck::Zeroable;

/// The values that have each key, in the order they were given.
pub(crate) struct Groups<T = u32> {
    bounds: Vec<u32>,
    values: Vec<T>,
}

impl<T: Zeroable> Groups<T> {
    /// Groups `(key, value)` pairs whose keys are below `key_count`.
    pub(crate) fn new(pairs: impl Iterator<Item = (u32, T)> + Clone, key_count: usize) -> Self {
        let mut bounds = starts(pairs.clone().map(|(key, _)| key), key_count);
        let mut values = bytemuck::zeroed_vec(bounds[key_count + 1] as usize);
        let cursors = &mut bounds[1..];
        let slots = &mut values[..];
        // Each cursor ends up at the end of its group, which is the start of the next.
        pairs.for_each(|(key, value)| {
            let cursor = &mut cursors[key as usize];
            slots[*cursor as usize] = value;
            *cursor += 1;
        });
        Self { bounds, values }
    }

    /// All the values, sorted by key.
    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    pub(crate) fn into_values(self) -> Vec<T> {
        self.values
    }
}

/// A zero, then where the group of each key starts, then where the last one ends.
fn starts(keys: impl Iterator<Item = u32>, key_count: usize) -> Vec<u32> {
    let mut starts = vec![0; key_count + 2];
    let counts = &mut starts[2..];
    keys.for_each(|key| counts[key as usize] += 1);
    let mut total = 0;
    for count in counts {
        total += *count;
        *count = total;
    }
    starts
}

impl<T> Index<u32> for Groups<T> {
    type Output = [T];

    #[inline]
    fn index(&self, key: u32) -> &[T] {
        &self.values[self.bounds[key as usize] as usize..self.bounds[key as usize + 1] as usize]
    }
}
