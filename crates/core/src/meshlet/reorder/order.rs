//! An order of the triangles of a meshlet, in strips that may branch.
//!
//! Strips move as the meshlet codec does: a triangle is entered by an edge, and can be left by one of the other two
//! while it is among the last three.

use super::adjacency::{Adjacency, Edge};
use super::walk::Walk;
use crate::codec::meshlet::step_len;
use crate::meshlet::Limits;

/// The codec spells out two more corners at the start of a strip.
const STRIP_BYTES: u32 = 2;

pub(super) struct Order {
    /// With room for a write past the last.
    pub(super) references: [u32; Limits::MAX.vertices + 1],
    pub(super) triangles: [[u8; 3]; Limits::MAX.triangles],
}

impl Order {
    pub(super) fn new() -> Self {
        Self { references: [0; _], triangles: [[0; _]; _] }
    }

    /// Tries to be done with each vertex soon after its first use, and rotates no triangle.
    pub(super) fn for_locality(&mut self, adjacency: &Adjacency) {
        let mut walk = Walk::new(adjacency, &mut self.references);
        let mut first_open = 1;
        for triangle in &mut self.triangles[..adjacency.triangle_count] {
            let entry = match walk.tightest_exit() {
                Some(exit) => exit,
                None => {
                    while !walk.is_open(Edge::new(first_open, 0)) {
                        first_open += 1;
                    }
                    walk.start_strip(first_open)
                }
            };
            walk.take(entry);
            *triangle = walk.numbered_corners(Edge::new(entry.triangle(), 0));
        }
        walk.number_unused();
    }

    /// Looks for few strips and short steps between references, and returns the bytes that those two cost in the
    /// codec. Of equally good triangles, a strip starts at the first from the index `start` on.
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

        let steps = self.references[..adjacency.vertex_count].windows(2).map(|pair| step_len(pair[0], pair[1]));
        STRIP_BYTES * strips + step_len(u32::MAX, self.references[0]) + steps.sum::<u32>()
    }
}
