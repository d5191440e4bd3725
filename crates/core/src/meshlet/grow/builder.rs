//! Grows each meshlet from a seed triangle, by repeatedly adding the cheapest adjacent triangle.

use glam::Vec3;

use super::Flexible;
use super::candidates::Candidates;
use super::cost::{self, Shape};
use super::kd_tree::KdTree;
use super::seeds::Seeds;
use super::surface::{Face, MAX_FAN, Surface};
use crate::meshlet::Meshlets;
use crate::meshlet::submeshes::{Submesh, sortable};

/// This local index marks a vertex that is not in the current meshlet.
const OUTSIDE: u16 = 1 << 15;
/// A meshlet this full gains few triangles by jumping more than `LONG_JUMP` times its radius, and its bounds suffer.
const NEARLY_FULL: f32 = 0.66;
const LONG_JUMP: f32 = 1.4;

pub(super) struct MeshletBuilder<'a> {
    positions: &'a [Vec3],
    options: &'a Flexible,
    surface: Surface,
    candidates: Candidates,
    kd_tree: KdTree,
    /// This holds each vertex's index in the current meshlet.
    local_indices: Vec<u16>,
    vertex_count: usize,
    triangle_count: usize,
    shape: Shape,
    /// This buffer holds the live triangles around the newest vertices.
    touched: [u32; 3 * MAX_FAN],
    /// The current meshlet is at the end of these arrays.
    meshlets: Meshlets,
}

impl<'a> MeshletBuilder<'a> {
    pub(super) fn new(submesh: &'a Submesh, options: &'a Flexible) -> Self {
        Self {
            positions: &submesh.positions,
            options,
            surface: Surface::new(submesh),
            candidates: Candidates::new(submesh.triangles.len()),
            kd_tree: KdTree::default(),
            local_indices: vec![OUTSIDE; submesh.positions.len()],
            vertex_count: 0,
            triangle_count: 0,
            shape: Shape::default(),
            touched: [0; _],
            meshlets: Meshlets::with_capacity(submesh.triangles.len()),
        }
    }

    pub(super) fn run(mut self) -> Meshlets {
        let height = |triangle: &u32| sortable(self.surface.faces[*triangle as usize].centre.element_sum());
        let mut seeds = Seeds::default();
        let mut next = (0..self.surface.faces.len() as u32).min_by_key(height);
        while let Some(triangle) = next {
            self.add(triangle);
            next = self.next().or_else(|| {
                let centre = self.shape.centre();
                seeds.add(self.candidates.triangles(), &self.surface);
                self.close();
                seeds.best(&self.surface).or_else(|| self.kd_tree.find(centre, &self.surface))
            });
        }
        self.meshlets
    }

    /// Chooses the next triangle, or returns `None` if the meshlet is finished.
    fn next(&mut self) -> Option<u32> {
        let Flexible { limits, cone_weight, .. } = *self.options;
        let room = limits.vertices - self.vertex_count;
        if self.triangle_count == limits.triangles || room == 0 {
            return None;
        }
        let shape_cost = self.shape.shape_cost(cone_weight, self.fill());
        let is_too_large = |triangle: u32| missing(&self.surface.faces[triangle as usize], &self.local_indices) > room;
        match self.candidates.cheapest(&shape_cost) {
            Some(triangle) if room < 3 && is_too_large(triangle) => {
                self.candidates.exclude(is_too_large);
                self.candidates.cheapest(&shape_cost)
            }
            None if room >= 3 => self.jump(),
            cheapest => cheapest,
        }
    }

    /// Chooses a nearby triangle to continue with when none is adjacent to the meshlet.
    fn jump(&mut self) -> Option<u32> {
        let Flexible { limits, min_triangles, split_factor, .. } = *self.options;
        let triangle = self.kd_tree.find(self.shape.centre(), &self.surface)?;
        let full_radius = (self.surface.mean_area * limits.triangles as f32 / std::f32::consts::PI).sqrt();
        let gap = self.surface.faces[triangle as usize].centre.distance(self.shape.centre());
        let is_long_jump = self.fill() > NEARLY_FULL && gap > self.shape.radius() * LONG_JUMP;
        let may_end = split_factor > 0.0 && self.triangle_count >= min_triangles;
        if may_end && (gap > full_radius * split_factor || is_long_jump) { None } else { Some(triangle) }
    }

    fn fill(&self) -> f32 {
        let by_triangles = self.triangle_count as f32 / self.options.limits.triangles as f32;
        by_triangles.max(self.vertex_count as f32 / self.options.limits.vertices as f32)
    }

    /// Adds a triangle and all that then need no further vertex, and updates the costs of their neighbours.
    fn add(&mut self, triangle: u32) {
        let first = self.meshlets.vertices.len();
        for vertex in self.surface.faces[triangle as usize].vertices {
            if self.local_indices[vertex as usize] == OUTSIDE {
                self.local_indices[vertex as usize] = self.vertex_count as u16;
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
                touched += usize::from(self.surface.is_live[other as usize]);
            }
        }
        for i in 0..touched {
            let other = self.touched[i];
            if missing(&self.surface.faces[other as usize], &self.local_indices) > 0 {
                self.touched[kept] = other;
                kept += 1;
            } else if self.surface.is_live[other as usize] && self.triangle_count < self.options.limits.triangles {
                self.take(other);
            }
        }
        let corner_cost = |vertex| {
            cost::corner_cost(self.local_indices[vertex as usize] != OUTSIDE, self.surface.live_triangles_at(vertex))
        };
        for &other in &self.touched[..kept] {
            let face = &self.surface.faces[other as usize];
            let [a, b, c] = face.vertices;
            self.candidates.insert(other, face, corner_cost(a) + corner_cost(b) + corner_cost(c));
        }
    }

    #[inline(always)]
    fn take(&mut self, triangle: u32) {
        let face = &self.surface.faces[triangle as usize];
        self.meshlets.triangles.push(face.vertices.map(|vertex| self.local_indices[vertex as usize] as u8));
        self.triangle_count += 1;
        self.shape.add_face(face);
        self.surface.take(triangle);
        self.candidates.remove(triangle);
    }

    fn close(&mut self) {
        for &vertex in self.meshlets.vertices.iter().rev().take(self.vertex_count) {
            self.local_indices[vertex as usize] = OUTSIDE;
        }
        self.meshlets.close(self.vertex_count, self.triangle_count);
        self.vertex_count = 0;
        self.triangle_count = 0;
        self.shape = Shape::default();
        self.candidates.clear();
    }
}

/// Returns how many of a triangle's vertices are not in the current meshlet.
#[inline]
fn missing(face: &Face, local_indices: &[u16]) -> usize {
    face.vertices.iter().map(|&vertex| usize::from(local_indices[vertex as usize] / OUTSIDE)).sum()
}
