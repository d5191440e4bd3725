//! The state of a traversal of a meshlet, and its choices. Most are branchless, because they are unpredictable.

use std::hint::select_unpredictable;

use super::adjacency::{Adjacency, Edge, SLOTS};
use crate::codec::meshlet::delta_len;
use crate::meshlet::Limits;

/// One byte in the codec weighs as much as this many live triangles at a vertex.
const BYTE_COST: u32 = 4;
/// This mark identifies an emitted triangle. It is above any valence.
const EMITTED: u16 = 1 << 15;
const UNNUMBERED: u16 = u16::MAX;

/// A recently emitted triangle, rotated to start at its entry edge.
#[derive(Clone, Copy)]
struct Recent {
    corners: [u8; 4],
    /// These are the half-edges through which a strip can leave the triangle, next to its first and its second corner.
    exits: [Edge; 2],
}

pub(super) struct Walk<'a> {
    adjacency: &'a Adjacency,
    marks: [u16; SLOTS],
    /// This holds the number of live corners at each vertex.
    valences: [u16; Limits::MAX.vertices],
    local_indices: [u16; Limits::MAX.vertices],
    numbered: usize,
    references: &'a mut [u32; Limits::MAX.vertices + 1],
    last_reference: u32,
    /// This ring buffer is indexed by the number of emitted triangles.
    history: [Recent; 4],
    emitted: usize,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    pub(super) fn new(adjacency: &'a Adjacency, references: &'a mut [u32; Limits::MAX.vertices + 1]) -> Self {
        let mut marks = [0; SLOTS];
        marks[Edge::BORDER.triangle()] = EMITTED;
        let valences = adjacency.valences;
        let local_indices = [UNNUMBERED; _];
        let history = [Recent { corners: [0; 4], exits: [Edge::BORDER; 2] }; 4];
        Self {
            adjacency,
            marks,
            valences,
            local_indices,
            numbered: 0,
            references,
            last_reference: u32::MAX,
            history,
            emitted: 0,
        }
    }

    #[inline(always)]
    pub(super) fn is_live(&self, edge: Edge) -> bool {
        self.marks[edge.triangle()] != EMITTED
    }

    #[inline(always)]
    fn is_new(&self, vertex: usize) -> bool {
        self.local_indices[vertex] == UNNUMBERED
    }

    /// Returns a recent triangle. The latest has age 0.
    #[inline(always)]
    fn recent(&self, age: usize) -> &Recent {
        &self.history[(self.emitted + 3 - age) % 4]
    }

    /// Returns the exit with the fewest live triangles at one of its ends, and the oldest one in a tie.
    #[inline(always)]
    pub(super) fn lowest_valence_exit(&self) -> Option<Edge> {
        let mut min_cost = u32::from(EMITTED);
        let mut best = Edge::BORDER;
        for triangle in [self.recent(2), self.recent(1), self.recent(0)] {
            let valence = |corner: usize| u32::from(self.valences[usize::from(triangle.corners[corner])]);
            for (side, exit) in triangle.exits.into_iter().enumerate() {
                let key = valence(side).min(valence(2)) | u32::from(self.marks[exit.triangle()]);
                best = select_unpredictable(key < min_cost, exit, best);
                min_cost = min_cost.min(key);
            }
        }
        (min_cost < EMITTED.into()).then_some(best)
    }

    /// Returns the cheapest exit by valence and by the bytes of a new vertex, and the newest one in a tie.
    #[inline(always)]
    pub(super) fn cheapest_exit(&self) -> Option<Edge> {
        let exits: [Edge; 6] = std::array::from_fn(|index| self.recent(index / 2).exits[index % 2]);
        let mut live = (0..6).fold(0u32, |live, index| live | u32::from(self.is_live(exits[index])) << index);
        let mut best = u32::MAX;
        while live != 0 {
            let index = live.trailing_zeros();
            let [a, b, c] = self.adjacency.corners(exits[index as usize]);
            let bytes = u32::from(self.is_new(c)) * delta_len(self.last_reference, self.adjacency.references[c]);
            best = best.min((BYTE_COST * bytes + u32::from(self.valences[a].min(self.valences[b]))) * 8 + index);
            live &= live - 1;
        }
        exits.get(best as usize % 8).copied()
    }

    /// Returns the triangle of `queue` that isolates the fewest others, at the lowest cost in references. Emitted
    /// triangles are removed from the queue.
    #[inline(always)]
    pub(super) fn cheapest_of(&self, queue: &mut &mut [u16]) -> usize {
        let mut costs = [0u16; Limits::MAX.vertices];
        let next_reference = self.last_reference.wrapping_add(1);
        for (vertex, cost) in costs[..self.adjacency.vertex_count].iter_mut().enumerate() {
            let costs_bytes = self.is_new(vertex) & (self.adjacency.references[vertex] != next_reference);
            *cost = self.valences[vertex] + 2 * u16::from(costs_bytes);
        }
        let mut kept = 0;
        let mut min_cost = u32::MAX;
        let mut best = 0;
        for index in 0..queue.len() {
            let triangle = usize::from(queue[index]);
            let [a, b, c] = self.adjacency.corners(Edge::new(triangle, 0));
            let mark = self.marks[triangle];
            let cost = u32::from(costs[a] + costs[b] + costs[c] + mark);
            best = select_unpredictable(cost < min_cost, triangle, best);
            min_cost = min_cost.min(cost);
            queue[kept] = triangle as u16;
            kept += usize::from(mark != EMITTED);
        }
        *queue = &mut std::mem::take(queue)[..kept];
        best
    }

    /// Chooses the entry edge of a strip's first triangle, and numbers the edge's vertices.
    #[inline(always)]
    pub(super) fn start_strip(&mut self, triangle: usize) -> Edge {
        let [a, b, c] = self.adjacency.corners(Edge::new(triangle, 0));
        let keys = [self.entry_cost(a, b, c) * 4, self.entry_cost(b, c, a) * 4 + 1, self.entry_cost(c, a, b) * 4 + 2];
        let entry = Edge::new(triangle, keys[0].min(keys[1]).min(keys[2]) % 4);
        let [a, b, _] = self.adjacency.corners(entry);
        self.number(a);
        self.number(b);
        entry
    }

    /// Rates an entry edge. The codec needs new vertices last, and an entry cannot be an exit, so it should not have a
    /// live neighbour.
    #[inline(always)]
    fn entry_cost(&self, a: usize, b: usize, c: usize) -> usize {
        let is_misordered = (self.is_new(a) & !self.is_new(b)) | (self.is_new(b) & !self.is_new(c));
        let has_live_neighbour = self.is_live(self.adjacency.edge(b, a));
        let jumps = self.adjacency.references[a] != self.last_reference.wrapping_add(1);
        4 * usize::from(is_misordered) + 2 * usize::from(has_live_neighbour) + usize::from(jumps)
    }

    /// Emits a triangle. The vertices of `entry` must be numbered already.
    #[inline(always)]
    pub(super) fn take(&mut self, entry: Edge) {
        let [a, b, c] = self.adjacency.corners(entry);
        let exits = [self.adjacency.edge(a, c), self.adjacency.edge(c, b)];
        self.history[self.emitted % 4] = Recent { corners: [a as u8, b as u8, c as u8, 0], exits };
        self.emitted += 1;
        self.marks[entry.triangle()] = EMITTED;
        self.valences[a] -= 1;
        self.valences[b] -= 1;
        self.valences[c] -= 1;
        self.number(c);
    }

    #[inline(always)]
    pub(super) fn numbered_corners(&self, edge: Edge) -> [u8; 3] {
        let [a, b, c] = self.adjacency.corners(edge);
        [self.local_indices[a] as u8, self.local_indices[b] as u8, self.local_indices[c] as u8]
    }

    #[inline(always)]
    pub(super) fn number_unused(&mut self) {
        if self.numbered < self.adjacency.vertex_count {
            (0..self.adjacency.vertex_count).for_each(|vertex| self.number(vertex));
        }
    }

    /// Gives a vertex the next local index, unless it already has one.
    #[inline(always)]
    fn number(&mut self, vertex: usize) {
        let is_new = self.is_new(vertex);
        let reference = self.adjacency.references[vertex];
        self.local_indices[vertex] = self.local_indices[vertex].min(self.numbered as u16);
        self.references[self.numbered] = reference;
        self.last_reference = select_unpredictable(is_new, reference, self.last_reference);
        self.numbered += usize::from(is_new);
    }
}
