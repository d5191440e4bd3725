//! Assigns local indices to the vertices of a meshlet.

use super::Meshlets;
use crate::mesh::Triangle;

const SLOT_BITS: u32 = 11;
/// This is a power of two with room for one triangle past the vertex limit.
const CAPACITY: usize = 512;
/// From its lowest bit up, an entry holds a local index, a vertex and a generation.
const VERTEX: u64 = CAPACITY as u64;
const GENERATION: u64 = VERTEX << u32::BITS;

/// Numbers vertices in order of first use, in a time that does not depend on the size of the mesh.
pub(crate) struct LocalVertices {
    vertices: [u32; CAPACITY],
    /// Each slot holds the entry of the last vertex with that hash. Entries of earlier meshlets have an earlier
    /// generation.
    slots: Box<[u64; 1 << SLOT_BITS]>,
    generation: u64,
}

impl LocalVertices {
    pub(crate) fn new() -> Self {
        Self { vertices: [0; CAPACITY], slots: bytemuck::zeroed_box(), generation: 0 }
    }

    /// Appends a meshlet with as many leading `triangles` as fit `max_vertices`, and returns how many that is.
    pub(crate) fn fill(&mut self, triangles: &[Triangle], max_vertices: usize, meshlets: &mut Meshlets) -> usize {
        if self.generation.checked_add(GENERATION).is_none() {
            *self = Self::new();
        }
        self.generation += GENERATION;
        let start = meshlets.triangles.len();
        meshlets.triangles.resize(start + triangles.len(), [0; 3]);
        let mut vertex_count = 0;
        let mut triangle_count = 0;
        for (triangle, corners) in triangles.iter().zip(&mut meshlets.triangles[start..]) {
            let mut count = vertex_count;
            for (&vertex, corner) in triangle.iter().zip(corners) {
                *corner = self.number(vertex, &mut count);
            }
            if count > max_vertices {
                break;
            }
            vertex_count = count;
            triangle_count += 1;
        }
        meshlets.triangles.truncate(start + triangle_count);
        meshlets.vertices.extend_from_slice(&self.vertices[..vertex_count]);
        meshlets.close(vertex_count, triangle_count);
        triangle_count
    }

    /// Returns the local index of a vertex. It is branchless, because whether a vertex is new is unpredictable.
    #[inline(always)]
    fn number(&mut self, vertex: u32, count: &mut usize) -> u8 {
        let slot = hash(vertex);
        let key = self.generation + u64::from(vertex) * VERTEX;
        // The XOR leaves the local index of a known vertex, and a value above any index for a new one.
        let mut difference = self.slots[slot] ^ key;
        if (VERTEX..GENERATION).contains(&difference) {
            difference = self.search(vertex, *count);
        }
        let is_new = difference >= VERTEX;
        let number = std::hint::select_unpredictable(is_new, *count as u64, difference);
        self.vertices[*count % CAPACITY] = vertex;
        self.slots[slot] = key + number;
        *count += usize::from(is_new);
        number as u8
    }

    /// Searches for a vertex whose slot may have been overwritten by another with the same hash.
    #[cold]
    #[inline(always)]
    fn search(&self, vertex: u32, count: usize) -> u64 {
        self.vertices[..count].iter().position(|&known| known == vertex).map_or(GENERATION, |i| i as u64)
    }
}

fn hash(vertex: u32) -> usize {
    (vertex.wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize
}
