//! Holding the Hausdorff distance between a simplified mesh and its source to the limit.
//!
//! The price of a collapse is an estimate. It is a mean, it looks at vertices and not at what lies between them, and
//! triangles without area, folds and edges with many faces mislead it. So the result is measured against the source in
//! both directions, and where it is too far the last collapses are undone.

mod bvh;
mod check;
mod cover;
mod hierarchy;
mod sample;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use glam::Vec3A;

use super::fans::Fans;
use super::history::History;
use super::metric::Metric;
use super::surface::{SIDE, Surface};
use super::{Options, VertexFlags, Vertices, outlines};
use bvh::Bvh;
use check::{Checker, State, Suspects, source_corners};
use hierarchy::Hierarchy;

/// No two points of the cube are further apart.
const MOST_REACH: f32 = 2.0 * SIDE;
/// Distances below this are rounding: a few steps of a float at the far side of the cube.
const LEAST_REACH: f32 = 1e-6 * SIDE;
/// For so many rounds a fault costs one collapse. After them it costs twice as many in each round.
const CAREFUL_ROUNDS: u32 = 4;
/// Moved vertices are put back around each fault for so many rounds, and then all are.
const UPDATE_ROUNDS: u32 = 8;

pub(super) struct Bound {
    hierarchy: Hierarchy,
    checker: Checker,
    /// The last that was within reach.
    proven: Option<State>,
    /// The points whose collapse was undone. They stay for as long as the limit does.
    held: Vec<u32>,
}

impl Bound {
    pub(super) fn new(source: &Surface) -> Self {
        Self { hierarchy: Hierarchy::new(source), checker: Checker::new(), proven: None, held: Vec::new() }
    }

    /// Raises the distance that is allowed, and returns whether that frees the held points.
    pub(super) fn allow(&mut self, reach: f32) -> bool {
        let reach = if reach.is_nan() { MOST_REACH } else { reach.clamp(LEAST_REACH, MOST_REACH) };
        let is_wider = reach > self.checker.reach;
        if is_wider {
            self.checker.reach = reach;
            self.held.clear();
        }
        is_wider
    }

    /// Adds `later` collapses, and undoes those that take the mesh out of reach. Returns whether there were any.
    pub(super) fn enforce(&mut self, later: History) -> bool {
        self.hierarchy.append(later);
        let mut state = State::of(&self.hierarchy);
        let mut suspects = match self.proven.take() {
            Some(proven) => self.checker.after_change(&self.hierarchy, [&proven, &state], Suspects::default()),
            None => Suspects::all(&self.hierarchy, &state),
        };
        let mut round = 0;
        loop {
            let faults = self.checker.check(&self.hierarchy, &state, suspects);
            if faults.is_empty() {
                self.proven = Some(state);
                return round > 0;
            }
            self.undo(&faults, &state, round);
            let before = std::mem::replace(&mut state, State::of(&self.hierarchy));
            suspects = self.checker.after_change(&self.hierarchy, [&before, &state], faults);
            round += 1;
        }
    }

    /// A triangle none of whose corners has moved is no fault, so each round undoes something and the rounds end.
    fn undo(&mut self, faults: &Suspects, state: &State, round: u32) {
        let last = |&triangle: &u32| Some((Reverse(self.hierarchy.last_collapse(triangle)?), triangle));
        let mut faults = Vec::from_iter(faults.lost.iter().chain(&faults.strayed).filter_map(last));
        faults.sort_unstable();
        let count = 1u32.checked_shl(round.saturating_sub(CAREFUL_ROUNDS)).unwrap_or(u32::MAX);
        // One collapse spoils many triangles, and one part that is back may stand in for many that were pruned. So a
        // fault beside a point that is back, or in the same cell as one, waits for the next measurement.
        let mut is_changed = vec![false; state.roots.len()];
        let mut changed_cells = BTreeSet::new();
        for (Reverse(collapse), triangle) in faults {
            if self.hierarchy.last_collapse(triangle) < Some(collapse) {
                continue;
            }
            let source = &self.hierarchy.source;
            let points = source.points_of(source.triangles[triangle as usize]);
            let has_new_root = |&point: &u32| is_changed.get(state.roots[point as usize] as usize) == Some(&true);
            let cell = (source.position(points[0]) / self.checker.reach).as_uvec3().to_array();
            if round < CAREFUL_ROUNDS && (points.iter().any(has_new_root) || !changed_cells.insert(cell)) {
                continue;
            }
            let mut culprit = None;
            for _ in 0..count {
                let Some(collapse) = self.hierarchy.last_collapse(triangle) else { break };
                culprit = Some(self.hierarchy.undo(collapse, |point| {
                    is_changed.get_mut(state.roots[point as usize] as usize).into_iter().for_each(|root| *root = true);
                }));
            }
            self.held.extend(culprit);
        }
    }

    /// The greatest squared estimate of a collapse that stands.
    pub(super) fn error(&self) -> f32 {
        self.hierarchy.error()
    }

    /// The mesh as it is now, without attributes. That is enough for its indices.
    pub(super) fn surface(&self) -> Surface {
        Surface { triangles: self.hierarchy.triangles(), ..self.hierarchy.source.without_attributes() }
    }

    /// Makes a [`Bound::surface`] ready to be simplified further, and returns its metric.
    pub(super) fn resume(&self, surface: &mut Surface, vertices: &Vertices, options: &Options) -> Metric {
        let left = std::mem::replace(&mut surface.triangles, self.hierarchy.source.triangles.clone());
        surface.read_attributes(vertices);
        let mut metric = Metric::new(surface, options);
        let mut fans = Fans::new(surface);
        outlines::trace(surface, &mut fans, &mut metric, options);
        self.hierarchy.replay(surface, &mut metric);
        surface.triangles = left;
        for &point in &self.held {
            surface.flags[point as usize] = surface.flags[point as usize] | VertexFlags::HELD;
        }
        metric
    }

    /// Clears those `offsets` of the points of `surface` that would take the mesh out of reach.
    pub(super) fn restrain(&mut self, surface: &Surface, offsets: &mut [Vec3A]) {
        let hierarchy = &self.hierarchy;
        let pairs = surface.points.iter().zip(&surface.origins);
        let pairs = pairs.map(|(&own, &wedge)| (own as usize, hierarchy.source.points[wedge as usize] as usize));
        let mut state = State::of(hierarchy);
        let unmoved = State::of(hierarchy);
        state.offsets = vec![Vec3A::ZERO; state.roots.len()];
        pairs.clone().for_each(|(own, point)| state.offsets[point] = offsets[own]);

        let mut suspects = Suspects::all(hierarchy, &state);
        for _ in 0..UPDATE_ROUNDS {
            let faults = self.checker.check(hierarchy, &state, suspects);
            if faults.is_empty() {
                return pairs.for_each(|(own, point)| offsets[own] = state.offsets[point]);
            }
            // The unmoved mesh is within reach, so it is enough to put back what was near each fault.
            let lost = Bvh::new(faults.lost.iter().map(|&at| (at, source_corners(hierarchy, at))).collect());
            let was_near = |&at: &u32| {
                unmoved
                    .corners(hierarchy, at)
                    .is_some_and(|own| lost.near(&own, self.checker.reach.powi(2)).next().is_some())
            };
            let mut next = State { offsets: state.offsets.clone(), ..State::of(hierarchy) };
            for at in unmoved.left.iter().copied().filter(was_near).chain(faults.strayed.iter().copied()) {
                state
                    .image(hierarchy, at)
                    .into_iter()
                    .flatten()
                    .for_each(|point| next.offsets[point as usize] = Vec3A::ZERO);
            }
            suspects = self.checker.after_change(hierarchy, [&state, &next], faults);
            state = next;
        }
        offsets.fill(Vec3A::ZERO);
    }
}
