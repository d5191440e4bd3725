//! Taking the cheap collapses of a large mesh on all cores.
//!
//! A stage cuts the mesh into pieces that fit a processor's cache, and takes in each of them all collapses below one
//! rank, leaving alone the points that pieces share. One queue for the whole mesh would have taken the same ones, and
//! the next stage finds those that were left to be its cheapest, so the cuts leave no trace.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::collapse::{self, Goal, Taken};
use super::metric::Metric;
use super::queue::{RANKS, Rank};
use super::surface::{Origins, Surface};
use super::{Options, VertexFlags};
use crate::groups::Groups;
use crate::mesh::{NONE, Triangle};
use crate::numbering::Numbering;
use crate::parallel::*;
use crate::{order, runs};

/// The triangles of a piece.
const PIECE: usize = 1 << 15;
/// The first triangles of each piece are simplified on trial, to find the rank for a stage.
const SAMPLE: usize = PIECE / 16;
/// Meshes up to this size stay whole.
pub(super) const LARGEST_WHOLE: usize = 1 << 17;
/// The most that a stage removes. Beyond it, a sample is mostly rim.
const MAX_SHARE: f64 = 0.8;
/// A stage aims this far short of the goal, since its rank is an estimate.
const CAUTION: f64 = 0.92;
/// A stage that would remove less is not worth its start.
pub(super) const MIN_SHARE: f64 = 0.15;

/// Puts the triangles along a space-filling curve, so that any run of them is a compact piece.
pub(super) fn sort(surface: &mut Surface) {
    let curve = order::points_spatially(&Vec::from_iter(surface.positions.iter().map(|position| position.to_array())));
    let places = runs::map_runs(&surface.triangles, |triangles, places| {
        for (place, &triangle) in places.iter_mut().zip(triangles) {
            let [a, b, c] = surface.points_of(triangle).map(|point| curve.table()[point as usize]);
            *place = a.min(b).min(c);
        }
    });
    let pairs = places.iter().copied().zip(surface.triangles.iter().copied());
    surface.triangles = Groups::new(pairs, surface.positions.len()).into_values();
}

/// What a stage leaves.
pub(super) struct Outcome {
    pub(super) surface: Surface,
    pub(super) metric: Metric,
    pub(super) steps: Vec<Taken>,
}

pub(super) struct Stage<'a> {
    pub(super) surface: &'a Surface,
    /// None for a source.
    pub(super) metric: Option<&'a Metric>,
    pub(super) options: &'a Options,
}

struct Piece {
    /// Over the wedges of the whole.
    triangles: Vec<Triangle>,
    /// Of the points and wedges that remain, in the order of the two lists below.
    metric: Metric,
    points: Vec<(u32, VertexFlags)>,
    wedges: Vec<u32>,
    steps: Vec<Taken>,
}

impl Stage<'_> {
    /// None if there is too little to gain.
    pub(super) fn run(&self, goal: Goal) -> Option<Outcome> {
        let count = self.surface.triangles.len();
        let mut share = ((1.0 - goal.triangles as f64 / count as f64) * CAUTION).min(MAX_SHARE);
        if count <= LARGEST_WHOLE || share < MIN_SHARE {
            return None;
        }
        let (degrees, goal_of_piece) = (self.degrees(), Goal { triangles: 0, ..goal });
        let removed_below = self.sample(&degrees, goal_of_piece);
        while share >= MIN_SHARE {
            let rank = removed_below.partition_point(|&removed| removed <= share) - 1;
            if removed_below[rank] < MIN_SHARE {
                break;
            }
            let simplify = |triangles| self.simplify(triangles, &degrees, Goal { rank: rank as Rank, ..goal_of_piece });
            let pieces: Vec<Piece> = self.surface.triangles.par_chunks(PIECE).with_max_len(1).map(simplify).collect();
            if pieces.iter().map(|piece| piece.triangles.len()).sum::<usize>() >= goal.triangles {
                return Some(self.join(pieces));
            }
            share /= 2.0;
        }
        None
    }

    /// The number of triangles at each point. A piece that has fewer shares the point.
    fn degrees(&self) -> Vec<u32> {
        let mut degrees = vec![0; self.surface.positions.len()];
        let corners = self.surface.triangles.as_flattened().iter();
        corners.for_each(|&wedge| degrees[self.surface.points[wedge as usize] as usize] += 1);
        degrees
    }

    /// For each rank, the share of the triangles that the steps below it would remove.
    fn sample(&self, degrees: &[u32], goal: Goal) -> Vec<f64> {
        let removed: Vec<AtomicU32> = runs::shared_cells(RANKS, |_| 0);
        let try_out = |piece: &[Triangle]| {
            let (mut surface, mut metric, _) = self.cut(&piece[..SAMPLE.min(piece.len())], degrees);
            let is_free =
                |wedge: &&u32| !surface.flags[surface.points[**wedge as usize] as usize].has(VertexFlags::SHARED);
            let free_corners = surface.triangles.as_flattened().iter().filter(is_free).count();
            let mut reached = 0;
            collapse::run(&mut surface, &mut metric, self.options, goal, |step| {
                reached = step.rank.max(reached);
                removed[usize::from(reached)].fetch_add(step.triangles, Relaxed);
            });
            free_corners
        };
        let free_triangles = self.surface.triangles.par_chunks(PIECE).map(try_out).sum::<usize>() as f64 / 3.0;
        let add = |total: &mut u32, removed: AtomicU32| Some(std::mem::replace(total, *total + removed.into_inner()));
        removed.into_iter().scan(0, add).map(|total| f64::from(total) / free_triangles.max(1.0)).collect()
    }

    /// What a shared point remembers stays behind, so that it is not counted once for each piece.
    fn cut(&self, triangles: &[Triangle], degrees: &[u32]) -> (Surface, Metric, Origins) {
        let (mut surface, origins) = self.surface.part(triangles);
        let mut elsewhere = origins.points.gather(degrees);
        surface
            .triangles
            .as_flattened()
            .iter()
            .for_each(|&wedge| elsewhere[surface.points[wedge as usize] as usize] -= 1);
        for (flags, _) in surface.flags.iter_mut().zip(&elsewhere).filter(|(_, elsewhere)| **elsewhere > 0) {
            *flags = *flags | VertexFlags::SHARED;
        }
        let metric = self.metric.map_or_else(
            || Metric::new(&surface, self.options),
            |whole| {
                let is_own = |point: u32| elsewhere[point as usize] == 0;
                let [points, wedges] = [&origins.points, &origins.wedges].map(|all| all.items.iter().copied().zip(0..));
                let mut metric = Metric::empty(&surface);
                let wedges = wedges.filter(|&(_, wedge)| is_own(surface.points[wedge as usize]));
                metric.add_from(whole, points.filter(|&(_, point)| is_own(point)), wedges);
                metric
            },
        );
        (surface, metric, origins)
    }

    fn simplify(&self, triangles: &[Triangle], degrees: &[u32], goal: Goal) -> Piece {
        let (mut surface, mut metric, origins) = self.cut(triangles, degrees);
        let mut steps = Vec::new();
        collapse::run(&mut surface, &mut metric, self.options, goal, |step| steps.push(step));

        let (rest, kept) = surface.part(&surface.triangles);
        let mut kept_metric = Metric::empty(&rest);
        let [points, wedges] = [&kept.points, &kept.wedges].map(|kept| kept.items.iter().copied().zip(0..));
        kept_metric.add_from(&metric, points, wedges);
        let wedges = kept.wedges.gather(&origins.wedges.items);
        Piece {
            triangles: rest.triangles.iter().map(|triangle| triangle.map(|wedge| wedges[wedge as usize])).collect(),
            metric: kept_metric,
            points: kept.points.gather(&origins.points.items).into_iter().zip(rest.flags).collect(),
            wedges,
            steps,
        }
    }

    fn join(&self, pieces: Vec<Piece>) -> Outcome {
        let triangles: Vec<Triangle> = pieces.iter().flat_map(|piece| &piece.triangles).copied().collect();
        let (mut surface, origins) = self.surface.part(&triangles);
        let (mut metric, mut steps) = (Metric::empty(&surface), Vec::new());
        let mut was_shared = vec![false; surface.positions.len()];
        let number = |numbering: &Numbering, item: u32| numbering.get(item).unwrap_or(NONE);
        for piece in pieces {
            let points: Vec<u32> = piece.points.iter().map(|&(point, _)| number(&origins.points, point)).collect();
            for (&point, &(_, flags)) in points.iter().zip(&piece.points) {
                was_shared[point as usize] = flags.has(VertexFlags::SHARED);
                surface.flags[point as usize].0 |= flags.0 & !VertexFlags::SHARED.0;
            }
            let wedges = piece.wedges.iter().map(|&wedge| number(&origins.wedges, wedge));
            metric.add_from(&piece.metric, (0..).zip(points), (0..).zip(wedges));
            steps.extend(piece.steps);
        }
        if let Some(whole) = self.metric {
            let [points, wedges] = [&origins.points, &origins.wedges].map(|all| all.items.iter().copied().zip(0u32..));
            let wedges = wedges.filter(|&(_, wedge)| was_shared[surface.points[wedge as usize] as usize]);
            metric.add_from(whole, points.filter(|&(_, point)| was_shared[point as usize]), wedges);
        }
        Outcome { surface, metric, steps }
    }
}
