//! Values for some vertices, which can all be cleared in constant time.

pub(super) struct Marks<T> {
    /// A value is valid if it is paired with the current generation.
    entries: Vec<(u32, T)>,
    generation: u32,
}

impl<T: Copy + Default> Marks<T> {
    pub(super) fn new(vertex_count: usize) -> Self {
        Self { entries: vec![(0, T::default()); vertex_count], generation: 1 }
    }

    pub(super) fn clear(&mut self) {
        self.generation += 1;
    }

    #[inline]
    pub(super) fn get(&self, vertex: u32) -> Option<T> {
        let (generation, value) = self.entries[vertex as usize];
        (generation == self.generation).then_some(value)
    }

    #[inline]
    pub(super) fn set(&mut self, vertex: u32, value: T) {
        self.entries[vertex as usize] = (self.generation, value);
    }
}
