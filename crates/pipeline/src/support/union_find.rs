//! Disjoint sets.

/// Sets of the numbers below a count. Each set is named by its least member, so the order of joins does not matter.
pub(crate) struct UnionFind(Vec<u32>);

impl UnionFind {
    pub(crate) fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    pub(crate) fn find(&mut self, member: usize) -> usize {
        let mut member = member;
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    pub(crate) fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b) as u32;
    }

    pub(crate) fn join_all(&mut self, members: impl IntoIterator<Item = usize>) {
        members.into_iter().reduce(|first, member| {
            self.join(first, member);
            first
        });
    }

    /// The number of each member's set, counted in the order of their least members, and how many sets there are.
    pub(crate) fn numbered(&self) -> (Vec<u32>, usize) {
        let (mut numbers, mut count) = (Vec::with_capacity(self.0.len()), 0);
        for (member, &parent) in self.0.iter().enumerate() {
            let is_least = parent as usize == member;
            numbers.push(if is_least { count } else { numbers[parent as usize] });
            count += u32::from(is_least);
        }
        (numbers, count as usize)
    }
}
