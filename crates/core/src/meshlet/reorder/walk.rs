//! The state of a walk over a meshlet, and its choices. Few are predictable, so few take a branch.

use std::hint::select_unpredictable;

use super::adjacency::{Adjacency, Edge, SLOTS};
use crate::codec::meshlet::step_len;
use crate::meshlet::Limits;

/// A byte in the codec weighs as much as so many triangles that are left at a vertex.
const BYTE: u32 = 4;
/// The mark of a triangle that is taken. It is above any valence.
const TAKEN: u16 = 1 << 15;
const UNNUMBERED: u16 = u16::MAX;

/// One of the last triangles, from the start of its entry.
#[derive(Clone, Copy)]
struct Recent {
    corners: [u8; 4],
    /// The edges that run against its own, at its first corner and at its second.
    exits: [Edge; 2],
}

pub(super) struct Walk<'a> {
    adjacency: &'a Adjacency,
    marks: [u16; SLOTS],
    /// How many corners are left at each vertex.
    valences: [u16; Limits::MAX.vertices],
    numbers: [u16; Limits::MAX.vertices],
    numbered: usize,
    references: &'a mut [u32; Limits::MAX.vertices + 1],
    last_reference: u32,
    /// A ring, in which the count of triangles taken is the next to be written.
    trail: [Recent; 4],
    taken: usize,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    pub(super) fn new(adjacency: &'a Adjacency, references: &'a mut [u32; Limits::MAX.vertices + 1]) -> Self {
        let mut marks = [0; SLOTS];
        marks[Edge::BORDER.triangle()] = TAKEN;
        let valences = adjacency.valences;
        let numbers = [UNNUMBERED; _];
        let trail = [Recent { corners: [0; 4], exits: [Edge::BORDER; 2] }; 4];
        Self { adjacency, marks, valences, numbers, numbered: 0, references, last_reference: u32::MAX, trail, taken: 0 }
    }

    #[inline(always)]
    pub(super) fn is_open(&self, edge: Edge) -> bool {
        self.marks[edge.triangle()] != TAKEN
    }

    #[inline(always)]
    fn is_new(&self, vertex: usize) -> bool {
        self.numbers[vertex] == UNNUMBERED
    }

    /// The latest has age 0.
    #[inline(always)]
    fn recent(&self, age: usize) -> &Recent {
        &self.trail[(self.taken + 3 - age) % 4]
    }

    /// The exit with the fewest triangles left at one of its ends, and of those the oldest.
    #[inline(always)]
    pub(super) fn tightest_exit(&self) -> Option<Edge> {
        let mut least = u32::from(TAKEN);
        let mut best = Edge::BORDER;
        for triangle in [self.recent(2), self.recent(1), self.recent(0)] {
            let valence = |corner: usize| u32::from(self.valences[usize::from(triangle.corners[corner])]);
            for (side, exit) in triangle.exits.into_iter().enumerate() {
                let key = valence(side).min(valence(2)) | u32::from(self.marks[exit.triangle()]);
                best = select_unpredictable(key < least, exit, best);
                least = least.min(key);
            }
        }
        (least < TAKEN.into()).then_some(best)
    }

    /// Also counts the bytes of a new vertex, and of equal exits takes the youngest.
    #[inline(always)]
    pub(super) fn cheapest_exit(&self) -> Option<Edge> {
        let exits: [Edge; 6] = std::array::from_fn(|index| self.recent(index / 2).exits[index % 2]);
        let mut open = (0..6).fold(0u32, |open, index| open | u32::from(self.is_open(exits[index])) << index);
        let mut best = u32::MAX;
        while open != 0 {
            let index = open.trailing_zeros();
            let [a, b, c] = self.adjacency.corners(exits[index as usize]);
            let bytes = u32::from(self.is_new(c)) * step_len(self.last_reference, self.adjacency.references[c]);
            best = best.min((BYTE * bytes + u32::from(self.valences[a].min(self.valences[b]))) * 8 + index);
            open &= open - 1;
        }
        exits.get(best as usize % 8).copied()
    }

    /// The triangle of `queue` that cuts the fewest others off, at the least cost in references. Those that are taken
    /// leave the queue.
    #[inline(always)]
    pub(super) fn cheapest_of(&self, queue: &mut &mut [u16]) -> usize {
        let mut prices = [0u16; Limits::MAX.vertices];
        let next_reference = self.last_reference.wrapping_add(1);
        for (vertex, price) in prices[..self.adjacency.vertex_count].iter_mut().enumerate() {
            let is_dear = self.is_new(vertex) & (self.adjacency.references[vertex] != next_reference);
            *price = self.valences[vertex] + 2 * u16::from(is_dear);
        }
        let mut kept = 0;
        let mut least = u32::MAX;
        let mut best = 0;
        for index in 0..queue.len() {
            let triangle = usize::from(queue[index]);
            let [a, b, c] = self.adjacency.corners(Edge::new(triangle, 0));
            let mark = self.marks[triangle];
            let price = u32::from(prices[a] + prices[b] + prices[c] + mark);
            best = select_unpredictable(price < least, triangle, best);
            least = least.min(price);
            queue[kept] = triangle as u16;
            kept += usize::from(mark != TAKEN);
        }
        *queue = &mut std::mem::take(queue)[..kept];
        best
    }

    /// Chooses the entry of a strip's first triangle, and numbers its ends.
    #[inline(always)]
    pub(super) fn start_strip(&mut self, triangle: usize) -> Edge {
        let [a, b, c] = self.adjacency.corners(Edge::new(triangle, 0));
        let keys = [self.drawbacks(a, b, c) * 4, self.drawbacks(b, c, a) * 4 + 1, self.drawbacks(c, a, b) * 4 + 2];
        let entry = Edge::new(triangle, keys[0].min(keys[1]).min(keys[2]) % 4);
        let [a, b, _] = self.adjacency.corners(entry);
        self.number(a);
        self.number(b);
        entry
    }

    /// The codec wants new vertices last. An entry is no exit, so it had better lead nowhere.
    #[inline(always)]
    fn drawbacks(&self, a: usize, b: usize, c: usize) -> usize {
        let is_misordered = (self.is_new(a) & !self.is_new(b)) | (self.is_new(b) & !self.is_new(c));
        let leads_on = self.is_open(self.adjacency.edge(b, a));
        let jumps = self.adjacency.references[a] != self.last_reference.wrapping_add(1);
        4 * usize::from(is_misordered) + 2 * usize::from(leads_on) + usize::from(jumps)
    }

    /// The ends of `entry` must have their numbers.
    #[inline(always)]
    pub(super) fn take(&mut self, entry: Edge) {
        let [a, b, c] = self.adjacency.corners(entry);
        let exits = [self.adjacency.edge(a, c), self.adjacency.edge(c, b)];
        self.trail[self.taken % 4] = Recent { corners: [a as u8, b as u8, c as u8, 0], exits };
        self.taken += 1;
        self.marks[entry.triangle()] = TAKEN;
        self.valences[a] -= 1;
        self.valences[b] -= 1;
        self.valences[c] -= 1;
        self.number(c);
    }

    #[inline(always)]
    pub(super) fn numbered_corners(&self, edge: Edge) -> [u8; 3] {
        let [a, b, c] = self.adjacency.corners(edge);
        [self.numbers[a] as u8, self.numbers[b] as u8, self.numbers[c] as u8]
    }

    #[inline(always)]
    pub(super) fn number_unused(&mut self) {
        if self.numbered < self.adjacency.vertex_count {
            (0..self.adjacency.vertex_count).for_each(|vertex| self.number(vertex));
        }
    }

    /// Gives a vertex the next number, unless it has one.
    #[inline(always)]
    fn number(&mut self, vertex: usize) {
        let is_new = self.is_new(vertex);
        let reference = self.adjacency.references[vertex];
        self.numbers[vertex] = self.numbers[vertex].min(self.numbered as u16);
        self.references[self.numbered] = reference;
        self.last_reference = select_unpredictable(is_new, reference, self.last_reference);
        self.numbered += usize::from(is_new);
    }
}
