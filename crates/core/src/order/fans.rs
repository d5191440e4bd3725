//! The triangles around each vertex, emitted in winding order so that each shares an edge with the previous one.

use std::hint::select_unpredictable;

use crate::corners::{CornerTable, next, previous};
use crate::groups::Groups;
use crate::mesh::Triangle;

/// The live triangles around each vertex.
pub(super) struct Fans {
    corners: CornerTable,
    around: Groups,
    live: Vec<u32>,
    /// For each outer vertex of the current fan, these hold the fan vertex's corner in the triangle that ends there and
    /// in the one that starts there. Entries from earlier fans need no clearing, because their triangles are emitted.
    ending_at: Vec<u32>,
    starting_at: Vec<u32>,
    /// This buffer has room for the live corners of any vertex.
    fan_corners: Vec<u32>,
}

impl Fans {
    pub(super) fn new(triangles: &[Triangle], vertex_count: usize) -> Self {
        let corners = CornerTable::new(triangles);
        let around = Groups::new(corners.edges().map(|(corner, [vertex, _])| (vertex, corner)), vertex_count);
        let live: Vec<u32> = (0..vertex_count as u32).map(|vertex| around[vertex].len() as u32).collect();
        let fan_corners = vec![0; live.iter().copied().max().unwrap_or(0) as usize];
        let unlinked = vec![corners.sentinel(); vertex_count];
        Self { corners, around, live, ending_at: unlinked.clone(), starting_at: unlinked, fan_corners }
    }

    /// Returns the number of live corners at a vertex.
    #[inline]
    pub(super) fn live_triangles(&self, vertex: u32) -> u32 {
        self.live[vertex as usize]
    }

    /// Emits the live triangles around a vertex, each connected part from one end to the other. Each triangle starts at
    /// that vertex.
    #[inline]
    pub(super) fn emit(&mut self, fan_vertex: u32, mut emit: impl FnMut(Triangle)) {
        let count = self.link_corners(fan_vertex);
        // The first pass emits the parts that have an end, and the second emits the closed rings.
        for takes_rings in [false, true] {
            for i in 0..count {
                let mut corner = self.fan_corners[i];
                if !takes_rings && self.follows_another(corner) {
                    continue;
                }
                while self.corners.is_live(corner) {
                    let triangle = self.corners.emit(corner);
                    triangle.iter().for_each(|&vertex| self.live[vertex as usize] -= 1);
                    emit(triangle);
                    corner = self.starting_at[triangle[2] as usize];
                }
                if self.live_triangles(fan_vertex) == 0 {
                    return;
                }
            }
        }
    }

    /// Lists and links the live corners of a vertex, and returns how many there are. An end, if there is one, comes
    /// first. It is branchless, because which corners are live and which are ends is unpredictable.
    #[inline]
    fn link_corners(&mut self, fan_vertex: u32) -> usize {
        let mut count = 0;
        for &corner in &self.around[fan_vertex] {
            self.fan_corners[count] = corner;
            count += usize::from(self.corners.is_live(corner));
        }
        for &corner in &self.fan_corners[..count] {
            self.starting_at[self.corners.vertex(next(corner)) as usize] = corner;
            self.ending_at[self.corners.vertex(previous(corner)) as usize] = corner;
        }
        let end = (0..count).fold(0, |end, i| select_unpredictable(self.follows_another(self.fan_corners[i]), end, i));
        self.fan_corners.swap(0, end);
        count
    }

    #[inline]
    fn follows_another(&self, corner: u32) -> bool {
        self.corners.is_live(self.ending_at[self.corners.vertex(next(corner)) as usize])
    }
}
