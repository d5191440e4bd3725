//! The model of a GPU's post-transform vertex cache that the orders and the analyzer share.

use crate::mesh::Triangle;

/// The cache size that suits most hardware, in vertices.
pub const DEFAULT_FIFO_SIZE: usize = 16;

/// A first-in, first-out cache, simulated in constant time by noting when each vertex entered it.
pub(crate) struct Fifo {
    /// Zero for a vertex that never has.
    entered: Vec<u64>,
    /// Advances with each miss.
    clock: u64,
    size: u64,
}

impl Fifo {
    pub(crate) fn new(vertex_count: usize, size: usize) -> Self {
        assert!(size >= 3, "a cache of {size} vertices cannot hold a triangle");
        // No mesh has the vertices to tell larger caches apart, and the clock must not overflow.
        let size = size.min(u32::MAX as usize) as u64;
        Self { entered: vec![0; vertex_count], clock: size, size }
    }

    #[inline]
    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// How many vertices have entered the cache after this one.
    #[inline]
    pub(crate) fn age(&self, vertex: u32) -> u64 {
        self.clock - self.entered[vertex as usize]
    }

    #[inline]
    pub(crate) fn holds(&self, vertex: u32) -> bool {
        self.age(vertex) < self.size
    }

    /// Uses the vertices of a triangle, and returns how many missed. Which do is too hard to predict for branches.
    #[inline]
    pub(crate) fn draw(&mut self, triangle: Triangle) -> usize {
        let start = self.clock;
        let entered = &mut self.entered[..];
        let mut clock = start;
        for vertex in triangle {
            let entered = &mut entered[vertex as usize];
            let missed = *entered + self.size <= clock;
            clock += u64::from(missed);
            *entered = std::hint::select_unpredictable(missed, clock, *entered);
        }
        self.clock = clock;
        (clock - start) as usize
    }

    pub(crate) fn flush(&mut self) {
        self.clock += self.size;
    }

    /// How many different vertices have been used.
    pub(crate) fn seen(&self) -> usize {
        self.entered.iter().filter(|&&entered| entered != 0).count()
    }
}
