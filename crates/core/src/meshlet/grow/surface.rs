//! The triangles of a submesh and their adjacency. A triangle is *live* until it is added to a meshlet.

use glam::Vec3;

use crate::groups::Groups;
use crate::mesh::Triangle;
use crate::meshlet::submeshes::Submesh;
use crate::weld;

/// A point with more triangles than this does not connect them. Otherwise every meshlet at the centre of a large fan
/// would visit the whole fan.
pub(super) const MAX_FAN: usize = 64;

/// Triangles are adjacent if they share a *point*, which is a distinct position, so seams and unindexed meshes work
/// too.
pub(super) struct Surface {
    pub(super) faces: Vec<Face>,
    /// This has one flag per triangle.
    pub(super) is_live: Vec<bool>,
    pub(super) mean_area: f32,
    vertices: Vec<Vertex>,
    /// This lists the triangles at each point.
    fans: Groups,
}

#[derive(Clone, Copy)]
pub(super) struct Face {
    pub(super) vertices: Triangle,
    pub(super) centre: Vec3,
    /// The normal is zero if the triangle has no area.
    pub(super) normal: Vec3,
}

#[derive(Clone, Copy)]
struct Vertex {
    /// A point is identified by the first vertex that has its position.
    point: u32,
    live: u32,
    /// Only the point's first vertex keeps this count.
    live_at_point: u32,
}

impl Surface {
    pub(super) fn new(submesh: &Submesh) -> Self {
        let mut area = 0.0;
        let face = |&vertices: &Triangle| {
            let [a, b, c] = submesh.corners(vertices);
            let normal = (b - a).cross(c - a);
            area += normal.length() / 2.0;
            Face { vertices, centre: (a + b + c) * (1.0 / 3.0), normal: normal.normalize_or_zero() }
        };
        let faces: Vec<Face> = submesh.triangles.iter().map(face).collect();
        let points = weld::leaders_by_position(bytemuck::cast_slice(&submesh.positions));
        let indices = submesh.triangles.as_flattened();
        let corners = indices.iter().zip(0..).map(|(&vertex, corner)| (points[vertex as usize], corner / 3));
        let fans = Groups::new(corners, points.len());
        let vertex = |(&point, i): (&u32, u32)| Vertex { point, live: 0, live_at_point: fans[i].len() as u32 };
        let mut vertices: Vec<Vertex> = points.iter().zip(0..).map(vertex).collect();
        indices.iter().for_each(|&vertex| vertices[vertex as usize].live += 1);
        Self { is_live: vec![true; faces.len()], mean_area: area / faces.len() as f32, faces, vertices, fans }
    }

    /// Returns all triangles at a vertex's point, live or not.
    #[inline]
    pub(super) fn fan(&self, vertex: u32) -> &[u32] {
        let fan = &self.fans[self.vertices[vertex as usize].point];
        if fan.len() <= MAX_FAN { fan } else { &[] }
    }

    /// Returns the number of live triangles that use a vertex, and the number at its point.
    #[inline]
    pub(super) fn live_triangles_at(&self, vertex: u32) -> [u32; 2] {
        let vertex = self.vertices[vertex as usize];
        [vertex.live, self.vertices[vertex.point as usize].live_at_point]
    }

    /// Sums the live triangles at a triangle's corners. The sum is low if finished meshlets enclose the triangle.
    pub(super) fn live_neighbours(&self, triangle: u32) -> u32 {
        self.faces[triangle as usize].vertices.iter().map(|&vertex| self.live_triangles_at(vertex)[1]).sum()
    }

    #[inline]
    pub(super) fn take(&mut self, triangle: u32) {
        self.is_live[triangle as usize] = false;
        for vertex in self.faces[triangle as usize].vertices {
            self.vertices[vertex as usize].live -= 1;
            let point = self.vertices[vertex as usize].point;
            self.vertices[point as usize].live_at_point -= 1;
        }
    }
}
