//! The vertices of a meshlet that is being filled.

use crate::mesh::Triangle;

const SLOT_BITS: u32 = 11;
/// A power of two with room for a triangle past the limit.
const CAPACITY: usize = 512;

/// Numbers vertices in the order of their first use. It is emptied in constant time, whatever the size of the mesh.
pub(crate) struct LocalVertices {
    vertices: [u32; CAPACITY],
    count: usize,
    /// If any vertex has this hash, the number of one that has. Anything otherwise.
    slots: [u16; 1 << SLOT_BITS],
}

impl LocalVertices {
    pub(crate) fn new() -> Self {
        Self { vertices: [0; CAPACITY], count: 0, slots: [0; 1 << SLOT_BITS] }
    }

    pub(crate) fn len(&self) -> usize {
        self.count
    }

    pub(crate) fn vertices(&self) -> &[u32] {
        &self.vertices[..self.count]
    }

    pub(crate) fn clear(&mut self) {
        self.count = 0;
    }

    /// The numbers mean nothing once there are over 256 vertices.
    #[inline]
    pub(crate) fn add(&mut self, [a, b, c]: Triangle) -> [u8; 3] {
        [self.number(a), self.number(b), self.number(c)]
    }

    /// Whether a vertex is new is hard to predict, so that takes no branch.
    #[inline]
    fn number(&mut self, vertex: u32) -> u8 {
        let slot = hash(vertex);
        let mut number = usize::from(self.slots[slot]) % CAPACITY;
        let holder = self.vertices[number];
        // This vertex may hide behind another with the same hash.
        let differs = u32::from(hash(holder) == slot) * (holder ^ vertex);
        if differs != 0 {
            number = self.search(vertex);
        } else {
            number = std::hint::select_unpredictable(holder == vertex, number.min(self.count), self.count);
        }
        self.vertices[number % CAPACITY] = vertex;
        self.slots[slot] = number as u16;
        self.count += usize::from(number == self.count);
        number as u8
    }

    #[cold]
    fn search(&self, vertex: u32) -> usize {
        self.vertices().iter().position(|&held| held == vertex).unwrap_or(self.count)
    }
}

fn hash(vertex: u32) -> usize {
    (vertex.wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize
}
