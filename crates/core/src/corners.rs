//! A corner table that also records which triangles a reordering has emitted.
//!
//! Corner `4 * t + k` is corner `k` of triangle `t`. Leaving every fourth index unused saves a division at each step. A
//! corner's index also identifies the half-edge that starts at it.

use std::hint::select_unpredictable;

use crate::mesh::Triangle;

/// A copy of a triangle list, in which a triangle is *live* until it is emitted.
pub(crate) struct CornerTable {
    vertices: Vec<[u32; 4]>,
    /// This has one flag per triangle, and one more for the [`sentinel`](Self::sentinel).
    live: Vec<bool>,
}

impl CornerTable {
    pub(crate) fn new(triangles: &[Triangle]) -> Self {
        assert!(triangles.len() < 1 << 30, "{} triangles are too many to number their corners", triangles.len());
        let mut live = vec![true; triangles.len() + 1];
        live[triangles.len()] = false;
        Self { vertices: triangles.iter().map(|&[a, b, c]| [a, b, c, 0]).collect(), live }
    }

    /// Returns the vertex of each corner, indexed by corner.
    pub(crate) fn into_vertices(self) -> Vec<u32> {
        self.vertices.into_flattened()
    }

    pub(crate) fn triangle_count(&self) -> usize {
        self.vertices.len()
    }

    /// Returns a corner that belongs to no triangle and is never live. Border edges link to it, so that a traversal
    /// needs no separate test for borders.
    pub(crate) fn sentinel(&self) -> u32 {
        self.vertices.len() as u32 * 4
    }

    /// Iterates over the corners, each with the start and end vertex of its half-edge.
    pub(crate) fn edges(&self) -> impl Iterator<Item = (u32, [u32; 2])> + Clone {
        self.vertices.iter().enumerate().flat_map(|(triangle, &[a, b, c, _])| {
            let first = triangle as u32 * 4;
            [(first, [a, b]), (first + 1, [b, c]), (first + 2, [c, a])]
        })
    }

    /// Iterates over the triangles, each with its first corner.
    #[inline]
    pub(crate) fn triangles(&self) -> impl Iterator<Item = (u32, Triangle)> {
        self.vertices.iter().enumerate().map(|(triangle, &[a, b, c, _])| (triangle as u32 * 4, [a, b, c]))
    }

    /// Iterates over the first corner of each triangle.
    pub(crate) fn first_corners(&self) -> impl Iterator<Item = u32> + use<> {
        (0..self.sentinel()).step_by(4)
    }

    #[inline]
    pub(crate) fn vertex(&self, corner: u32) -> u32 {
        self.vertices[corner as usize / 4][corner as usize % 4]
    }

    /// Returns whether a corner's triangle has not been emitted yet.
    #[inline]
    pub(crate) fn is_live(&self, corner: u32) -> bool {
        self.live[corner as usize / 4]
    }

    /// Marks a corner's triangle as emitted, and returns the triangle rotated to start at that corner.
    #[inline]
    pub(crate) fn emit(&mut self, corner: u32) -> Triangle {
        self.live[corner as usize / 4] = false;
        let vertices = &self.vertices[corner as usize / 4];
        let vertex = |corner: u32| vertices[corner as usize % 4];
        [vertex(corner), vertex(next(corner)), vertex(previous(corner))]
    }

    /// Makes a corner's triangle live again.
    #[inline]
    pub(crate) fn restore(&mut self, corner: u32) {
        self.live[corner as usize / 4] = true;
    }
}

#[inline]
pub(crate) fn next(corner: u32) -> u32 {
    select_unpredictable(corner % 4 == 2, corner & !3, corner + 1)
}

#[inline]
pub(crate) fn previous(corner: u32) -> u32 {
    select_unpredictable(corner.is_multiple_of(4), corner + 2, corner.wrapping_sub(1))
}
