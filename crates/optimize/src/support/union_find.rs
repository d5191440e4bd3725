//! Disjoint sets.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A concurrent union-find structure over the integers below a count.
///
/// The root of each set is its smallest member, so the order of joins does not matter. Any number of threads may join
/// at once, since a parent is always a smaller member of the same set.
pub(crate) struct UnionFind(Vec<AtomicU32>);

impl UnionFind {
    pub(crate) fn new(count: usize) -> Self {
        Self((0..count as u32).map(AtomicU32::new).collect())
    }

    fn parent(&self, member: usize) -> usize {
        self.0[member].load(Relaxed) as usize
    }

    pub(crate) fn find(&self, mut member: usize) -> usize {
        loop {
            let parent = self.parent(member);
            let grandparent = self.parent(parent);
            if grandparent == parent {
                return parent;
            }
            self.0[member].store(grandparent as u32, Relaxed);
            member = grandparent;
        }
    }

    pub(crate) fn join(&self, a: usize, b: usize) {
        self.link(a, b);
    }

    /// Joins two sets and returns a member of the result, which is usually its root.
    fn link(&self, mut a: usize, mut b: usize) -> usize {
        loop {
            a = self.find(a);
            b = self.find(b);
            let low = a.min(b);
            let high = a.max(b);
            if a == b || self.0[high].compare_exchange(high as u32, low as u32, Relaxed, Relaxed).is_ok() {
                return low;
            }
        }
    }

    pub(crate) fn join_all(&self, members: impl IntoIterator<Item = usize>) {
        members.into_iter().reduce(|joined, member| self.link(joined, member));
    }

    /// Joins the three vertices of each triangle.
    pub(crate) fn join_corners(&self, triangles: &[[u32; 3]]) {
        triangles.iter().for_each(|triangle| self.join_all(triangle.map(|vertex| vertex as usize)));
    }

    /// Returns the index of each member's set and the number of sets. Sets are numbered in the order of their roots.
    pub(crate) fn numbered(&self) -> (Vec<u32>, usize) {
        let mut numbers = Vec::with_capacity(self.0.len());
        let mut count = 0;
        for member in 0..self.0.len() {
            let is_root = self.parent(member) == member;
            numbers.push(if is_root { count } else { numbers[self.parent(member)] });
            count += u32::from(is_root);
        }
        (numbers, count as usize)
    }
}

#[test]
fn threads_join_at_once() {
    use rayon::prelude::*;
    let sets = UnionFind::new(300_000);
    (0..299_997).into_par_iter().rev().for_each(|member| sets.join(member + 3, member));
    let (numbers, count) = sets.numbered();
    assert!(count == 3 && numbers.into_iter().zip(0..).all(|(number, member)| number == member % 3));
}
