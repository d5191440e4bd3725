//! The collapses as a forest over the points of the source, in which any collapse can be undone.
//!
//! The method follows Xia and Varshney, "Dynamic View-Dependent Simplification for Polygonal Models" (1996). A point
//! can be restored once all its former neighbours are restored. The mesh is then one that the remaining collapses alone
//! would have made.

use crate::chunks::CHUNK;
use crate::groups::Groups;
use crate::mesh::{NONE, Triangle, all_distinct};
use crate::parallel::*;
use crate::simplify::history::History;
use crate::simplify::metric::Metric;
use crate::simplify::surface::Surface;

pub(super) struct Hierarchy {
    /// This copy of the source has no attributes.
    pub(super) source: Surface,
    history: History,
    /// This holds each collapse's removed point and target. The point is [`NONE`] once the collapse is undone, and the
    /// target is [`NONE`] if the point was pruned.
    ends: Vec<[u32; 2]>,
    /// This holds the collapse that removed each point, or [`NONE`].
    removals: Vec<u32>,
    /// This lists the collapses that depend on each collapse. It is built when the first collapse is undone.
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
        self.ends[first..].par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, ends)| {
            for (collapse, ends) in ((first + chunk * CHUNK) as u32..).zip(ends) {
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

    /// Iterates in order over the collapses that have not been undone.
    fn collapses(&self) -> impl DoubleEndedIterator<Item = u32> {
        (0..self.ends.len() as u32).filter(|&collapse| self.ends(collapse)[0] != NONE)
    }

    /// Returns the point that now represents each source point, or [`NONE`] if it was pruned.
    pub(super) fn roots(&self) -> Vec<u32> {
        let mut roots = Vec::from_iter(0..self.source.positions.len() as u32);
        for [point, target] in self.collapses().rev().map(|collapse| self.ends(collapse)) {
            roots[point as usize] = roots.get(target as usize).copied().unwrap_or(NONE);
        }
        roots
    }

    /// Returns the last collapse that moved a corner of a source triangle.
    pub(super) fn last_collapse(&self, triangle: u32) -> Option<u32> {
        let removal = |point: u32| self.removals.get(point as usize).copied().filter(|&collapse| collapse != NONE);
        let last =
            |point: u32| std::iter::successors(removal(point), |&collapse| removal(self.ends(collapse)[1])).last();
        self.source.points_of(self.source.triangles[triangle as usize]).into_iter().filter_map(last).max()
    }

    /// Undoes a collapse and all that depend on it, and returns its point. Calls `restored` for each restored point.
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
        let process_chunk = |chunk: &[Triangle]| {
            let mut pairs = Vec::new();
            chunk.iter().for_each(|&triangle| self.follow(triangle, &mut pairs));
            pairs
        };
        let chunks: Vec<_> = self.source.triangles.par_chunks(CHUNK).map(process_chunk).collect();
        Groups::new(chunks.iter().flatten().copied(), self.ends.len())
    }

    /// Follows a source triangle through its collapses, and adds each collapse to `pairs` with those that depend on it.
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
                    // The points of a pruned component are restored together.
                    pairs.extend((target == NONE).then_some((other, collapse)));
                }
                return;
            }
            points = points.map(|corner| if corner == point { target } else { corner });
        }
    }

    /// Returns the largest squared error of a collapse.
    pub(super) fn error(&self) -> f32 {
        self.collapses().map(|collapse| self.history.collapses[collapse as usize].error).fold(0.0, f32::max)
    }

    /// Returns the remaining triangles of the source, as wedges.
    pub(super) fn triangles(&self) -> Vec<Triangle> {
        let mut wedges = Vec::from_iter(0..self.source.points.len() as u32);
        for &[wedge, successor] in self.collapses().rev().flat_map(|collapse| self.history.successors(collapse)) {
            wedges[wedge as usize] = wedges.get(successor as usize).copied().unwrap_or(NONE);
        }
        let roots = self.roots();
        let remaining = self.source.triangles.iter().filter(|&&triangle| self.image(triangle, &roots).is_some());
        remaining.map(|triangle| triangle.map(|wedge| wedges[wedge as usize])).collect()
    }

    /// Returns the points that a source triangle now has, or `None` if it was removed.
    #[inline]
    pub(super) fn image(&self, triangle: Triangle, roots: &[u32]) -> Option<Triangle> {
        let points = self.source.points_of(triangle).map(|point| roots[point as usize]);
        (all_distinct(points) && !points.contains(&NONE)).then_some(points)
    }

    /// Applies the collapses to the `metric` of the `source`, which must have its attributes.
    pub(super) fn replay(&self, source: &Surface, metric: &mut Metric) {
        for collapse in self.collapses() {
            let [point, target] = self.ends(collapse);
            if target != NONE {
                metric.merge(source, point, target, self.history.successors(collapse));
            }
        }
    }
}
