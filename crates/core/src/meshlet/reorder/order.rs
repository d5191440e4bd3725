//! Orders the triangles of a meshlet in strips that may branch.
//!
//! Strips follow the rules of the meshlet codec. A triangle is entered through one edge, and can be left through one of
//! the other two as long as it is among the last three triangles.

use super::adjacency::{Adjacency, Edge};
use super::walk::Walk;
use crate::codec::meshlet::delta_len;
use crate::meshlet::Limits;

/// The codec stores two more explicit corners at the start of a strip.
const STRIP_BYTES: u32 = 2;

pub(super) struct Order {
    /// The array has room for one write past the last vertex.
    pub(super) references: [u32; Limits::MAX.vertices + 1],
    pub(super) triangles: [[u8; 3]; Limits::MAX.triangles],
}

impl Order {
    pub(super) fn new() -> Self {
        Self { references: [0; _], triangles: [[0; _]; _] }
    }

    /// Orders triangles so that each vertex is finished soon after its first use, without rotating any triangle.
    pub(super) fn for_locality(&mut self, adjacency: &Adjacency) {
        let mut walk = Walk::new(adjacency, &mut self.references);
        let mut first_live = 1;
        for triangle in &mut self.triangles[..adjacency.triangle_count] {
            let entry = match walk.lowest_valence_exit() {
                Some(exit) => exit,
                None => {
                    while !walk.is_live(Edge::new(first_live, 0)) {
                        first_live += 1;
                    }
                    walk.start_strip(first_live)
                }
            };
            walk.take(entry);
            *triangle = walk.numbered_corners(Edge::new(entry.triangle(), 0));
        }
        walk.number_unused();
    }

    /// Orders triangles for few strips and small reference deltas, and returns the bytes that those two cost in the
    /// codec. Among equally good triangles, a strip starts at the first one from index `start` on.
    pub(super) fn for_size(&mut self, adjacency: &Adjacency, start: usize) -> u32 {
        let count = adjacency.triangle_count;
        let mut queue = [0; Limits::MAX.triangles];
        let mut queue = &mut queue[..count];
        queue.iter_mut().zip(1..).for_each(|(slot, triangle)| *slot = triangle);
        queue.rotate_left(start);

        let mut walk = Walk::new(adjacency, &mut self.references);
        let mut strips = 0;
        for triangle in &mut self.triangles[..count] {
            let entry = match walk.cheapest_exit() {
                Some(exit) => exit,
                None => {
                    strips += 1;
                    walk.start_strip(walk.cheapest_of(&mut queue))
                }
            };
            walk.take(entry);
            *triangle = walk.numbered_corners(entry);
        }
        walk.number_unused();

        let deltas = self.references[..adjacency.vertex_count].windows(2).map(|pair| delta_len(pair[0], pair[1]));
        STRIP_BYTES * strips + delta_len(u32::MAX, self.references[0]) + deltas.sum::<u32>()
    }
}
