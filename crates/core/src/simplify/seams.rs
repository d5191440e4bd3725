//! Finds the wedge of the target that replaces each wedge of a collapsing point.
//!
//! The triangles on the collapsing edge pair the wedges at its two ends. If that gives every wedge one successor, all
//! seams stay intact. So a point on a seam moves along it, and a point where seams meet cannot move. Permissive mode
//! applies the same rule to groups of wedges, and takes the successor that fits best within a group.

use glam::Vec3A;

use super::fans::{Endpoint, FanCorner, FanSubset, is_closed};
use super::metric::Metric;
use super::surface::Surface;
use crate::groups::Groups;

/// At most this many wedges of a target are tried.
const MAX_TRIED: usize = 16;
/// An edge pairs at most this many wedges, unless several sheets share it.
const MAX_PAIRED: usize = 4;

pub(super) struct Seams<'a> {
    surface: &'a Surface,
    /// In permissive mode, this lists the wedges at each point.
    wedges: Option<Groups>,
    /// This pairs each wedge of the point with its successor.
    pub(super) successors: Vec<[u32; 2]>,
    pairs: Vec<[u32; 2]>,
}

impl<'a> Seams<'a> {
    pub(super) fn new(surface: &'a Surface, permissive: bool) -> Self {
        let wedges = permissive.then(|| surface.used_wedges());
        Self { surface, wedges, successors: Vec::new(), pairs: Vec::new() }
    }

    /// Lists the wedges of a point, and visits the neighbours that it may collapse onto. Those lie along its border if
    /// it has one, and otherwise along its seams.
    pub(super) fn for_each_target(&mut self, fan: &[FanCorner], mut visit: impl FnMut(Endpoint)) {
        self.successors.clear();
        for corner in fan {
            if !self.successors.iter().fold(false, |is_known, &[wedge, _]| is_known | (wedge == corner.wedge)) {
                self.successors.push([corner.wedge; 2]);
            }
        }
        let is_permissive = self.wedges.is_some();
        if !is_permissive && self.successors.len() > MAX_PAIRED {
            return;
        }
        if !is_closed(fan) {
            let flow = |corner: &FanCorner, far: u32| {
                i32::from(corner.next.point == far) - i32::from(corner.previous.point == far)
            };
            let is_border = |end: &Endpoint| fan.iter().map(|corner| flow(corner, end.point)).sum::<i32>() != 0;
            // Where many sheets share an edge, its far end appears in every corner.
            let ends = || fan.iter().flat_map(|corner| [corner.next, corner.previous]);
            let is_first = |i: usize, end: &Endpoint| ends().take(i).all(|earlier| earlier.point != end.point);
            return ends()
                .enumerate()
                .filter(|(i, end)| is_border(end) && is_first(*i, end))
                .for_each(|(_, end)| visit(end));
        }
        let is_free = is_permissive || self.successors.len() == 1;
        let is_seam = |corner: &FanCorner| {
            let is_across = |other: &FanCorner| other.touches(corner.next.point) & (other.wedge != corner.wedge);
            fan.iter().filter(|other| is_across(other)).count() + 1 >= self.successors.len()
        };
        fan.iter().filter(|corner| is_free || is_seam(corner)).for_each(|corner| visit(corner.next));
    }

    /// Sets the successor of a point that has one wedge.
    #[inline]
    pub(super) fn set_successor(&mut self, wedge: u32, successor: u32) {
        self.successors.clear();
        self.successors.push([wedge, successor]);
    }

    /// Finds the successors for a collapse onto `target`. Returns false if a seam would break.
    #[inline]
    pub(super) fn find_successors(&mut self, fan: &[FanCorner], target: u32, offset: Vec3A, metric: &Metric) -> bool {
        self.pairs.clear();
        let [on_edge, _] = FanSubset::split(fan, target);
        self.pairs.extend(on_edge.of(fan).map(|corner| [corner.wedge, corner.wedge_at(target)]));
        for i in 0..self.successors.len() {
            let wedge = self.successors[i][0];
            let mut paired = self.pairs.iter().filter(|pair| pair[0] == wedge).map(|pair| pair[1]);
            let only = paired.next().filter(|&first| paired.all(|other| other == first));
            let Some(successor) = only.or_else(|| self.best_fit(wedge, target, offset, metric)) else { return false };
            self.successors[i][1] = successor;
        }
        true
    }

    fn best_fit(&self, wedge: u32, target: u32, offset: Vec3A, metric: &Metric) -> Option<u32> {
        let surface = self.surface;
        let at_target = &self.wedges.as_ref()?[target];
        let can_merge = |a: u32, b: u32| surface.can_merge(a, b);
        let mut paired = self.pairs.iter().filter(|pair| can_merge(pair[0], wedge)).map(|pair| pair[1]);
        let first = paired.next().filter(|&first| paired.all(|other| can_merge(other, first)))?;
        if surface.blocks == 0 || at_target.len() == 1 {
            return Some(first);
        }
        let with_error =
            |successor: u32| (metric.wedge(surface, wedge).error(offset, surface.values(successor)), successor);
        let others =
            at_target.iter().copied().take(MAX_TRIED).filter(|&other| other != first && can_merge(other, first));
        Some(others.map(with_error).fold(with_error(first), |best, next| if next.0 < best.0 { next } else { best }).1)
    }

    /// Returns the squared attribute error of the successors that were found last.
    #[inline]
    pub(super) fn error(&self, point: u32, offset: Vec3A, metric: &Metric) -> f32 {
        if self.surface.blocks == 0 {
            return 0.0;
        }
        let of_wedge = |&[wedge, successor]: &[u32; 2]| {
            metric.wedge(self.surface, wedge).error(offset, self.surface.values(successor))
        };
        metric.attribute_quadric(point).at(offset) + self.successors.iter().map(of_wedge).sum::<f32>()
    }
}
