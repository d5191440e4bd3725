//! The order of the triangles and the vertices inside a meshlet.

mod adjacency;
mod walk;

use rayon::prelude::*;

use super::{Limits, Meshlets, Span};
use adjacency::Adjacency;
use walk::Walk;

/// The highest level of [`reorder`].
pub const MAX_REORDER_LEVEL: u32 = 9;
/// So many meshlets make one task.
const RUN: usize = 256;

/// Puts the triangles of a meshlet in strips, and its vertices in the order of their first use, unused ones last.
///
/// Every triangle keeps its winding. At level 0 it also keeps its first corner, which flat shading reads. Higher
/// levels rotate triangles, and search for longer for an order that compresses well.
///
/// # Panics
/// If the meshlet is over [`Limits::MAX`], a corner is not in `vertices`, or `level` is over [`MAX_REORDER_LEVEL`].
pub fn reorder(vertices: &mut [u32], triangles: &mut [[u8; 3]], level: u32) {
    check_level(level);
    Workspace::new().reorder(vertices, triangles, level);
}

impl Meshlets {
    /// Does [`reorder`] on each meshlet, in parallel.
    ///
    /// # Panics
    /// As [`reorder`] does, and if the spans overlap or are out of order, which a builder's never are.
    pub fn reorder(&mut self, level: u32) {
        check_level(level);
        let (mut vertices, mut triangles) = (self.vertices.as_mut_slice(), self.triangles.as_mut_slice());
        let mut runs = Vec::new();
        for spans in self.spans.chunks(RUN).rev() {
            let (vertex_offset, triangle_offset) = offsets(spans[0], Span::default());
            let (Some(vertices), Some(triangles)) =
                (vertices.split_off_mut(vertex_offset..), triangles.split_off_mut(triangle_offset..))
            else {
                panic!("the spans are out of order");
            };
            runs.push((spans, vertices, triangles));
        }
        runs.into_par_iter().for_each(|(spans, vertices, triangles)| {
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

/// The memory that one meshlet after another is ordered in.
struct Workspace {
    adjacency: Adjacency,
    walks: [Walk; 2],
}

impl Workspace {
    fn new() -> Self {
        Self { adjacency: Adjacency::new(), walks: [Walk::new(), Walk::new()] }
    }

    fn reorder(&mut self, vertices: &mut [u32], triangles: &mut [[u8; 3]], level: u32) {
        Limits::check_contents(vertices.len(), triangles.len());
        self.adjacency.connect(triangles, vertices.len());
        let [mut best, mut other] = self.walks.each_mut();
        best.run(&self.adjacency, 0);
        for attempt in 1..level as usize {
            other.run(&self.adjacency, attempt * triangles.len() / level as usize);
            if other.strips() < best.strips() {
                std::mem::swap(&mut best, &mut other);
            }
        }
        best.write(&self.adjacency, vertices, triangles, level > 0);
    }
}
