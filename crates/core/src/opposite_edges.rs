//! Pairs each half-edge with the opposite half-edge of the adjacent triangle.
//!
//! A half-edge waits in a hash slot until its opposite arrives. Most triangles lie near their neighbours in the list,
//! so a small table pairs most edges. The edges that the table evicts are then sorted, which leaves no collisions.

use std::hint::select_unpredictable;

use crate::corners::CornerTable;
use crate::groups::Groups;
use crate::mesh::NONE;

/// The hash table has at most this many slots, so that it stays in the CPU cache.
const MAX_SLOTS: usize = 1 << 14;

/// A half-edge is stored as its index, its start vertex and its end vertex.
type Edge = [u32; 3];

const VACANT: Edge = [NONE; 3];

/// The opposite of each half-edge, which runs the other way in the adjacent triangle.
pub(crate) struct OppositeEdges {
    of_edge: Vec<u32>,
    sentinel: u32,
}

impl OppositeEdges {
    /// Pairs the half-edges in linear time. On a non-manifold edge, each half-edge gets at most one opposite.
    pub(crate) fn new(corners: &CornerTable, vertex_count: usize) -> Self {
        let mut opposites = Self::unpaired(corners);
        let unpaired = opposites.pair_nearby(corners);
        opposites.pair_all(&unpaired, vertex_count);
        opposites
    }

    /// Pairs nearly all half-edges whose triangles are close together in the list, and some others, in half the time.
    pub(crate) fn nearby(corners: &CornerTable) -> Self {
        let mut opposites = Self::unpaired(corners);
        let mut slots = vec![VACANT; (corners.triangle_count() * 32).next_power_of_two().min(MAX_SLOTS / 8)];
        let mask = slots.len() - 1;
        corners
            .edges()
            .for_each(|(edge, [from, to])| _ = opposites.visit(&mut slots[hash(from, to) & mask], [edge, from, to]));
        opposites
    }

    fn unpaired(corners: &CornerTable) -> Self {
        let sentinel = corners.sentinel();
        Self { of_edge: vec![sentinel; sentinel as usize + 1], sentinel }
    }

    /// Returns the [`opposite`](Self::opposite) of each half-edge.
    pub(crate) fn into_table(self) -> Vec<u32> {
        self.of_edge
    }

    /// Returns the half-edges that remain unpaired. At first only the later edge of a pair is linked, because a store
    /// whose address depends on the slot just loaded would stall every edge.
    fn pair_nearby(&mut self, corners: &CornerTable) -> Vec<Edge> {
        let key = |from: u32, to: u32| u64::from(from) << 32 | u64::from(to);
        let mask = (corners.triangle_count() * 2).next_power_of_two().min(MAX_SLOTS) - 1;
        let mut keys = vec![u64::MAX; mask + 1];
        let mut edges = vec![0; mask + 1];
        let sentinel = self.sentinel;
        let keys = &mut keys[..=mask];
        let edges = &mut edges[..=mask];
        for ((first, [a, b, c]), opposites) in corners.triangles().zip(self.of_edge.as_chunks_mut::<4>().0) {
            for (corner, [from, to]) in [[a, b], [b, c], [c, a]].into_iter().enumerate() {
                let slot = hash(from, to) & mask;
                let is_opposite = keys[slot] == key(to, from);
                opposites[corner] = select_unpredictable(is_opposite, edges[slot], sentinel);
                keys[slot] = select_unpredictable(is_opposite, u64::MAX, key(from, to));
                edges[slot] = first + corner as u32;
            }
        }
        let opposites = &mut self.of_edge[..];
        for first in corners.first_corners() {
            let [a, b, c, _] = opposites.as_chunks().0[first as usize / 4];
            opposites[a as usize] = first;
            opposites[b as usize] = first + 1;
            opposites[c as usize] = first + 2;
        }
        let mut unpaired = Vec::new();
        for ((first, [a, b, c]), opposites) in corners.triangles().zip(opposites.as_chunks::<4>().0) {
            if (opposites[0] == sentinel) | (opposites[1] == sentinel) | (opposites[2] == sentinel) {
                let edges = [[first, a, b], [first + 1, b, c], [first + 2, c, a]].into_iter().zip(opposites);
                unpaired.extend(edges.filter(|(_, opposite)| **opposite == sentinel).map(|(edge, _)| edge));
            }
        }
        unpaired
    }

    fn pair_all(&mut self, edges: &[Edge], vertex_count: usize) {
        let by_lower_end = Groups::new(edges.iter().map(|&edge| (edge[1].min(edge[2]), edge)), vertex_count);
        // Edges with the same lower vertex are told apart by their higher vertex.
        let mut slots = vec![VACANT; vertex_count];
        for &edge in by_lower_end.values() {
            self.visit(&mut slots[edge[1].max(edge[2]) as usize], edge);
        }
    }

    /// Pairs an edge with the one in a slot, or else replaces that one and returns it. It is branchless, because the
    /// outcome is unpredictable.
    #[inline(always)]
    fn visit(&mut self, slot: &mut Edge, [edge, from, to]: Edge) -> Edge {
        let [other, other_from, other_to] = *slot;
        let is_opposite = (other_from == to) & (other_to == from);
        let opposite = select_unpredictable(is_opposite, other, self.sentinel);
        self.of_edge[edge as usize] = opposite;
        self.of_edge[opposite as usize] = edge;
        let vacate = |word: u32| word | u32::from(is_opposite).wrapping_neg();
        *slot = [edge, from, to].map(vacate);
        [vacate(other), other_from, other_to]
    }

    /// Returns the opposite half-edge, or [`CornerTable::sentinel`] on a border.
    #[inline]
    pub(crate) fn opposite(&self, edge: u32) -> u32 {
        self.of_edge[edge as usize]
    }

    #[inline]
    pub(crate) fn is_border(&self, edge: u32) -> bool {
        self.opposite(edge) == self.sentinel
    }
}

#[inline]
fn hash(from: u32, to: u32) -> usize {
    let scramble = |vertex: u32| vertex.wrapping_mul(0x9e37_79b9);
    ((scramble(from) ^ scramble(to)) >> 16) as usize
}
