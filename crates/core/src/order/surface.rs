//! The connectivity that the triangle orders walk over.
//!
//! Corner `3 * t + k` is the `k`th corner of triangle `t`. It also names the edge that leaves it.

use crate::groups::Groups;
use crate::mesh::{NONE, Triangle};

/// Triangles, their neighbours, and which of them have been drawn.
pub(super) struct Surface {
    vertices: Vec<u32>,
    corners: Groups,
    /// For each edge, the one that runs against it in a neighbouring triangle, or [`NONE`].
    twins: Vec<u32>,
    drawn: Vec<bool>,
}

impl Surface {
    pub(super) fn new(triangles: &[Triangle], vertex_count: usize) -> Self {
        let vertices = triangles.as_flattened().to_vec();
        let corners = Groups::of_positions(&vertices, vertex_count);
        let twins = pair_edges(&vertices, &corners, vertex_count);
        Self { vertices, corners, twins, drawn: vec![false; triangles.len()] }
    }

    #[inline]
    pub(super) fn vertex(&self, corner: u32) -> u32 {
        self.vertices[corner as usize]
    }

    #[inline]
    pub(super) fn corners(&self, vertex: u32) -> &[u32] {
        &self.corners[vertex]
    }

    /// Whether a corner exists and its triangle is still to be drawn.
    #[inline]
    pub(super) fn is_open(&self, corner: u32) -> bool {
        self.drawn.get(corner as usize / 3) == Some(&false)
    }

    /// The other side of an edge, if the triangle there is still to be drawn.
    #[inline]
    pub(super) fn across(&self, edge: u32) -> Option<u32> {
        Some(self.twins[edge as usize]).filter(|&twin| self.is_open(twin))
    }

    /// Marks the triangle of a corner as drawn, and returns it starting from that corner.
    #[inline]
    pub(super) fn draw(&mut self, corner: u32) -> Triangle {
        self.drawn[corner as usize / 3] = true;
        [corner, next(corner), previous(corner)].map(|corner| self.vertex(corner))
    }
}

#[inline]
pub(super) fn next(corner: u32) -> u32 {
    if corner % 3 == 2 { corner - 2 } else { corner + 1 }
}

#[inline]
pub(super) fn previous(corner: u32) -> u32 {
    if corner.is_multiple_of(3) { corner + 2 } else { corner - 1 }
}

/// Pairs edges that run against each other. Where more than two triangles share an edge, only one pair is joined, so
/// that a twin's twin is always the edge itself.
fn pair_edges(vertices: &[u32], corners: &Groups, vertex_count: usize) -> Vec<u32> {
    let mut twins = vec![NONE; vertices.len()];
    // For each vertex, the latest edge seen that leads to it, and where that edge starts.
    let mut edge_to = vec![(NONE, NONE); vertex_count];
    for vertex in 0..vertex_count as u32 {
        for &leaving in &corners[vertex] {
            edge_to[vertices[next(leaving) as usize] as usize] = (leaving, vertex);
        }
        for arriving in corners[vertex].iter().map(|&corner| previous(corner)) {
            let (back, start) = edge_to[vertices[arriving as usize] as usize];
            twins[arriving as usize] = if start == vertex { back } else { NONE };
        }
    }
    for edge in 0..twins.len() {
        if twins.get(twins[edge] as usize).is_some_and(|&back| back as usize != edge) {
            twins[edge] = NONE;
        }
    }
    twins
}
