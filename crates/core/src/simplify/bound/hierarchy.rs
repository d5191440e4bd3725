//! The collapses as a forest over the points of the source, in which any of them can be undone.
//!
//! After Xia and Varshney, "Dynamic view-dependent simplification for polygonal models" (1996): a point can come back
//! once all that were its neighbours are back. The mesh is then one that the remaining collapses alone would have made.

use crate::groups::Groups;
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
    /// For each collapse, others that cannot stand without it. They are found when the first collapse is undone.
    dependents: Option<Groups>,
}

impl Hierarchy {
    pub(super) fn new(source: &Surface) -> Self {
        let source = source.without_attributes();
        Self { source, history: History::default(), ends: Vec::new(), removals: Vec::new(), dependents: None }
    }

    pub(super) fn append(&mut self, later: History) {
        let first = self.ends.len();
        self.history.append(later);
        self.dependents = None;
        self.ends.resize(self.history.collapses.len(), [NONE; 2]);
        self.removals.resize(self.source.positions.len(), NONE);
        let point = |wedge: u32| self.source.points.get(wedge as usize).copied().unwrap_or(NONE);
        self.ends[first..].par_chunks_mut(RUN).enumerate().for_each(|(run, ends)| {
            for (collapse, ends) in ((first + run * RUN) as u32..).zip(ends) {
                *ends = self.history.successors(collapse)[0].map(point);
            }
        });
        for (collapse, &[point, _]) in (first as u32..).zip(&self.ends[first..]) {
            self.removals[point as usize] = collapse;
        }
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
        let mut roots = Vec::from_iter(0..self.source.positions.len() as u32);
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
        let dependents = self.dependents.take().unwrap_or_else(|| self.find_dependents());
        let mut collapses = vec![collapse];
        while let Some(collapse) = collapses.pop() {
            let point = std::mem::replace(&mut self.ends[collapse as usize][0], NONE);
            if point != NONE {
                collapses.extend(&dependents[collapse]);
                self.removals[point as usize] = NONE;
                restored(point);
            }
        }
        self.dependents = Some(dependents);
        first
    }

    fn find_dependents(&self) -> Groups {
        let of_run = |run: &[Triangle]| {
            let mut pairs = Vec::new();
            run.iter().for_each(|&triangle| self.follow(triangle, &mut pairs));
            pairs
        };
        let runs: Vec<_> = self.source.triangles.par_chunks(RUN).map(of_run).collect();
        Groups::new(runs.iter().flatten().copied(), self.ends.len())
    }

    /// Takes a source triangle through its collapses, and adds to `pairs` each of them with those that depend on it.
    fn follow(&self, triangle: Triangle, pairs: &mut Vec<(u32, u32)>) {
        let mut points = self.source.points_of(triangle);
        let mut previous = None;
        loop {
            let removals = points.map(|point| self.removals[point as usize]);
            let collapse = removals.into_iter().fold(NONE, u32::min);
            if collapse == NONE {
                return;
            }
            pairs.extend(previous.replace(collapse).map(|previous| (previous, collapse)));
            let [point, target] = self.ends(collapse);
            if target == NONE || points.contains(&target) {
                for other in removals.into_iter().filter(|&other| other != collapse && other != NONE) {
                    pairs.push((collapse, other));
                    // The points of a pruned component come back together.
                    pairs.extend((target == NONE).then_some((other, collapse)));
                }
                return;
            }
            points = points.map(|own| if own == point { target } else { own });
        }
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
