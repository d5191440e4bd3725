//! Which wedge of the target takes the place of each wedge of a point that collapses.
//!
//! The triangles on the collapsing edge pair the wedges at its two ends. If that gives every wedge one successor, all
//! seams stay whole: so a point on a seam moves along it, and one where seams meet stays. Permissive mode asks the same
//! of groups of wedges, and within a group takes the successor that fits best.

use glam::Vec3A;

use super::fans::{End, Spoke, Spokes, is_closed};
use super::metric::Metric;
use super::surface::Surface;
use crate::groups::Groups;

/// The most wedges at a target that are tried.
const MAX_TRIED: usize = 16;
/// No edge pairs more wedges, but for one that several sheets share.
const MAX_PAIRED: usize = 4;

pub(super) struct Seams<'a> {
    surface: &'a Surface,
    /// In permissive mode, the wedges at each point.
    wedges: Option<Groups>,
    /// Each wedge of the point, and its successor.
    pub(super) successors: Vec<[u32; 2]>,
    pairs: Vec<[u32; 2]>,
}

impl<'a> Seams<'a> {
    pub(super) fn new(surface: &'a Surface, permissive: bool) -> Self {
        let wedges = permissive.then(|| surface.used_wedges());
        Self { surface, wedges, successors: Vec::new(), pairs: Vec::new() }
    }

    /// Lists the wedges of a point, and the neighbours that it may have a way to: along its border if it has one, and
    /// else along its seams.
    pub(super) fn for_each_way(&mut self, fan: &[Spoke], mut visit: impl FnMut(End)) {
        self.successors.clear();
        for spoke in fan {
            if !self.successors.iter().fold(false, |is_known, &[wedge, _]| is_known | (wedge == spoke.wedge)) {
                self.successors.push([spoke.wedge; 2]);
            }
        }
        let is_permissive = self.wedges.is_some();
        if !is_permissive && self.successors.len() > MAX_PAIRED {
            return;
        }
        if !is_closed(fan) {
            let flow =
                |spoke: &Spoke, far: u32| i32::from(spoke.next.point == far) - i32::from(spoke.previous.point == far);
            let is_open = |end: &End| fan.iter().map(|spoke| flow(spoke, end.point)).sum::<i32>() != 0;
            // Where many sheets share an edge, its far end is in every spoke.
            let ends = || fan.iter().flat_map(|spoke| [spoke.next, spoke.previous]);
            let is_first = |at: usize, end: &End| ends().take(at).all(|earlier| earlier.point != end.point);
            return ends()
                .enumerate()
                .filter(|(at, end)| is_open(end) && is_first(*at, end))
                .for_each(|(_, end)| visit(end));
        }
        let is_free = is_permissive || self.successors.len() == 1;
        let is_seam = |spoke: &Spoke| {
            let is_across = |other: &Spoke| other.reaches(spoke.next.point) & (other.wedge != spoke.wedge);
            fan.iter().filter(|other| is_across(other)).count() + 1 >= self.successors.len()
        };
        fan.iter().filter(|spoke| is_free || is_seam(spoke)).for_each(|spoke| visit(spoke.next));
    }

    /// For a point with one wedge.
    #[inline]
    pub(super) fn set_successor(&mut self, wedge: u32, successor: u32) {
        self.successors.clear();
        self.successors.push([wedge, successor]);
    }

    /// Returns false if a seam would break.
    #[inline]
    pub(super) fn find_successors(&mut self, fan: &[Spoke], target: u32, offset: Vec3A, metric: &Metric) -> bool {
        self.pairs.clear();
        let [on_edge, _] = Spokes::split(fan, target);
        self.pairs.extend(on_edge.of(fan).map(|spoke| [spoke.wedge, spoke.wedge_at(target)]));
        for at in 0..self.successors.len() {
            let wedge = self.successors[at][0];
            let mut paired = self.pairs.iter().filter(|pair| pair[0] == wedge).map(|pair| pair[1]);
            let only = paired.next().filter(|&first| paired.all(|other| other == first));
            let Some(successor) = only.or_else(|| self.best_fit(wedge, target, offset, metric)) else { return false };
            self.successors[at][1] = successor;
        }
        true
    }

    fn best_fit(&self, wedge: u32, target: u32, offset: Vec3A, metric: &Metric) -> Option<u32> {
        let surface = self.surface;
        let at_target = &self.wedges.as_ref()?[target];
        let are_kin = |a: u32, b: u32| surface.are_kin(a, b);
        let mut paired = self.pairs.iter().filter(|pair| are_kin(pair[0], wedge)).map(|pair| pair[1]);
        let first = paired.next().filter(|&first| paired.all(|other| are_kin(other, first)))?;
        if surface.blocks == 0 || at_target.len() == 1 {
            return Some(first);
        }
        let priced =
            |successor: u32| (metric.wedge(surface, wedge).error(offset, surface.values(successor)), successor);
        let others = at_target.iter().copied().take(MAX_TRIED).filter(|&other| other != first && are_kin(other, first));
        Some(others.map(priced).fold(priced(first), |best, next| if next.0 < best.0 { next } else { best }).1)
    }

    /// The squared error in the attributes, with the successors that were last found.
    #[inline]
    pub(super) fn error(&self, point: u32, offset: Vec3A, metric: &Metric) -> f32 {
        if self.surface.blocks == 0 {
            return 0.0;
        }
        let of_wedge = |&[wedge, successor]: &[u32; 2]| {
            metric.wedge(self.surface, wedge).error(offset, self.surface.values(successor))
        };
        metric.shading(point).at(offset) + self.successors.iter().map(of_wedge).sum::<f32>()
    }
}
