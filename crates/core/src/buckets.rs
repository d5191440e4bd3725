//! Sorting a long list into a few buckets, on all cores.

use bytemuck::Zeroable;

use crate::parallel::*;
use crate::runs::RUN;

/// The items of one bucket after those of another, each in the order they were given.
pub(crate) struct Buckets<T> {
    pub(crate) items: Vec<T>,
    pub(crate) sizes: Vec<usize>,
}

impl<T: Zeroable + Send> Buckets<T> {
    /// `labels` has the bucket of each item, below `count`, and `item` gives the one with a number.
    pub(crate) fn new(labels: &[u16], count: usize, item: impl Fn(usize) -> T + Sync) -> Self {
        // Each run has a share of each bucket, and those must stay far fewer than the items.
        let run = RUN.max(count * 256);
        let count_run = |labels: &[u16]| {
            let mut sizes = vec![0; count];
            labels.iter().for_each(|&label| sizes[usize::from(label)] += 1);
            sizes
        };
        let sizes: Vec<Vec<usize>> = labels.par_chunks(run).map(count_run).collect();

        let mut items = bytemuck::zeroed_vec(labels.len());
        let mut rest = &mut items[..];
        let mut shares = Vec::from_iter(sizes.iter().map(|_| Vec::with_capacity(count)));
        for bucket in 0..count {
            for (shares, sizes) in shares.iter_mut().zip(&sizes) {
                shares.extend(rest.split_off_mut(..sizes[bucket]).map(<[T]>::iter_mut));
            }
        }
        shares.into_par_iter().zip(labels.par_chunks(run)).enumerate().for_each(|(number, (mut shares, labels))| {
            for (at, &label) in (number * run..).zip(labels) {
                *shares[usize::from(label)].next().expect("the sizes count the labels") = item(at);
            }
        });
        Self { items, sizes: (0..count).map(|bucket| sizes.iter().map(|sizes| sizes[bucket]).sum()).collect() }
    }
}

/// Cuts `all` into consecutive parts.
pub(crate) fn parts<'a, T>(mut all: &'a mut [T], sizes: &[usize]) -> Vec<&'a mut [T]> {
    sizes.iter().filter_map(|&size| all.split_off_mut(..size)).collect()
}
