//! The triangles around each vertex, drawn in turning order so that each shares an edge with the last.

use std::hint::select_unpredictable;

use crate::corners::{Corners, next, previous};
use crate::groups::Groups;
use crate::mesh::Triangle;

/// The triangles that are left around each vertex.
pub(super) struct Fans {
    corners: Corners,
    around: Groups,
    left: Vec<u32>,
    /// For each vertex on the rim of the current fan, the hub's corner in the triangle that ends there and in the one
    /// that starts there. Entries from earlier fans need no clearing, since their triangles are drawn.
    ending_at: Vec<u32>,
    starting_at: Vec<u32>,
    /// Room for the open corners of any hub.
    spokes: Vec<u32>,
}

impl Fans {
    pub(super) fn new(triangles: &[Triangle], vertex_count: usize) -> Self {
        let corners = Corners::new(triangles);
        let around = Groups::new(corners.edges().map(|(corner, [vertex, _])| (vertex, corner)), vertex_count);
        let left: Vec<u32> = (0..vertex_count as u32).map(|vertex| around[vertex].len() as u32).collect();
        let spokes = vec![0; left.iter().copied().max().unwrap_or(0) as usize];
        let nowhere = vec![corners.outside(); vertex_count];
        Self { corners, around, left, ending_at: nowhere.clone(), starting_at: nowhere, spokes }
    }

    /// How many corners at a vertex are still to be drawn.
    #[inline]
    pub(super) fn left_around(&self, vertex: u32) -> u32 {
        self.left[vertex as usize]
    }

    /// Draws what is left around a vertex, each connected part from one end to the other. Triangles start at the hub.
    #[inline]
    pub(super) fn draw(&mut self, hub: u32, mut emit: impl FnMut(Triangle)) {
        let count = self.link_spokes(hub);
        // The first pass takes the parts that have an end, and the second the closed rings.
        for takes_rings in [false, true] {
            for spoke in 0..count {
                let mut corner = self.spokes[spoke];
                if !takes_rings && self.follows_another(corner) {
                    continue;
                }
                while self.corners.is_open(corner) {
                    let triangle = self.corners.draw(corner);
                    triangle.iter().for_each(|&vertex| self.left[vertex as usize] -= 1);
                    emit(triangle);
                    corner = self.starting_at[triangle[2] as usize];
                }
                if self.left_around(hub) == 0 {
                    return;
                }
            }
        }
    }

    /// Lists and links the open corners of a hub, and returns how many there are. An end, if there is one, comes
    /// first. Which corners are open and which are ends is too hard to predict for branches.
    #[inline]
    fn link_spokes(&mut self, hub: u32) -> usize {
        let mut count = 0;
        for &corner in &self.around[hub] {
            self.spokes[count] = corner;
            count += usize::from(self.corners.is_open(corner));
        }
        for &corner in &self.spokes[..count] {
            self.starting_at[self.corners.vertex(next(corner)) as usize] = corner;
            self.ending_at[self.corners.vertex(previous(corner)) as usize] = corner;
        }
        let end =
            (0..count).fold(0, |end, spoke| select_unpredictable(self.follows_another(self.spokes[spoke]), end, spoke));
        self.spokes.swap(0, end);
        count
    }

    #[inline]
    fn follows_another(&self, corner: u32) -> bool {
        self.corners.is_open(self.ending_at[self.corners.vertex(next(corner)) as usize])
    }
}
