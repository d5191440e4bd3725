//! Grows each meshlet from a seed, by the cheapest triangle that touches it.

use std::collections::VecDeque;

use glam::Vec3;

use super::Flexible;
use super::front::{Front, Pull};
use super::nearest::Nearest;
use super::surface::Surface;
use crate::meshlet::Meshlets;
use crate::meshlet::pieces::Piece;

const OUTSIDE: u16 = u16::MAX;

pub(super) struct Grower<'a> {
    piece: &'a Piece,
    options: &'a Flexible,
    surface: Surface,
    front: Front,
    nearest: Nearest,
    seeds: VecDeque<u32>,
    /// For each vertex, its number in the growing meshlet.
    numbers: Vec<u16>,
    patch: Patch,
    meshlets: Meshlets,
}

/// The growing meshlet.
#[derive(Default)]
struct Patch {
    vertex_count: usize,
    triangle_count: usize,
    centres: Vec3,
    normals: Vec3,
    squared_radius: f32,
}

impl Patch {
    fn centre(&self) -> Vec3 {
        self.centres / self.triangle_count as f32
    }
}

impl<'a> Grower<'a> {
    pub(super) fn new(piece: &'a Piece, options: &'a Flexible) -> Self {
        Self {
            piece,
            options,
            surface: Surface::new(piece),
            front: Front::new(piece.triangles.len()),
            nearest: Nearest::default(),
            seeds: VecDeque::new(),
            numbers: vec![OUTSIDE; piece.positions.len()],
            patch: Patch::default(),
            meshlets: Meshlets::default(),
        }
    }

    pub(super) fn run(mut self) -> Meshlets {
        let mut last_centre = Vec3::NEG_ONE;
        while let Some(seed) = self.seed(last_centre) {
            self.add(seed);
            while let Some(triangle) = self.next() {
                self.add(triangle);
            }
            last_centre = self.patch.centre();
            self.close();
        }
        self.meshlets
    }

    fn seed(&mut self, near: Vec3) -> Option<u32> {
        let queued = std::iter::from_fn(|| self.seeds.pop_front()).find(|&seed| self.surface.is_open[seed as usize]);
        queued.or_else(|| self.nearest.find(near, &self.surface))
    }

    fn next(&mut self) -> Option<u32> {
        let Flexible { limits, min_triangles, cone_weight, split_factor } = *self.options;
        if self.patch.triangle_count == limits.triangles {
            return None;
        }
        let (centre, room) = (self.patch.centre(), limits.vertices - self.patch.vertex_count);
        let missing = |triangle: u32| {
            let corners = self.piece.triangles[triangle as usize];
            corners.iter().filter(|&&vertex| self.numbers[vertex as usize] == OUTSIDE).count()
        };
        if room < 3 {
            self.front.retain(|triangle| missing(triangle) <= room);
        }
        let per_distance = self.patch.squared_radius.max(1e-30).sqrt().recip();
        let axis = self.patch.normals.normalize_or_zero() * cone_weight * 4.0;
        self.front.cheapest(&Pull { centre, per_distance, axis }).or_else(|| {
            let triangle = (room >= 3).then(|| self.nearest.find(centre, &self.surface))??;
            let expected = (self.surface.mean_area * limits.triangles as f32).sqrt() / 2.0;
            let is_far = self.surface.facets[triangle as usize].centre.distance(centre) > expected * split_factor;
            (!is_far || split_factor == 0.0 || self.patch.triangle_count < min_triangles).then_some(triangle)
        })
    }

    /// Adds a triangle, and those that then need no further vertex.
    fn add(&mut self, triangle: u32) {
        let first = self.meshlets.vertices.len();
        for vertex in self.piece.triangles[triangle as usize] {
            if self.numbers[vertex as usize] == OUTSIDE {
                self.numbers[vertex as usize] = self.patch.vertex_count as u16;
                self.patch.vertex_count += 1;
                self.meshlets.vertices.push(vertex);
            }
        }
        self.take(triangle);
        for at in first..self.meshlets.vertices.len() {
            let vertex = self.meshlets.vertices[at];
            for at in 0..self.surface.fan(vertex).len() {
                let other = self.surface.fan(vertex)[at];
                let corners = self.piece.triangles[other as usize];
                if self.surface.is_open[other as usize]
                    && corners.iter().all(|&vertex| self.numbers[vertex as usize] != OUTSIDE)
                    && self.patch.triangle_count < self.options.limits.triangles
                {
                    self.take(other);
                }
            }
        }
        for &vertex in &self.meshlets.vertices[first..] {
            let squared_distance = self.piece.positions[vertex as usize].distance_squared(self.patch.centre());
            self.patch.squared_radius = self.patch.squared_radius.max(squared_distance);
            for &other in self.surface.fan(vertex) {
                if self.surface.is_open[other as usize] {
                    self.front.offer(other, &self.surface.facets[other as usize], self.bias(other));
                }
            }
        }
    }

    fn take(&mut self, triangle: u32) {
        let (vertices, facet) = (self.piece.triangles[triangle as usize], self.surface.facets[triangle as usize]);
        self.surface.take(triangle, vertices);
        self.front.remove(triangle);
        self.meshlets.triangles.push(vertices.map(|vertex| self.numbers[vertex as usize] as u8));
        self.patch.triangle_count += 1;
        self.patch.centres += facet.centre;
        self.patch.normals += facet.normal;
    }

    /// New vertices cost, and being among the last triangles at a vertex or a place pays.
    fn bias(&self, triangle: u32) -> f32 {
        let price = |&vertex: &u32| {
            let is_new = self.numbers[vertex as usize] == OUTSIDE;
            let (at_vertex, at_place) = (self.surface.open_at_vertex(vertex), self.surface.open_at_place(vertex));
            f32::from(is_new) * 0.5 - 0.5 / at_vertex as f32 - 0.5 / at_place as f32
        };
        self.piece.triangles[triangle as usize].iter().map(price).sum()
    }

    fn close(&mut self) {
        let Patch { vertex_count, triangle_count, .. } = std::mem::take(&mut self.patch);
        self.meshlets.close(vertex_count, triangle_count);
        let vertices = &self.meshlets.vertices[self.meshlets.vertices.len() - vertex_count..];
        self.front.clear();
        let mut border = Vec::new();
        for &vertex in vertices {
            self.numbers[vertex as usize] = OUTSIDE;
            border.extend(self.surface.fan(vertex).iter().filter(|&&other| self.surface.is_open[other as usize]));
        }
        let openness = |&triangle: &u32| -> u32 {
            self.piece.triangles[triangle as usize].iter().map(|&vertex| self.surface.open_at_place(vertex)).sum()
        };
        self.seeds.extend(border.into_iter().min_by_key(openness));
    }
}
