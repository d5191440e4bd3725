//! The model of a GPU's post-transform vertex cache that `order` and `analyze` share.

use crate::mesh::Triangle;

/// The vertex cache size that suits most hardware, in vertices.
pub const DEFAULT_FIFO_SIZE: usize = 16;

/// A first-in, first-out cache, simulated in constant time with a timestamp per vertex.
pub(crate) struct Fifo {
    /// This holds the time at which each vertex entered the cache, or zero if it never did.
    timestamps: Vec<u64>,
    /// The clock advances with each cache miss.
    clock: u64,
    size: u64,
}

impl Fifo {
    pub(crate) fn new(vertex_count: usize, size: usize) -> Self {
        assert!(size >= 3, "a cache of {size} vertices cannot hold a triangle");
        // No mesh has enough vertices to fill a larger cache, and the limit keeps the clock from overflowing.
        let size = size.min(u32::MAX as usize) as u64;
        Self { timestamps: vec![0; vertex_count], clock: size, size }
    }

    #[inline]
    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// Returns how many vertices entered the cache after this one.
    #[inline]
    pub(crate) fn age(&self, vertex: u32) -> u64 {
        self.clock - self.timestamps[vertex as usize]
    }

    #[inline]
    pub(crate) fn holds(&self, vertex: u32) -> bool {
        self.age(vertex) < self.size
    }

    /// Passes a triangle through the cache and returns the number of misses. It is branchless, because misses are
    /// unpredictable.
    #[inline]
    pub(crate) fn draw(&mut self, triangle: Triangle) -> usize {
        let start = self.clock;
        let timestamps = &mut self.timestamps[..];
        let mut clock = start;
        for vertex in triangle {
            let timestamp = &mut timestamps[vertex as usize];
            let missed = *timestamp + self.size <= clock;
            clock += u64::from(missed);
            *timestamp = std::hint::select_unpredictable(missed, clock, *timestamp);
        }
        self.clock = clock;
        (clock - start) as usize
    }

    pub(crate) fn flush(&mut self) {
        self.clock += self.size;
    }

    /// Returns how many distinct vertices have passed through the cache.
    pub(crate) fn seen(&self) -> usize {
        self.timestamps.iter().filter(|&&timestamp| timestamp != 0).count()
    }
}
