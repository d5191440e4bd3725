//! Parallel loops over chunks of a fixed length. A single chunk stays on the calling thread.

use std::sync::atomic::AtomicU32;

use bytemuck::Zeroable;

use crate::parallel::*;

/// A chunk has enough items to outweigh the cost of a task, and few enough to stay in the L2 cache.
pub(crate) const CHUNK: usize = 1 << 16;

/// Calls `work` with the offset and the items of each chunk.
pub(crate) fn for_each_chunk<T: Send>(items: &mut [T], work: impl Fn(usize, &mut [T]) + Sync) {
    if items.len() <= CHUNK {
        return work(0, items);
    }
    items.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk_index, chunk)| work(chunk_index * CHUNK, chunk));
}

/// Maps each chunk of `items` to as many values, which `fill` receives zeroed.
pub(crate) fn map_chunks<T: Sync, U: Zeroable + Send>(items: &[T], fill: impl Fn(&[T], &mut [U]) + Sync) -> Vec<U> {
    let mut values = bytemuck::zeroed_vec(items.len());
    for_each_chunk(&mut values, |start, chunk| fill(&items[start..][..chunk.len()], chunk));
    values
}

/// Calls `search` with the offset and the items of each chunk, and concatenates the indices that it returns.
pub(crate) fn find_in_chunks<T: Sync>(items: &[T], search: impl Fn(usize, &[T]) -> Vec<u32> + Sync) -> Vec<u32> {
    if items.len() <= CHUNK {
        return search(0, items);
    }
    items
        .par_chunks(CHUNK)
        .enumerate()
        .map(|(chunk_index, chunk)| search(chunk_index * CHUNK, chunk))
        .collect::<Vec<_>>()
        .concat()
}

/// Returns `count` atomics, each initialized by calling `fill` with its index.
pub(crate) fn atomic_array(count: usize, fill: impl Fn(u32) -> u32 + Sync) -> Vec<AtomicU32> {
    (0..count as u32).into_par_iter().with_min_len(CHUNK).map(|i| AtomicU32::new(fill(i))).collect()
}
