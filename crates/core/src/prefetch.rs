//! Prefetches the table entries that some indices refer to, shortly before they are needed.
//!
//! A loop over the triangles of a large mesh finds most vertices in the CPU cache, and its few misses lie too far apart
//! to overlap. A bare loop over a sample of the indices has many loads in flight at once. On a scan of millions of
//! triangles this makes a pass two to three times faster, about as much as prefetch instructions would.

use std::hint::black_box;

use crate::mesh::Triangle;

/// This many triangles are prefetched at a time, few enough that their entries stay in the nearest caches.
pub(crate) const BATCH: usize = 1 << 10;

/// A table with fewer entries stays in the cache without prefetching.
pub(crate) const MIN_TABLE_LEN: usize = 1 << 18;

/// A vertex has six corners on average, and a step that is not a multiple of three samples each corner in turn.
const STEP: usize = 7;

/// Splits triangles into batches, and prefetches each batch's entries of `table` as the batch is taken.
#[inline]
pub(crate) fn batches<'a, T: Copy + Into<u64>>(
    triangles: &'a [Triangle],
    table: &[T],
) -> impl Iterator<Item = &'a [Triangle]> {
    triangles.chunks(BATCH).inspect(|batch| sample(batch.as_flattened(), |vertex| table[vertex as usize]))
}

/// Calls `load` on a sample of `indices`.
#[inline]
pub(crate) fn sample<T: Into<u64>>(indices: &[u32], load: impl Fn(u32) -> T) {
    black_box(indices.iter().step_by(STEP).fold(0, |sum, &index| sum ^ load(index).into()));
}
