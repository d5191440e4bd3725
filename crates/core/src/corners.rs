//! The triangles that an order has yet to draw, addressed by their corners.
//!
//! Corner `4 * t + k` is the `k`th of triangle `t`; the unused fourth number saves a division at every step. A corner
//! also names the edge that leaves it.

use std::hint::select_unpredictable;

use crate::mesh::Triangle;

/// A copy of a triangle list, and which of its triangles have been drawn.
pub(crate) struct Corners {
    vertices: Vec<[u32; 4]>,
    /// Has one more entry than there are triangles, for [`outside`](Self::outside).
    open: Vec<bool>,
}

impl Corners {
    pub(crate) fn new(triangles: &[Triangle]) -> Self {
        assert!(triangles.len() < 1 << 30, "{} triangles are too many to number their corners", triangles.len());
        let mut open = vec![true; triangles.len() + 1];
        open[triangles.len()] = false;
        Self { vertices: triangles.iter().map(|&[a, b, c]| [a, b, c, 0]).collect(), open }
    }

    /// The vertex of each corner, by its number.
    pub(crate) fn into_vertices(self) -> Vec<u32> {
        self.vertices.into_flattened()
    }

    pub(crate) fn triangle_count(&self) -> usize {
        self.vertices.len()
    }

    /// A corner of no triangle, which is never open. Linking to it spares the walks a test for borders.
    pub(crate) fn outside(&self) -> u32 {
        self.vertices.len() as u32 * 4
    }

    /// Every corner, with its vertex and the one that its edge leads to.
    pub(crate) fn edges(&self) -> impl Iterator<Item = (u32, [u32; 2])> + Clone {
        self.vertices.iter().enumerate().flat_map(|(triangle, &[a, b, c, _])| {
            let first = triangle as u32 * 4;
            [(first, [a, b]), (first + 1, [b, c]), (first + 2, [c, a])]
        })
    }

    /// Each triangle, with its first corner.
    #[inline]
    pub(crate) fn triangles(&self) -> impl Iterator<Item = (u32, Triangle)> {
        self.vertices.iter().enumerate().map(|(triangle, &[a, b, c, _])| (triangle as u32 * 4, [a, b, c]))
    }

    /// The first corner of each triangle.
    pub(crate) fn firsts(&self) -> impl Iterator<Item = u32> + use<> {
        (0..self.outside()).step_by(4)
    }

    #[inline]
    pub(crate) fn vertex(&self, corner: u32) -> u32 {
        self.vertices[corner as usize / 4][corner as usize % 4]
    }

    /// Whether the triangle of a corner is still to be drawn.
    #[inline]
    pub(crate) fn is_open(&self, corner: u32) -> bool {
        self.open[corner as usize / 4]
    }

    /// Marks the triangle of a corner as drawn, and returns it starting from that corner.
    #[inline]
    pub(crate) fn draw(&mut self, corner: u32) -> Triangle {
        self.open[corner as usize / 4] = false;
        let vertices = &self.vertices[corner as usize / 4];
        let vertex = |corner: u32| vertices[corner as usize % 4];
        [vertex(corner), vertex(next(corner)), vertex(previous(corner))]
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
