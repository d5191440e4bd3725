//! Reorders the triangles and vertices inside a meshlet.

mod adjacency;
mod order;
mod walk;

use super::{Meshlets, Span};
use crate::parallel::*;
use adjacency::Adjacency;
use order::Order;

/// The highest `level` that [`reorder`] accepts.
pub const MAX_REORDER_LEVEL: u32 = STARTS.len() as u32;
/// Each level starts its traversal this many quarters into the triangle list.
const STARTS: [usize; 4] = [0, 2, 1, 3];
/// One parallel task reorders this many meshlets.
const CHUNK: usize = 256;

/// Orders the triangles of a meshlet in strips, and its vertices by first use, with unused vertices last.
///
/// Every triangle keeps its winding. Level 0 optimizes for locality and keeps each triangle's first corner, which flat
/// shading reads. Higher levels rotate triangles, and keep the one of `level` orders that is smallest in
/// [`codec::meshlet`](crate::codec::meshlet). That size depends on the values in `vertices`, so those should be final.
///
/// ```
/// let mut vertices = [70, 71, 72];
/// let mut triangles = [[2, 0, 1]];
/// gltfpack_core::meshlet::reorder(&mut vertices, &mut triangles, 0);
/// assert_eq!((vertices, triangles), ([72, 70, 71], [[0, 1, 2]]));
/// ```
///
/// # Panics
/// Panics if the meshlet exceeds [`Limits::MAX`](super::Limits::MAX), a corner is not in `vertices`, or `level` is
/// above [`MAX_REORDER_LEVEL`].
pub fn reorder(vertices: &mut [u32], triangles: &mut [[u8; 3]], level: u32) {
    check_level(level);
    Workspace::new().reorder(vertices, triangles, level);
}

impl Meshlets {
    /// Applies [`reorder`] to each meshlet, in parallel.
    ///
    /// # Panics
    /// Panics in the same cases as [`reorder`], and if the spans overlap or are out of order, which never happens with
    /// the output of a builder.
    pub fn reorder(&mut self, level: u32) {
        check_level(level);
        let mut vertices = self.vertices.as_mut_slice();
        let mut triangles = self.triangles.as_mut_slice();
        let mut chunks = Vec::new();
        for spans in self.spans.chunks(CHUNK).rev() {
            let (vertex_offset, triangle_offset) = offsets(spans[0], Span::default());
            let (Some(vertices), Some(triangles)) =
                (vertices.split_off_mut(vertex_offset..), triangles.split_off_mut(triangle_offset..))
            else {
                panic!("the spans are out of order");
            };
            chunks.push((spans, vertices, triangles));
        }
        chunks.into_par_iter().for_each(|(spans, vertices, triangles)| {
            let mut workspace = Workspace::new();
            for &span in spans {
                let (vertex_offset, triangle_offset) = offsets(span, spans[0]);
                let vertices = &mut vertices[vertex_offset..][..span.vertex_count as usize];
                workspace.reorder(vertices, &mut triangles[triangle_offset..][..span.triangle_count as usize], level);
            }
        });
    }
}

fn offsets(span: Span, base: Span) -> (usize, usize) {
    ((span.vertex_offset - base.vertex_offset) as usize, (span.triangle_offset - base.triangle_offset) as usize)
}

fn check_level(level: u32) {
    assert!(level <= MAX_REORDER_LEVEL, "the level is from 0 to {MAX_REORDER_LEVEL}, not {level}");
}

/// Working memory that is reused from one meshlet to the next.
struct Workspace {
    adjacency: Adjacency,
    orders: [Order; 2],
}

impl Workspace {
    fn new() -> Self {
        Self { adjacency: Adjacency::new(), orders: [Order::new(), Order::new()] }
    }

    fn reorder(&mut self, vertices: &mut [u32], triangles: &mut [[u8; 3]], level: u32) {
        self.adjacency.connect(vertices, triangles);
        let [mut best, mut other] = self.orders.each_mut();
        if level == 0 {
            best.for_locality(&self.adjacency);
        }
        let mut best_bytes = u32::MAX;
        for start in &STARTS[..level as usize] {
            let bytes = other.for_size(&self.adjacency, start * triangles.len() / 4);
            if bytes < best_bytes {
                std::mem::swap(&mut best, &mut other);
                best_bytes = bytes;
            }
        }
        vertices.copy_from_slice(&best.references[..vertices.len()]);
        triangles.copy_from_slice(&best.triangles[..triangles.len()]);
    }
}
