//! Chooses where to continue when an island of triangles is finished.
//!
//! Creases and UV seams cut a surface into islands whose vertices differ but share positions. Starting each island at
//! the position of the latest vertex makes its first delta zero, and keeps the following ones small.

use std::cmp::Reverse;

use crate::corners::{CornerTable, next, previous};
use crate::groups::Groups;
use crate::mesh::Triangle;
use crate::opposite_edges::OppositeEdges;

/// At most this many edges are considered at one position, which keeps the work linear where many edges meet.
const MAX_CANDIDATES: usize = 16;

/// The border edges of the islands, grouped by the position at which they start.
pub(super) struct Seams<'a> {
    opposites: &'a OppositeEdges,
    /// Vertices with the same position have the same point.
    points: &'a [u32],
    edges: Groups,
    /// This counts, for each point, how many of its first edges are known to be emitted.
    skipped: Vec<u32>,
    /// This stack holds the points of the vertices in order of first use, except those where no island can start any
    /// more.
    recent_points: Vec<u32>,
    /// This marks the vertices that are not on the stack yet, and at whose point an island could start.
    is_pending: Vec<bool>,
}

impl<'a> Seams<'a> {
    pub(super) fn new(corners: &CornerTable, opposites: &'a OppositeEdges, points: &'a [u32]) -> Self {
        let mut borders = Vec::new();
        for first in corners.first_corners().filter(|&first| corners.is_live(first)) {
            let edges = (first..first + 3).filter(|&edge| opposites.is_border(edge));
            borders.extend(edges.map(|edge| (points[corners.vertex(edge) as usize], edge)));
        }
        let count = points.len();
        let edges = Groups::new(borders.iter().copied(), count);
        let is_pending = points.iter().map(|&point| !edges[point].is_empty()).collect();
        Self { opposites, points, edges, skipped: vec![0; count], recent_points: Vec::new(), is_pending }
    }

    /// Records a finished island, and returns the best live edge at the most recent position that has one.
    pub(super) fn start_after(&mut self, island: &[Triangle], corners: &CornerTable) -> Option<u32> {
        let Self { opposites, points, .. } = *self;
        let point = |vertex: u32| points[vertex as usize];
        let last = island.last()?.map(point);
        // The best edge leads back along the last triangle. The next best lets the spiral turn in its usual direction.
        let score =
            |edge: u32| (last.contains(&point(corners.vertex(next(edge)))), !opposites.is_border(previous(edge)));
        self.edges_after(island, corners).min_by_key(|&edge| Reverse(score(edge)))
    }

    /// Records a finished island, and returns the live edges at the most recent position that has any.
    pub(super) fn edges_after(&mut self, island: &[Triangle], corners: &CornerTable) -> impl Iterator<Item = u32> {
        self.push_points(island);
        let mut remaining: &[u32] = &[];
        while let Some(&here) = self.recent_points.last() {
            let edges = &self.edges[here];
            let skipped = &mut self.skipped[here as usize];
            *skipped += edges[*skipped as usize..].iter().take_while(|&&edge| !corners.is_live(edge)).count() as u32;
            remaining = &edges[*skipped as usize..];
            if !remaining.is_empty() {
                break;
            }
            self.recent_points.pop();
        }
        remaining.iter().copied().take(MAX_CANDIDATES).filter(|&edge| corners.is_live(edge))
    }

    fn push_points(&mut self, island: &[Triangle]) {
        for &vertex in island.as_flattened() {
            if self.is_pending[vertex as usize] {
                self.is_pending[vertex as usize] = false;
                self.recent_points.push(self.points[vertex as usize]);
            }
        }
    }
}
