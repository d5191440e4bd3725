//! Taking the cheap collapses of a large mesh on all cores.
//!
//! A stage cuts the mesh into pieces that fit a processor's cache, and takes in each of them all collapses below one
//! rank, leaving alone the points that pieces share. One queue for the whole mesh would have taken the same ones, and
//! the next stage finds those that were left to be its cheapest, so the cuts leave no trace.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::collapse::{self, Goal, Taken};
use super::history::History;
use super::metric::Metric;
use super::queue::{RANKS, Rank};
use super::surface::{Origins, Surface};
use super::{Options, VertexFlags};
use crate::buckets::{Buckets, parts};
use crate::groups::Groups;
use crate::mesh::{NONE, Triangle};
use crate::numbering::Numbering;
use crate::parallel::*;
use crate::{order, runs, warm};

/// The triangles of a piece.
const PIECE: usize = 1 << 13;
/// So many triangles in a row are simplified on trial, to find the rank for a stage.
const SAMPLE: usize = 1 << 11;
/// Samples are a sixteenth of a mesh, up to this many.
const MAX_SAMPLES: usize = 64;
/// Meshes up to this size stay whole.
pub(super) const LARGEST_WHOLE: usize = 1 << 17;
/// The most that a stage removes. Beyond it, a sample is mostly rim.
const MAX_SHARE: f64 = 0.8;
/// A stage aims this far short of the goal, since its rank is an estimate.
const CAUTION: f64 = 0.92;
/// A stage that would remove less is not worth its start.
pub(super) const MIN_SHARE: f64 = 0.15;

const SORT_BUCKETS: usize = 256;

/// Puts the triangles along a space-filling curve, so that any run of them is a compact piece.
pub(super) fn sort(surface: &mut Surface) {
    let curve =
        order::points_spatially(&surface.positions.par_iter().map(|position| position.to_array()).collect::<Vec<_>>());
    let place = |triangle: &Triangle| {
        let [a, b, c] = surface.points_of(*triangle).map(|point| curve.table()[point as usize]);
        a.min(b).min(c)
    };
    let places: Vec<u32> = surface.triangles.par_iter().map(place).collect();
    let span = surface.positions.len().div_ceil(SORT_BUCKETS) as u32;
    let count = SORT_BUCKETS;
    let labels: Vec<u16> = places.par_iter().map(|place| (place / span) as u16).collect();
    let Buckets { mut items, sizes } = Buckets::new(&labels, count, |at| (places[at] % span, surface.triangles[at]));
    parts(&mut items, &sizes).into_par_iter().zip(parts(&mut surface.triangles, &sizes)).for_each(|(pairs, sorted)| {
        sorted.copy_from_slice(Groups::new(pairs.iter().copied(), span as usize).values());
    });
}

pub(super) struct Stage<'a> {
    pub(super) surface: &'a Surface,
    /// None for a source.
    pub(super) metric: Option<&'a Metric>,
    pub(super) options: &'a Options,
    /// Whether the pieces keep their [`History`].
    pub(super) records: bool,
}

pub(super) struct Piece {
    /// Over the wedges of the whole.
    triangles: Vec<Triangle>,
    /// Of the points and wedges that remain, in the order of the two lists below.
    metric: Metric,
    points: Vec<(u32, VertexFlags)>,
    wedges: Vec<u32>,
    steps: Vec<Taken>,
    history: History,
}

impl Stage<'_> {
    /// None if there is too little to gain.
    pub(super) fn run(&self, goal: Goal) -> Option<Vec<Piece>> {
        let count = self.surface.triangles.len();
        let mut share = ((1.0 - goal.triangles as f64 / count as f64) * CAUTION).min(MAX_SHARE);
        if count <= LARGEST_WHOLE || share < MIN_SHARE {
            return None;
        }
        let degrees = self.degrees();
        let goal_of_piece = Goal { triangles: 0, ..goal };
        let removed_below = self.sample(&degrees, goal_of_piece);
        while share >= MIN_SHARE {
            let rank = removed_below.partition_point(|&removed| removed <= share) - 1;
            if removed_below[rank] < MIN_SHARE {
                break;
            }
            let simplify = |triangles| self.simplify(triangles, &degrees, Goal { rank: rank as Rank, ..goal_of_piece });
            let pieces: Vec<Piece> = self.surface.triangles.par_chunks(PIECE).with_max_len(1).map(simplify).collect();
            if pieces.iter().map(|piece| piece.triangles.len()).sum::<usize>() >= goal.triangles {
                return Some(pieces);
            }
            share /= 2.0;
        }
        None
    }

    /// The number of triangles at each point. A piece that has fewer shares the point.
    fn degrees(&self) -> Vec<u32> {
        let degrees = runs::shared_cells(self.surface.positions.len(), |_| 0);
        self.surface.triangles.par_chunks(PIECE).for_each(|piece| {
            // Apart, since the counting would wait for each of these loads.
            let points = Vec::from_iter(piece.iter().flat_map(|&triangle| self.surface.points_of(triangle)));
            points.chunks(warm::BATCH).for_each(|batch| {
                warm::sample(batch, |point| degrees[point as usize].load(Relaxed));
                batch.iter().for_each(|&point| _ = degrees[point as usize].fetch_add(1, Relaxed));
            });
        });
        degrees.into_iter().map(AtomicU32::into_inner).collect()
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
            collapse::run(&mut surface, &mut metric, self.options, goal, None, |step| {
                reached = step.rank.max(reached);
                removed[usize::from(reached)].fetch_add(step.triangles, Relaxed);
            });
            free_corners
        };
        let spacing = (16 * SAMPLE).max(self.surface.triangles.len() / MAX_SAMPLES);
        let free_triangles = self.surface.triangles.par_chunks(spacing).map(try_out).sum::<usize>() as f64 / 3.0;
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
        let mut history = History::default();
        let record = self.records.then_some(&mut history);
        collapse::run(&mut surface, &mut metric, self.options, goal, record, |step| steps.push(step));
        // All pieces wait for the end of the stage, which is when the most memory is in use.
        steps.shrink_to_fit();
        history.shrink_to_fit();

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
            history,
        }
    }
}

/// Puts the `pieces` of a stage in place of its `surface`, and returns their metric. `whole` is the one before.
pub(super) fn join(
    surface: &mut Surface,
    whole: Option<Metric>,
    pieces: Vec<Piece>,
    history: &mut History,
    mut listen: impl FnMut(Taken),
) -> Metric {
    // The old surface goes before the metric comes, since these two are most of the memory.
    let origins;
    (*surface, origins) = surface.part(&Vec::from_iter(pieces.iter().map(|piece| &piece.triangles[..])).concat());
    let mut metric = Metric::empty(surface);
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
        piece.steps.into_iter().for_each(&mut listen);
        history.append(piece.history);
    }
    if let Some(whole) = &whole {
        let [points, wedges] = [&origins.points, &origins.wedges].map(|all| all.items.iter().copied().zip(0u32..));
        let wedges = wedges.filter(|&(_, wedge)| was_shared[surface.points[wedge as usize] as usize]);
        metric.add_from(whole, points.filter(|&(_, point)| was_shared[point as usize]), wedges);
    }
    metric
}
