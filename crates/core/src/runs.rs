//! Parallel loops over runs of a fixed length. A single run stays on the calling thread.

use std::sync::atomic::AtomicU32;

use rayon::prelude::*;

/// Items in a run: enough to dwarf the cost of a task, few enough to stay in the second-level cache.
pub(crate) const RUN: usize = 1 << 16;

/// Calls `work` with the offset and the items of each run.
pub(crate) fn for_each_run<T: Send>(items: &mut [T], work: impl Fn(usize, &mut [T]) + Sync) {
    if items.len() <= RUN {
        return work(0, items);
    }
    items.par_chunks_mut(RUN).enumerate().for_each(|(number, run)| work(number * RUN, run));
}

/// Keeps the items that `keep` accepts, given their offset and value, in their order.
pub(crate) fn retain<T: Copy + Send>(items: &mut [T], keep: impl Fn(usize, T) -> bool + Sync) -> usize {
    let compact = |(number, run): (usize, &mut [T])| {
        let mut kept = 0;
        for offset in 0..run.len() {
            let item = run[offset];
            run[kept] = item;
            kept += usize::from(keep(number * RUN + offset, item));
        }
        kept
    };
    if items.len() <= RUN {
        return compact((0, items));
    }
    let counts: Vec<usize> = items.par_chunks_mut(RUN).enumerate().map(compact).collect();
    let mut kept = 0;
    for (start, count) in (0..).step_by(RUN).zip(counts) {
        if start != kept {
            items.copy_within(start..start + count, kept);
        }
        kept += count;
    }
    kept
}

/// Cells that any thread may write, each filled from its own number.
pub(crate) fn shared_cells(count: usize, fill: impl Fn(u32) -> u32 + Sync) -> Vec<AtomicU32> {
    (0..count as u32).into_par_iter().with_min_len(RUN).map(|cell| AtomicU32::new(fill(cell))).collect()
}
