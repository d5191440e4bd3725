//! The collapses as a forest over the points of the source, in which any of them can be undone.
//!
//! After Xia and Varshney, "Dynamic view-dependent simplification for polygonal models" (1996): a point can come back
//! once all that were its neighbours are back. The mesh is then one that the remaining collapses alone would have made.

use crate::mesh::{NONE, Triangle, all_differ};
use crate::parallel::*;
use crate::runs::RUN;
use crate::simplify::history::History;
use crate::simplify::metric::Metric;
use crate::simplify::surface::Surface;

pub(super) struct Hierarchy {
    /// It has no attributes.
    pub(super) source: Surface,
    history: History,
    /// For each collapse, the point that it removed and its target. The point is [`NONE`] once the collapse is undone,
    /// and the target is for a point that was pruned.
    ends: Vec<[u32; 2]>,
    /// For each point, the collapse that removed it, or [`NONE`].
    removals: Vec<u32>,
}

impl Hierarchy {
    pub(super) fn new(source: &Surface) -> Self {
        let removals = vec![NONE; source.positions.len()];
        Self { source: source.without_attributes(), history: History::default(), ends: Vec::new(), removals }
    }

    pub(super) fn append(&mut self, later: History) {
        let point = |wedge: u32| self.source.points.get(wedge as usize).copied().unwrap_or(NONE);
        let ends = |collapse: u32| later.successors(collapse)[0].map(point);
        let ends: Vec<_> = (0..later.collapses.len() as u32).into_par_iter().with_min_len(RUN).map(ends).collect();
        for (collapse, &[point, _]) in (self.ends.len() as u32..).zip(&ends) {
            self.removals[point as usize] = collapse;
        }
        self.ends.extend(ends);
        self.history.append(later);
    }

    fn ends(&self, collapse: u32) -> [u32; 2] {
        self.ends[collapse as usize]
    }

    /// Those that are not undone, in their order.
    fn collapses(&self) -> impl DoubleEndedIterator<Item = u32> {
        (0..self.ends.len() as u32).filter(|&collapse| self.ends(collapse)[0] != NONE)
    }

    /// For each point, the one that stands for it now, or [`NONE`] if that was pruned.
    pub(super) fn roots(&self) -> Vec<u32> {
        let mut roots = Vec::from_iter(0..self.removals.len() as u32);
        for [point, target] in self.collapses().rev().map(|collapse| self.ends(collapse)) {
            roots[point as usize] = roots.get(target as usize).copied().unwrap_or(NONE);
        }
        roots
    }

    /// The last of the collapses that have moved a corner of a source triangle.
    pub(super) fn last_collapse(&self, triangle: u32) -> Option<u32> {
        let removal = |point: u32| self.removals.get(point as usize).copied().filter(|&collapse| collapse != NONE);
        let last = |point: u32| std::iter::successors(removal(point), |&at| removal(self.ends(at)[1])).last();
        self.source.points_of(self.source.triangles[triangle as usize]).into_iter().filter_map(last).max()
    }

    /// Undoes a collapse and all that depend on it, and returns its point. Tells `restored` of each point that is back.
    pub(super) fn undo(&mut self, collapse: u32, mut restored: impl FnMut(u32)) -> u32 {
        let [first, _] = self.ends(collapse);
        let mut points = vec![first];
        while let Some(point) = points.pop() {
            let collapse = std::mem::replace(&mut self.removals[point as usize], NONE);
            if collapse != NONE {
                points.extend(self.history.neighbours(collapse).iter().map(|&at| self.source.points[at as usize]));
                self.ends[collapse as usize][0] = NONE;
                restored(point);
            }
        }
        first
    }

    /// The greatest squared error of a collapse.
    pub(super) fn error(&self) -> f32 {
        self.collapses().map(|collapse| self.history.collapses[collapse as usize].error).fold(0.0, f32::max)
    }

    /// What is left of the source, as wedges.
    pub(super) fn triangles(&self) -> Vec<Triangle> {
        let mut wedges = Vec::from_iter(0..self.source.points.len() as u32);
        for &[wedge, successor] in self.collapses().rev().flat_map(|collapse| self.history.successors(collapse)) {
            wedges[wedge as usize] = wedges.get(successor as usize).copied().unwrap_or(NONE);
        }
        let roots = self.roots();
        let left = self.source.triangles.iter().filter(|&&triangle| self.image(triangle, &roots).is_some());
        left.map(|triangle| triangle.map(|wedge| wedges[wedge as usize])).collect()
    }

    /// The points of what a source triangle has become, unless it is gone.
    #[inline]
    pub(super) fn image(&self, triangle: Triangle, roots: &[u32]) -> Option<Triangle> {
        let points = self.source.points_of(triangle).map(|point| roots[point as usize]);
        (all_differ(points) && !points.contains(&NONE)).then_some(points)
    }

    /// Takes the `metric` of the `source`, which has its attributes, through the collapses.
    pub(super) fn replay(&self, source: &Surface, metric: &mut Metric) {
        for collapse in self.collapses() {
            let [point, target] = self.ends(collapse);
            if target != NONE {
                metric.merge(source, point, target, self.history.successors(collapse));
            }
        }
    }
}
