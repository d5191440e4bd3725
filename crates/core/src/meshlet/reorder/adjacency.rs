//! Which triangles of a meshlet share an edge.

use crate::meshlet::Limits;

/// Triangles are numbered from 1. Number 0 stands for what lies beyond a border.
pub(super) const SLOTS: usize = Limits::MAX.triangles + 1;

/// The edge of a triangle from one corner to the next: four times the triangle's number, plus the corner's.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Edge(pub(super) u16);

impl Edge {
    pub(super) const BORDER: Self = Self(0);

    pub(super) fn new(triangle: usize, corner: usize) -> Self {
        Self((triangle * 4 + corner) as u16)
    }

    pub(super) fn triangle(self) -> usize {
        usize::from(self.0 / 4)
    }

    pub(super) fn corner(self) -> usize {
        usize::from(self.0 % 4)
    }
}

pub(super) struct Adjacency {
    count: usize,
    /// Each triangle's corners, over and over, so that any rotation is a run of three.
    corners: [[u8; 8]; SLOTS],
    /// The edges that run against each triangle's own.
    twins: [[Edge; 3]; SLOTS],
    /// For each pair of vertices, an edge from the one to the other.
    edges: Vec<Edge>,
}

impl Adjacency {
    pub(super) fn new() -> Self {
        Self { count: 0, corners: [[0; 8]; SLOTS], twins: [[Edge::BORDER; 3]; SLOTS], edges: Vec::new() }
    }

    pub(super) fn connect(&mut self, triangles: &[[u8; 3]], vertex_count: usize) {
        let highest = triangles.as_flattened().iter().copied().max();
        assert!(highest.is_none_or(|corner| usize::from(corner) < vertex_count), "a corner is not in the meshlet");
        self.count = triangles.len();
        self.edges.clear();
        self.edges.resize(vertex_count * vertex_count, Edge::BORDER);
        let pair = |from: u8, to: u8| usize::from(from) * vertex_count + usize::from(to);
        for (triangle, &[a, b, c]) in (1..).zip(triangles) {
            self.corners[triangle] = [a, b, c, a, b, 0, 0, 0];
            for (corner, pair) in [pair(a, b), pair(b, c), pair(c, a)].into_iter().enumerate() {
                self.edges[pair] = Edge::new(triangle, corner);
            }
        }
        for (twins, &[a, b, c]) in self.twins[1..].iter_mut().zip(triangles) {
            *twins = [self.edges[pair(b, a)], self.edges[pair(c, b)], self.edges[pair(a, c)]];
        }
    }

    pub(super) fn len(&self) -> usize {
        self.count
    }

    /// The corners of an edge's triangle, from the edge's start.
    pub(super) fn corners(&self, edge: Edge) -> [u8; 3] {
        let corners = &self.corners[edge.triangle()][edge.corner()..];
        [corners[0], corners[1], corners[2]]
    }

    /// The twins of the edges of an edge's triangle, from its own.
    pub(super) fn twins(&self, edge: Edge) -> [Edge; 3] {
        let twins = &self.twins[edge.triangle()];
        [0, 1, 2].map(|step| twins[(edge.corner() + step) % 3])
    }
}
