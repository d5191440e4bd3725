//! The triangles of a piece, how they touch, and which of them no meshlet has yet.

use glam::Vec3;

use crate::groups::Groups;
use crate::mesh::Triangle;
use crate::meshlet::pieces::Piece;
use crate::weld;

/// A place with more triangles joins none of them. Every meshlet at the hub of a fan would visit the whole fan.
pub(super) const MAX_FAN: usize = 64;

/// Triangles touch where their vertices have one position, a *place*, so seams and soups are no obstacle.
pub(super) struct Surface {
    pub(super) facets: Vec<Facet>,
    /// For each triangle, whether it is still to be taken.
    pub(super) is_open: Vec<bool>,
    pub(super) mean_area: f32,
    vertices: Vec<Vertex>,
    /// The triangles at each place.
    fans: Groups,
}

#[derive(Clone, Copy)]
pub(super) struct Facet {
    pub(super) vertices: Triangle,
    pub(super) centre: Vec3,
    /// Zero if the triangle has no area.
    pub(super) normal: Vec3,
}

#[derive(Clone, Copy)]
struct Vertex {
    /// The first vertex that has this position.
    place: u32,
    open: u32,
    /// Is kept only by that first vertex.
    open_at_place: u32,
}

impl Surface {
    pub(super) fn new(piece: &Piece) -> Self {
        let mut area = 0.0;
        let facet = |&vertices: &Triangle| {
            let [a, b, c] = piece.corners(vertices);
            let normal = (b - a).cross(c - a);
            area += normal.length() / 2.0;
            Facet { vertices, centre: (a + b + c) * (1.0 / 3.0), normal: normal.normalize_or_zero() }
        };
        let facets: Vec<Facet> = piece.triangles.iter().map(facet).collect();
        let places = weld::leaders_by_position(bytemuck::cast_slice(&piece.positions));
        let indices = piece.triangles.as_flattened();
        let corners = indices.iter().zip(0..).map(|(&vertex, corner)| (places[vertex as usize], corner / 3));
        let fans = Groups::new(corners, places.len());
        let vertex = |(&place, at): (&u32, u32)| Vertex { place, open: 0, open_at_place: fans[at].len() as u32 };
        let mut vertices: Vec<Vertex> = places.iter().zip(0..).map(vertex).collect();
        indices.iter().for_each(|&vertex| vertices[vertex as usize].open += 1);
        Self { is_open: vec![true; facets.len()], mean_area: area / facets.len() as f32, facets, vertices, fans }
    }

    /// The triangles at the place of a vertex, open or not.
    #[inline]
    pub(super) fn fan(&self, vertex: u32) -> &[u32] {
        let fan = &self.fans[self.vertices[vertex as usize].place];
        if fan.len() <= MAX_FAN { fan } else { &[] }
    }

    /// How many open triangles use a vertex, and how many are at its place.
    #[inline]
    pub(super) fn open_at(&self, vertex: u32) -> [u32; 2] {
        let vertex = self.vertices[vertex as usize];
        [vertex.open, self.vertices[vertex.place as usize].open_at_place]
    }

    /// Few open triangles are at the corners of one that lies in a nook.
    pub(super) fn openness(&self, triangle: u32) -> u32 {
        self.facets[triangle as usize].vertices.iter().map(|&vertex| self.open_at(vertex)[1]).sum()
    }

    #[inline]
    pub(super) fn take(&mut self, triangle: u32) {
        self.is_open[triangle as usize] = false;
        for vertex in self.facets[triangle as usize].vertices {
            self.vertices[vertex as usize].open -= 1;
            let place = self.vertices[vertex as usize].place;
            self.vertices[place as usize].open_at_place -= 1;
        }
    }
}
