//! Which triangles share an edge.

use std::hint::select_unpredictable;

use super::corners::Corners;
use crate::groups::Groups;
use crate::mesh::NONE;

/// For each edge, the one that runs against it in a neighbouring triangle.
pub(super) struct Twins {
    of_edge: Vec<u32>,
    outside: u32,
}

impl Twins {
    /// Pairs the edges in linear time. Where more than two triangles share one, they pair up in the order of the list.
    pub(super) fn new(corners: &Corners, vertex_count: usize) -> Self {
        let outside = corners.outside();
        let mut of_edge = vec![outside; outside as usize + 1];
        let by_lower_end = Groups::new(corners.edges().map(|(edge, [a, b])| (a.min(b), [edge, a, b])), vertex_count);
        // Among the edges of one lower end, the higher end tells them apart. It keeps the edge that awaits a twin,
        // and the ends of that twin.
        let mut waiting = vec![[outside, NONE, NONE]; vertex_count];
        for &[edge, from, to] in by_lower_end.values() {
            let slot = &mut waiting[from.max(to) as usize];
            let is_awaited = (slot[1] == from) & (slot[2] == to);
            let twin = select_unpredictable(is_awaited, slot[0], outside);
            *slot = [edge, select_unpredictable(is_awaited, NONE, to), from];
            of_edge[edge as usize] = twin;
            of_edge[twin as usize] = edge;
        }
        Self { of_edge, outside }
    }

    /// The other side of an edge, or [`Corners::outside`].
    #[inline]
    pub(super) fn across(&self, edge: u32) -> u32 {
        self.of_edge[edge as usize]
    }

    #[inline]
    pub(super) fn is_border(&self, edge: u32) -> bool {
        self.across(edge) == self.outside
    }
}
