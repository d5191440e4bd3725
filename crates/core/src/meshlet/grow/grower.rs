//! Grows each meshlet from a seed, by the cheapest triangle that touches it.

use glam::Vec3;

use super::Flexible;
use super::front::Front;
use super::nearest::Nearest;
use super::price::{self, Shape};
use super::seeds::Seeds;
use super::surface::{Facet, MAX_FAN, Surface};
use crate::meshlet::Meshlets;
use crate::meshlet::pieces::{Piece, sortable};

/// The number of a vertex that the growing meshlet lacks.
const OUTSIDE: u16 = 1 << 15;
/// A meshlet this full would gain few triangles by a leap of so many radii, and its bounds would suffer.
const NEARLY_FULL: f32 = 0.66;
const LONG_LEAP: f32 = 1.4;

pub(super) struct Grower<'a> {
    positions: &'a [Vec3],
    options: &'a Flexible,
    surface: Surface,
    front: Front,
    nearest: Nearest,
    /// For each vertex, its number in the growing meshlet.
    numbers: Vec<u16>,
    vertex_count: usize,
    triangle_count: usize,
    shape: Shape,
    /// The open triangles around the newest vertices.
    touched: [u32; 3 * MAX_FAN],
    /// Its arrays end with the growing meshlet.
    meshlets: Meshlets,
}

impl<'a> Grower<'a> {
    pub(super) fn new(piece: &'a Piece, options: &'a Flexible) -> Self {
        Self {
            positions: &piece.positions,
            options,
            surface: Surface::new(piece),
            front: Front::new(piece.triangles.len()),
            nearest: Nearest::default(),
            numbers: vec![OUTSIDE; piece.positions.len()],
            vertex_count: 0,
            triangle_count: 0,
            shape: Shape::default(),
            touched: [0; _],
            meshlets: Meshlets::with_capacity(piece.triangles.len()),
        }
    }

    pub(super) fn run(mut self) -> Meshlets {
        let height = |triangle: &u32| sortable(self.surface.facets[*triangle as usize].centre.element_sum());
        let mut seeds = Seeds::default();
        let mut next = (0..self.surface.facets.len() as u32).min_by_key(height);
        while let Some(triangle) = next {
            self.add(triangle);
            next = self.next().or_else(|| {
                let centre = self.shape.centre();
                seeds.add(self.front.triangles(), &self.surface);
                self.close();
                seeds.best(&self.surface).or_else(|| self.nearest.find(centre, &self.surface))
            });
        }
        self.meshlets
    }

    /// None if the meshlet is finished.
    fn next(&mut self) -> Option<u32> {
        let Flexible { limits, cone_weight, .. } = *self.options;
        let room = limits.vertices - self.vertex_count;
        if self.triangle_count == limits.triangles || room == 0 {
            return None;
        }
        let pull = self.shape.pull(cone_weight, self.fill());
        let is_too_large = |triangle: u32| missing(&self.surface.facets[triangle as usize], &self.numbers) > room;
        match self.front.cheapest(&pull) {
            Some(triangle) if room < 3 && is_too_large(triangle) => {
                self.front.bar(is_too_large);
                self.front.cheapest(&pull)
            }
            None if room >= 3 => self.leap(),
            cheapest => cheapest,
        }
    }

    /// A triangle to go on with when none touches the meshlet.
    fn leap(&mut self) -> Option<u32> {
        let Flexible { limits, min_triangles, split_factor, .. } = *self.options;
        let triangle = self.nearest.find(self.shape.centre(), &self.surface)?;
        let full_radius = (self.surface.mean_area * limits.triangles as f32 / std::f32::consts::PI).sqrt();
        let gap = self.surface.facets[triangle as usize].centre.distance(self.shape.centre());
        let is_poor_bargain = self.fill() > NEARLY_FULL && gap > self.shape.radius() * LONG_LEAP;
        let may_end = split_factor > 0.0 && self.triangle_count >= min_triangles;
        if may_end && (gap > full_radius * split_factor || is_poor_bargain) { None } else { Some(triangle) }
    }

    fn fill(&self) -> f32 {
        let by_triangles = self.triangle_count as f32 / self.options.limits.triangles as f32;
        by_triangles.max(self.vertex_count as f32 / self.options.limits.vertices as f32)
    }

    /// Adds a triangle and those that then need no further vertex, and prices their neighbours anew.
    fn add(&mut self, triangle: u32) {
        let first = self.meshlets.vertices.len();
        for vertex in self.surface.facets[triangle as usize].vertices {
            if self.numbers[vertex as usize] == OUTSIDE {
                self.numbers[vertex as usize] = self.vertex_count as u16;
                self.vertex_count += 1;
                self.meshlets.vertices.push(vertex);
            }
        }
        self.take(triangle);
        let mut touched = 0;
        let mut kept = 0;
        for &vertex in &self.meshlets.vertices[first..] {
            self.shape.add_vertex(self.positions[vertex as usize]);
            for &other in self.surface.fan(vertex) {
                self.touched[touched] = other;
                touched += usize::from(self.surface.is_open[other as usize]);
            }
        }
        for at in 0..touched {
            let other = self.touched[at];
            if missing(&self.surface.facets[other as usize], &self.numbers) > 0 {
                self.touched[kept] = other;
                kept += 1;
            } else if self.surface.is_open[other as usize] && self.triangle_count < self.options.limits.triangles {
                self.take(other);
            }
        }
        let price = |vertex| price::of_corner(self.numbers[vertex as usize] != OUTSIDE, self.surface.open_at(vertex));
        for &other in &self.touched[..kept] {
            let facet = &self.surface.facets[other as usize];
            let [a, b, c] = facet.vertices;
            self.front.offer(other, facet, price(a) + price(b) + price(c));
        }
    }

    #[inline(always)]
    fn take(&mut self, triangle: u32) {
        let facet = &self.surface.facets[triangle as usize];
        self.meshlets.triangles.push(facet.vertices.map(|vertex| self.numbers[vertex as usize] as u8));
        self.triangle_count += 1;
        self.shape.add_facet(facet);
        self.surface.take(triangle);
        self.front.remove(triangle);
    }

    fn close(&mut self) {
        for &vertex in self.meshlets.vertices.iter().rev().take(self.vertex_count) {
            self.numbers[vertex as usize] = OUTSIDE;
        }
        self.meshlets.close(self.vertex_count, self.triangle_count);
        (self.vertex_count, self.triangle_count, self.shape) = Default::default();
        self.front.clear();
    }
}

/// How many of its corners the growing meshlet lacks.
#[inline]
fn missing(facet: &Facet, numbers: &[u16]) -> usize {
    facet.vertices.iter().map(|&vertex| usize::from(numbers[vertex as usize] / OUTSIDE)).sum()
}
