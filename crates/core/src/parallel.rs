//! The part of rayon that the crate uses. Without the `rayon` feature, the same names run serial loops.

#[cfg(feature = "rayon")]
pub(crate) use rayon::{current_num_threads, join, prelude::*};
#[cfg(not(feature = "rayon"))]
pub(crate) use serial::*;

#[cfg(not(feature = "rayon"))]
mod serial {
    use std::slice::{Chunks, ChunksExactMut, ChunksMut, Iter, IterMut, Windows};

    pub(crate) fn current_num_threads() -> usize {
        1
    }

    pub(crate) fn join<A, B>(a: impl FnOnce() -> A, b: impl FnOnce() -> B) -> (A, B) {
        (a(), b())
    }

    pub(crate) trait IntoParallelIterator: IntoIterator + Sized {
        fn into_par_iter(self) -> Self::IntoIter {
            self.into_iter()
        }
    }

    impl<T: IntoIterator> IntoParallelIterator for T {}

    pub(crate) trait ParallelIterator: Iterator + Sized {
        fn with_min_len(self, _: usize) -> Self {
            self
        }

        fn with_max_len(self, _: usize) -> Self {
            self
        }

        fn reduce_with(self, merge: impl Fn(Self::Item, Self::Item) -> Self::Item) -> Option<Self::Item> {
            self.reduce(merge)
        }
    }

    impl<T: Iterator> ParallelIterator for T {}

    pub(crate) trait ParallelSlice<T>: AsRef<[T]> + AsMut<[T]> {
        fn par_iter(&self) -> Iter<'_, T> {
            self.as_ref().iter()
        }

        fn par_iter_mut(&mut self) -> IterMut<'_, T> {
            self.as_mut().iter_mut()
        }

        fn par_windows(&self, size: usize) -> Windows<'_, T> {
            self.as_ref().windows(size)
        }

        fn par_chunks(&self, size: usize) -> Chunks<'_, T> {
            self.as_ref().chunks(size)
        }

        fn par_chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
            self.as_mut().chunks_mut(size)
        }

        fn par_chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
            self.as_mut().chunks_exact_mut(size)
        }

        fn par_sort_unstable(&mut self)
        where
            T: Ord,
        {
            self.as_mut().sort_unstable();
        }
    }

    impl<T> ParallelSlice<T> for [T] {}
}
