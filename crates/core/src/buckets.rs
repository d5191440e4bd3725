//! A parallel counting sort of a long list into a few buckets.

use bytemuck::Zeroable;

use crate::chunks::CHUNK;
use crate::parallel::*;

/// The items sorted by bucket. Within a bucket they keep their input order.
pub(crate) struct Buckets<T> {
    pub(crate) items: Vec<T>,
    pub(crate) sizes: Vec<usize>,
}

impl<T: Zeroable + Send> Buckets<T> {
    /// Sorts items into `count` buckets. `labels[i]` is the bucket of item `i`, and `item(i)` produces that item.
    pub(crate) fn new(labels: &[u16], count: usize, item: impl Fn(usize) -> T + Sync) -> Self {
        // Each chunk gets a slice of each bucket, and there must be far fewer of those slices than items.
        let chunk_len = CHUNK.max(count * 256);
        let count_chunk = |labels: &[u16]| {
            let mut sizes = vec![0; count];
            labels.iter().for_each(|&label| sizes[usize::from(label)] += 1);
            sizes
        };
        let sizes: Vec<Vec<usize>> = labels.par_chunks(chunk_len).map(count_chunk).collect();

        let mut items = bytemuck::zeroed_vec(labels.len());
        let mut rest = &mut items[..];
        let mut slices = Vec::from_iter(sizes.iter().map(|_| Vec::with_capacity(count)));
        for bucket in 0..count {
            for (slices, sizes) in slices.iter_mut().zip(&sizes) {
                slices.extend(rest.split_off_mut(..sizes[bucket]).map(<[T]>::iter_mut));
            }
        }
        slices.into_par_iter().zip(labels.par_chunks(chunk_len)).enumerate().for_each(
            |(chunk_index, (mut slices, labels))| {
                for (i, &label) in (chunk_index * chunk_len..).zip(labels) {
                    *slices[usize::from(label)].next().expect("the sizes count the labels") = item(i);
                }
            },
        );
        Self { items, sizes: (0..count).map(|bucket| sizes.iter().map(|sizes| sizes[bucket]).sum()).collect() }
    }
}

/// Splits `items` into consecutive slices of the given sizes.
pub(crate) fn split_by_sizes<'a, T>(mut items: &'a mut [T], sizes: &[usize]) -> Vec<&'a mut [T]> {
    sizes.iter().filter_map(|&size| items.split_off_mut(..size)).collect()
}
