//! The edge and vertex adjacency of a meshlet's triangles.

use crate::mesh::check_meshlet_size;
use crate::meshlet::Limits;

/// Triangles are numbered from 1, and 0 represents the outside of a border.
pub(super) const SLOTS: usize = Limits::MAX.triangles + 1;

/// A half-edge, stored as four times its triangle's index plus the corner that it starts at.
#[derive(Clone, Copy)]
pub(super) struct Edge(u16);

impl Edge {
    pub(super) const BORDER: Self = Self(0);

    pub(super) fn new(triangle: usize, corner: usize) -> Self {
        Self((triangle * 4 + corner) as u16)
    }

    pub(super) fn triangle(self) -> usize {
        usize::from(self.0 / 4)
    }
}

pub(super) struct Adjacency {
    pub(super) triangle_count: usize,
    /// These are the meshlet's vertices, as indices of the mesh's vertices.
    pub(super) references: [u32; Limits::MAX.vertices],
    pub(super) vertex_count: usize,
    /// This holds the number of corners at each vertex.
    pub(super) valences: [u16; Limits::MAX.vertices],
    /// Each triangle's corners are repeated, so that any rotation is three consecutive bytes.
    corners: [[u8; 8]; SLOTS],
    /// This holds, for each ordered pair of vertices, a half-edge from the first to the second.
    edges: Vec<Edge>,
}

impl Adjacency {
    pub(super) fn new() -> Self {
        let references = [0; _];
        let valences = [0; _];
        let corners = [[0; _]; _];
        Self { triangle_count: 0, references, vertex_count: 0, valences, corners, edges: Vec::new() }
    }

    pub(super) fn connect(&mut self, vertices: &[u32], triangles: &[[u8; 3]]) {
        check_meshlet_size(vertices.len(), triangles.len());
        let highest = triangles.as_flattened().iter().fold(0, |highest, &corner| corner.max(highest));
        assert!(triangles.is_empty() || usize::from(highest) < vertices.len(), "a corner is not in the meshlet");

        self.vertex_count = vertices.len();
        self.triangle_count = triangles.len();
        self.references[..vertices.len()].copy_from_slice(vertices);
        self.valences.fill(0);
        self.edges.clear();
        self.edges.resize(vertices.len().pow(2), Edge::BORDER);
        let edges = self.edges.as_mut_slice();
        for ((triangle, corners), &[a, b, c]) in self.corners.iter_mut().enumerate().skip(1).zip(triangles) {
            *corners = [a, b, c, a, b, 0, 0, 0];
            for (corner, (from, to)) in [(a, b), (b, c), (c, a)].into_iter().enumerate() {
                edges[usize::from(from) * vertices.len() + usize::from(to)] = Edge::new(triangle, corner);
                self.valences[usize::from(from)] += 1;
            }
        }
    }

    /// Returns the corners of a half-edge's triangle, beginning at the edge's start.
    #[inline]
    pub(super) fn corners(&self, edge: Edge) -> [usize; 3] {
        let corners = &self.corners[edge.triangle()];
        let first = usize::from(edge.0 % 4);
        let word: u32 = bytemuck::pod_read_unaligned(&corners[first..][..4]);
        [word as u8, (word >> 8) as u8, (word >> 16) as u8].map(usize::from)
    }

    #[inline]
    pub(super) fn edge(&self, from: usize, to: usize) -> Edge {
        self.edges[from * self.vertex_count + to]
    }
}
