//! Groups values by small integer keys with a counting sort.

use std::ops::Index;

use bytemuck::Zeroable;

/// A map from each key to a slice of values, which keep their input order. All slices share one array.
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

    /// Returns all values, sorted by key.
    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    pub(crate) fn into_values(self) -> Vec<T> {
        self.values
    }
}

/// Returns a zero, followed by the start of each key's group and the end of the last group.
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
