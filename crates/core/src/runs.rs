//! Parallel loops over runs of a fixed length. A single run stays on the calling thread.

use std::sync::atomic::AtomicU32;

use bytemuck::Zeroable;

use crate::parallel::*;

/// Items in a run: enough to dwarf the cost of a task, few enough to stay in the second-level cache.
pub(crate) const RUN: usize = 1 << 16;

/// Calls `work` with the offset and the items of each run.
pub(crate) fn for_each_run<T: Send>(items: &mut [T], work: impl Fn(usize, &mut [T]) + Sync) {
    if items.len() <= RUN {
        return work(0, items);
    }
    items.par_chunks_mut(RUN).enumerate().for_each(|(number, run)| work(number * RUN, run));
}

/// Maps each run of `items` to as many values, which `fill` gets as zeros.
pub(crate) fn map_runs<T: Sync, U: Zeroable + Send>(items: &[T], fill: impl Fn(&[T], &mut [U]) + Sync) -> Vec<U> {
    let mut values = bytemuck::zeroed_vec(items.len());
    for_each_run(&mut values, |start, run| fill(&items[start..][..run.len()], run));
    values
}

/// The offsets that `search` lists for each run of `items`, given its offset and its items.
pub(crate) fn find_in_runs<T: Sync>(items: &[T], search: impl Fn(usize, &[T]) -> Vec<u32> + Sync) -> Vec<u32> {
    if items.len() <= RUN {
        return search(0, items);
    }
    items.par_chunks(RUN).enumerate().map(|(number, run)| search(number * RUN, run)).collect::<Vec<_>>().concat()
}

/// Cells that any thread may write, each filled from its own number.
pub(crate) fn shared_cells(count: usize, fill: impl Fn(u32) -> u32 + Sync) -> Vec<AtomicU32> {
    (0..count as u32).into_par_iter().with_min_len(RUN).map(|cell| AtomicU32::new(fill(cell))).collect()
}
