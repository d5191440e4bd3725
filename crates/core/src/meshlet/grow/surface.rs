//! The triangles of a piece, how they touch, and which of them no meshlet has yet.

use glam::Vec3;

use crate::groups::Groups;
use crate::mesh::{NONE, Triangle};
use crate::meshlet::pieces::Piece;
use crate::repeats::Hash;

/// A place with more triangles joins none of them. Every meshlet at the hub of a fan would visit the whole fan.
const MAX_FAN: usize = 64;

/// Triangles touch where their vertices have one position, a *place*, so seams and soups are no obstacle.
pub(super) struct Surface {
    pub(super) facets: Vec<Facet>,
    /// For each triangle, whether it is still to be taken.
    pub(super) is_open: Vec<bool>,
    /// For each vertex, the first that has its position.
    places: Vec<u32>,
    fans: Groups,
    open_at_vertex: Vec<u32>,
    open_at_place: Vec<u32>,
    pub(super) mean_area: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Facet {
    pub(super) centre: Vec3,
    /// Zero if the triangle has no area.
    pub(super) normal: Vec3,
}

impl Surface {
    pub(super) fn new(piece: &Piece) -> Self {
        let mut area = 0.0;
        let facet = |&triangle: &Triangle| {
            let [a, b, c] = piece.corners(triangle);
            let (normal, length) = (b - a).cross(c - a).normalize_and_length();
            area += length / 2.0;
            Facet { centre: (a + b + c) / 3.0, normal: if length > 0.0 { normal } else { Vec3::ZERO } }
        };
        let facets: Vec<Facet> = piece.triangles.iter().map(facet).collect();
        let places = places(&piece.positions);
        let corners = piece.triangles.iter().zip(0..).flat_map(|(&[a, b, c], at)| [(a, at), (b, at), (c, at)]);
        let fans = Groups::new(corners.map(|(vertex, at)| (places[vertex as usize], at)), places.len());
        let mut open_at_vertex = vec![0; places.len()];
        piece.triangles.as_flattened().iter().for_each(|&vertex| open_at_vertex[vertex as usize] += 1);
        Self {
            is_open: vec![true; facets.len()],
            open_at_place: (0..places.len() as u32).map(|place| fans[place].len() as u32).collect(),
            mean_area: area / facets.len() as f32,
            facets,
            places,
            fans,
            open_at_vertex,
        }
    }

    /// The triangles at the place of a vertex, open or not.
    #[inline]
    pub(super) fn fan(&self, vertex: u32) -> &[u32] {
        let fan = &self.fans[self.places[vertex as usize]];
        if fan.len() <= MAX_FAN { fan } else { &[] }
    }

    #[inline]
    pub(super) fn open_at_vertex(&self, vertex: u32) -> u32 {
        self.open_at_vertex[vertex as usize]
    }

    #[inline]
    pub(super) fn open_at_place(&self, vertex: u32) -> u32 {
        self.open_at_place[self.places[vertex as usize] as usize]
    }

    #[inline]
    pub(super) fn take(&mut self, triangle: u32, vertices: Triangle) {
        self.is_open[triangle as usize] = false;
        for vertex in vertices {
            self.open_at_vertex[vertex as usize] -= 1;
            self.open_at_place[self.places[vertex as usize] as usize] -= 1;
        }
    }
}

fn places(positions: &[Vec3]) -> Vec<u32> {
    let (mask, seed) = ((positions.len() * 2).next_power_of_two() - 1, Hash::random());
    let mut table = vec![NONE; mask + 1];
    let place = |(&position, vertex): (&Vec3, u32)| {
        // Adding zero gives both zeros one sign.
        let mut slot = seed.triple(bytemuck::cast(position + 0.0)).finish() as usize & mask;
        while table[slot] != NONE && positions[table[slot] as usize] != position {
            slot = (slot + 1) & mask;
        }
        table[slot] = table[slot].min(vertex);
        table[slot]
    };
    positions.iter().zip(0..).map(place).collect()
}
