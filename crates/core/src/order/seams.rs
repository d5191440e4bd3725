//! Where to go on when an island of triangles is finished.
//!
//! Creases and UV borders cut a surface into islands whose vertices differ but share positions. Starting each island
//! at the position of the latest vertex makes its first difference zero, and keeps the following ones small.

use std::cmp::Reverse;

use crate::corners::{Corners, next, previous};
use crate::groups::Groups;
use crate::mesh::Triangle;
use crate::twins::Twins;

/// How many edges at one position are weighed, which keeps the work at a crowded position linear.
const MAX_CANDIDATES: usize = 16;

/// The border edges of the islands, by the position that they leave.
pub(super) struct Seams<'a> {
    twins: &'a Twins,
    /// For each vertex, a number that it shares with those at the same position.
    places: &'a [u32],
    edges: Groups,
    /// For each place, how many of its first edges are known to be drawn.
    passed: Vec<u32>,
    /// The places of the vertices in the order of first use, less those that no island is left to start from.
    trail: Vec<u32>,
    /// The vertices that are not on the trail yet, and at whose place an island could start.
    awaited: Vec<bool>,
}

impl<'a> Seams<'a> {
    pub(super) fn new(corners: &Corners, twins: &'a Twins, places: &'a [u32]) -> Self {
        let mut borders = Vec::new();
        for first in corners.firsts().filter(|&first| corners.is_open(first)) {
            let edges = (first..first + 3).filter(|&edge| twins.is_border(edge));
            borders.extend(edges.map(|edge| (places[corners.vertex(edge) as usize], edge)));
        }
        let count = places.len();
        let edges = Groups::new(borders.iter().copied(), count);
        let awaited = places.iter().map(|&place| !edges[place].is_empty()).collect();
        Self { twins, places, edges, passed: vec![0; count], trail: Vec::new(), awaited }
    }

    /// Takes note of a finished island, and returns an open edge at the latest position that has one.
    pub(super) fn start_after(&mut self, island: &[Triangle], corners: &Corners) -> Option<u32> {
        self.extend_trail(island);
        let place = |vertex: u32| self.places[vertex as usize];
        let last = island.last()?.map(place);
        // Best is an edge back along the last triangle, and then one from which the spiral can turn its own way.
        let merit =
            |edge: u32| (last.contains(&place(corners.vertex(next(edge)))), !self.twins.is_border(previous(edge)));
        loop {
            let here = *self.trail.last()?;
            let edges = &self.edges[here];
            let passed = &mut self.passed[here as usize];
            *passed += edges[*passed as usize..].iter().take_while(|&&edge| !corners.is_open(edge)).count() as u32;
            let candidates = edges[*passed as usize..].iter().copied().take(MAX_CANDIDATES);
            match candidates.filter(|&edge| corners.is_open(edge)).min_by_key(|&edge| Reverse(merit(edge))) {
                None => self.trail.pop(),
                best => return best,
            };
        }
    }

    fn extend_trail(&mut self, island: &[Triangle]) {
        for &vertex in island.as_flattened() {
            if self.awaited[vertex as usize] {
                self.awaited[vertex as usize] = false;
                self.trail.push(self.places[vertex as usize]);
            }
        }
    }
}
