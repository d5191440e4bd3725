//! Keeps the Hausdorff distance between a simplified mesh and its source within the limit.
//!
//! The cost of a collapse is only an estimate. It is a mean, it looks at vertices and not between them, and degenerate
//! triangles, folds and non-manifold edges mislead it. So the result is measured against the source in both directions,
//! and the last collapses are undone wherever it is too far.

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
use super::{Options, VertexFlags, Vertices, feature_edges};
use bvh::Bvh;
use check::{Checker, State, Unverified, source_corners};
use hierarchy::Hierarchy;

/// No two points of the bounding cube are further apart than this.
const MAX_TOLERANCE: f32 = 2.0 * SIDE;
/// Smaller distances are rounding errors. This is a few float steps at the far side of the bounding cube.
const MIN_TOLERANCE: f32 = 1e-6 * SIDE;
/// For this many rounds, a violation undoes one collapse. After that, the number doubles with each round.
const SINGLE_UNDO_ROUNDS: u32 = 4;
/// Moved vertices are reset around each violation for this many rounds, and then all of them are reset.
const UPDATE_ROUNDS: u32 = 8;

pub(super) struct Bound {
    hierarchy: Hierarchy,
    checker: Checker,
    /// This is the last state that was within the tolerance.
    verified: Option<State>,
    /// These points had their collapse undone. They stay locked until the limit is raised.
    undone: Vec<u32>,
}

impl Bound {
    pub(super) fn new(source: &Surface) -> Self {
        Self { hierarchy: Hierarchy::new(source), checker: Checker::new(), verified: None, undone: Vec::new() }
    }

    /// Raises the tolerance, and returns whether that unlocks the points whose collapse was undone.
    pub(super) fn raise_tolerance(&mut self, tolerance: f32) -> bool {
        let tolerance = if tolerance.is_nan() { MAX_TOLERANCE } else { tolerance.clamp(MIN_TOLERANCE, MAX_TOLERANCE) };
        let is_wider = tolerance > self.checker.tolerance;
        if is_wider {
            self.checker.tolerance = tolerance;
            self.undone.clear();
        }
        is_wider
    }

    /// Adds `later` collapses, and undoes those that take the mesh beyond the tolerance. Returns whether any were
    /// undone.
    pub(super) fn enforce(&mut self, later: History) -> bool {
        self.hierarchy.append(later);
        let mut state = State::of(&self.hierarchy);
        let mut unverified = match self.verified.take() {
            Some(verified) => self.checker.after_change(&self.hierarchy, [&verified, &state], Unverified::default()),
            None => Unverified::all(&self.hierarchy, &state),
        };
        let mut round = 0;
        loop {
            let violations = self.checker.check(&self.hierarchy, &state, unverified);
            if violations.is_empty() {
                self.verified = Some(state);
                return round > 0;
            }
            self.undo(&violations, &state, round);
            let before = std::mem::replace(&mut state, State::of(&self.hierarchy));
            unverified = self.checker.after_change(&self.hierarchy, [&before, &state], violations);
            round += 1;
        }
    }

    /// Undoes the collapses behind the violations. A triangle whose corners have not moved is never a violation, so
    /// each round undoes something and the rounds end.
    fn undo(&mut self, violations: &Unverified, state: &State, round: u32) {
        let last = |&triangle: &u32| Some((Reverse(self.hierarchy.last_collapse(triangle)?), triangle));
        let mut violations =
            Vec::from_iter(violations.from_source.iter().chain(&violations.to_source).filter_map(last));
        violations.sort_unstable();
        let count = 1u32.checked_shl(round.saturating_sub(SINGLE_UNDO_ROUNDS)).unwrap_or(u32::MAX);
        // One collapse affects many triangles, and one restored component may cover for many pruned ones. So a
        // violation next to a restored point, or in the same cell as one, waits for the next measurement.
        let mut is_changed = vec![false; state.roots.len()];
        let mut changed_cells = BTreeSet::new();
        for (Reverse(collapse), triangle) in violations {
            if self.hierarchy.last_collapse(triangle) < Some(collapse) {
                continue;
            }
            let source = &self.hierarchy.source;
            let points = source.points_of(source.triangles[triangle as usize]);
            let has_new_root = |&point: &u32| is_changed.get(state.roots[point as usize] as usize) == Some(&true);
            let cell = (source.position(points[0]) / self.checker.tolerance).as_uvec3().to_array();
            if round < SINGLE_UNDO_ROUNDS && (points.iter().any(has_new_root) || !changed_cells.insert(cell)) {
                continue;
            }
            let mut restored = None;
            for _ in 0..count {
                let Some(collapse) = self.hierarchy.last_collapse(triangle) else { break };
                restored = Some(self.hierarchy.undo(collapse, |point| {
                    is_changed.get_mut(state.roots[point as usize] as usize).into_iter().for_each(|root| *root = true);
                }));
            }
            self.undone.extend(restored);
        }
    }

    /// Returns the largest squared error estimate among the remaining collapses.
    pub(super) fn error(&self) -> f32 {
        self.hierarchy.error()
    }

    /// Returns the current mesh without attributes, which is enough for its indices.
    pub(super) fn surface(&self) -> Surface {
        Surface { triangles: self.hierarchy.triangles(), ..self.hierarchy.source.without_attributes() }
    }

    /// Prepares a [`Bound::surface`] for further simplification, and returns its metric.
    pub(super) fn resume(&self, surface: &mut Surface, vertices: &Vertices, options: &Options) -> Metric {
        let remaining = std::mem::replace(&mut surface.triangles, self.hierarchy.source.triangles.clone());
        surface.read_attributes(vertices);
        let mut metric = Metric::new(surface, options);
        let mut fans = Fans::new(surface);
        feature_edges::add_constraints(surface, &mut fans, &mut metric, options);
        self.hierarchy.replay(surface, &mut metric);
        surface.triangles = remaining;
        for &point in &self.undone {
            surface.flags[point as usize] = surface.flags[point as usize] | VertexFlags::UNDONE;
        }
        metric
    }

    /// Resets those `offsets` of the points of `surface` that would take the mesh beyond the tolerance.
    pub(super) fn restrict_offsets(&mut self, surface: &Surface, offsets: &mut [Vec3A]) {
        let hierarchy = &self.hierarchy;
        let pairs = surface.points.iter().zip(&surface.origins);
        let pairs = pairs.map(|(&local, &wedge)| (local as usize, hierarchy.source.points[wedge as usize] as usize));
        let mut state = State::of(hierarchy);
        let unmoved = State::of(hierarchy);
        state.offsets = vec![Vec3A::ZERO; state.roots.len()];
        pairs.clone().for_each(|(local, point)| state.offsets[point] = offsets[local]);

        let mut unverified = Unverified::all(hierarchy, &state);
        for _ in 0..UPDATE_ROUNDS {
            let violations = self.checker.check(hierarchy, &state, unverified);
            if violations.is_empty() {
                return pairs.for_each(|(local, point)| offsets[local] = state.offsets[point]);
            }
            // The unmoved mesh is within the tolerance, so it is enough to reset the points near each violation.
            let from_source = Bvh::new(
                violations
                    .from_source
                    .iter()
                    .map(|&triangle| (triangle, source_corners(hierarchy, triangle)))
                    .collect(),
            );
            let was_near = |&triangle: &u32| {
                unmoved
                    .corners(hierarchy, triangle)
                    .is_some_and(|image| from_source.near(&image, self.checker.tolerance.powi(2)).next().is_some())
            };
            let mut next = State { offsets: state.offsets.clone(), ..State::of(hierarchy) };
            for triangle in
                unmoved.remaining.iter().copied().filter(was_near).chain(violations.to_source.iter().copied())
            {
                state
                    .image(hierarchy, triangle)
                    .into_iter()
                    .flatten()
                    .for_each(|point| next.offsets[point as usize] = Vec3A::ZERO);
            }
            unverified = self.checker.after_change(hierarchy, [&state, &next], violations);
            state = next;
        }
        offsets.fill(Vec3A::ZERO);
    }
}
