//! Which triangles share an edge.
//!
//! An edge waits in a slot until its twin comes by. Most triangles lie near their neighbours in the list, so a small
//! table of slots chosen by hash pairs most edges. Only those that it loses are sorted, so that no two can collide.

use std::hint::select_unpredictable;

use crate::corners::Corners;
use crate::groups::Groups;
use crate::mesh::NONE;

/// The most slots in the small table, which should stay in the processor's cache.
const MAX_SLOTS: usize = 1 << 14;

/// An edge, the vertex that it leaves and the one that it leads to.
type Edge = [u32; 3];

const VACANT: Edge = [NONE; 3];

/// For each edge, the one that runs against it in a neighbouring triangle.
pub(crate) struct Twins {
    of_edge: Vec<u32>,
    outside: u32,
}

impl Twins {
    /// Pairs the edges in linear time. Where more than two triangles share one, each gets one twin at most.
    pub(crate) fn new(corners: &Corners, vertex_count: usize) -> Self {
        let mut twins = Self::unpaired(corners);
        let single = twins.pair_nearby(corners);
        twins.pair_all(&single, vertex_count);
        twins
    }

    /// Pairs nearly all edges whose triangles are close together in the list, and some others, in half the time.
    pub(crate) fn nearby(corners: &Corners) -> Self {
        let mut twins = Self::unpaired(corners);
        let mut slots = vec![VACANT; (corners.triangle_count() * 32).next_power_of_two().min(MAX_SLOTS / 8)];
        let mask = slots.len() - 1;
        corners
            .edges()
            .for_each(|(edge, [from, to])| _ = twins.visit(&mut slots[hash(from, to) & mask], [edge, from, to]));
        twins
    }

    fn unpaired(corners: &Corners) -> Self {
        let outside = corners.outside();
        Self { of_edge: vec![outside; outside as usize + 1], outside }
    }

    /// What [`across`](Self::across) gives for each edge.
    pub(crate) fn into_table(self) -> Vec<u32> {
        self.of_edge
    }

    /// Returns the edges that are still single. Only the later of two twins is linked at first: a store to a place that
    /// depends on the slot just loaded would stall every edge.
    fn pair_nearby(&mut self, corners: &Corners) -> Vec<Edge> {
        let key = |from: u32, to: u32| u64::from(from) << 32 | u64::from(to);
        let mask = (corners.triangle_count() * 2).next_power_of_two().min(MAX_SLOTS) - 1;
        let mut keys = vec![u64::MAX; mask + 1];
        let mut edges = vec![0; mask + 1];
        let outside = self.outside;
        let keys = &mut keys[..=mask];
        let edges = &mut edges[..=mask];
        for ((first, [a, b, c]), twins) in corners.triangles().zip(self.of_edge.as_chunks_mut::<4>().0) {
            for (corner, [from, to]) in [[a, b], [b, c], [c, a]].into_iter().enumerate() {
                let slot = hash(from, to) & mask;
                let is_twin = keys[slot] == key(to, from);
                twins[corner] = select_unpredictable(is_twin, edges[slot], outside);
                keys[slot] = select_unpredictable(is_twin, u64::MAX, key(from, to));
                edges[slot] = first + corner as u32;
            }
        }
        let twins = &mut self.of_edge[..];
        for first in corners.firsts() {
            let [a, b, c, _] = twins.as_chunks().0[first as usize / 4];
            twins[a as usize] = first;
            twins[b as usize] = first + 1;
            twins[c as usize] = first + 2;
        }
        let mut single = Vec::new();
        for ((first, [a, b, c]), twins) in corners.triangles().zip(twins.as_chunks::<4>().0) {
            if (twins[0] == outside) | (twins[1] == outside) | (twins[2] == outside) {
                let edges = [[first, a, b], [first + 1, b, c], [first + 2, c, a]].into_iter().zip(twins);
                single.extend(edges.filter(|(_, twin)| **twin == outside).map(|(edge, _)| edge));
            }
        }
        single
    }

    fn pair_all(&mut self, edges: &[Edge], vertex_count: usize) {
        let by_lower_end = Groups::new(edges.iter().map(|&edge| (edge[1].min(edge[2]), edge)), vertex_count);
        // Among the edges of one lower end, the higher end tells them apart.
        let mut slots = vec![VACANT; vertex_count];
        for &edge in by_lower_end.values() {
            self.visit(&mut slots[edge[1].max(edge[2]) as usize], edge);
        }
    }

    /// Pairs an edge with the one in a slot, or else takes its place and returns it. Which is too hard to predict.
    #[inline(always)]
    fn visit(&mut self, slot: &mut Edge, [edge, from, to]: Edge) -> Edge {
        let [other, other_from, other_to] = *slot;
        let is_twin = (other_from == to) & (other_to == from);
        let twin = select_unpredictable(is_twin, other, self.outside);
        self.of_edge[edge as usize] = twin;
        self.of_edge[twin as usize] = edge;
        let vacate = |word: u32| word | u32::from(is_twin).wrapping_neg();
        *slot = [edge, from, to].map(vacate);
        [vacate(other), other_from, other_to]
    }

    /// The other side of an edge, or [`Corners::outside`].
    #[inline]
    pub(crate) fn across(&self, edge: u32) -> u32 {
        self.of_edge[edge as usize]
    }

    #[inline]
    pub(crate) fn is_border(&self, edge: u32) -> bool {
        self.across(edge) == self.outside
    }
}

#[inline]
fn hash(from: u32, to: u32) -> usize {
    let scramble = |vertex: u32| vertex.wrapping_mul(0x9e37_79b9);
    ((scramble(from) ^ scramble(to)) >> 16) as usize
}
