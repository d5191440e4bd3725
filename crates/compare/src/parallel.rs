//! Parallel loops with a bound on their memory.

use rayon::prelude::*;

/// Maps `items` in parallel, but no more than `at_once` of them at a time.
pub(crate) fn map_limited<T: Sync, R: Send>(items: &[T], at_once: usize, map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let chunks = items.par_chunks(items.len().div_ceil(at_once).max(1));
    chunks.flat_map_iter(|chunk| chunk.iter().map(&map)).collect()
}
