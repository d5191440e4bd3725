//! Makes the cheap collapses of a large mesh in parallel.
//!
//! A stage splits the mesh into partitions that fit the CPU cache, and makes all collapses below one priority in each,
//! except at the points that partitions share. A single queue for the whole mesh would have made the same collapses,
//! and the next stage finds the skipped ones to be its cheapest, so the partition borders leave no trace.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::collapse::{self, CollapseStep, StopCondition};
use super::history::History;
use super::metric::Metric;
use super::queue::{PRIORITIES, Priority};
use super::surface::{Origins, Surface};
use super::{Options, VertexFlags};
use crate::buckets::{Buckets, split_by_sizes};
use crate::groups::Groups;
use crate::mesh::{NONE, Triangle};
use crate::numbering::Numbering;
use crate::parallel::*;
use crate::{chunks, order, prefetch};

/// A partition has this many triangles.
const PARTITION_SIZE: usize = 1 << 13;
/// Samples of this many consecutive triangles are simplified to find the priority for a stage.
const SAMPLE: usize = 1 << 11;
/// The samples cover a sixteenth of the mesh, but there are at most this many.
const MAX_SAMPLES: usize = 64;
/// Meshes with up to this many triangles are not partitioned.
pub(super) const MAX_UNSPLIT: usize = 1 << 17;
/// A stage removes at most this ratio of the triangles. Beyond that, a sample consists mostly of its border.
const MAX_RATIO: f64 = 0.8;
/// A stage aims for this ratio of the wanted reduction, because its priority is an estimate.
const SAFETY_FACTOR: f64 = 0.92;
/// A stage that would remove less than this ratio is not worth its overhead.
pub(super) const MIN_RATIO: f64 = 0.15;

const SORT_BUCKETS: usize = 256;

/// Sorts the triangles along a space-filling curve, so that any range of them is spatially compact.
pub(super) fn sort(surface: &mut Surface) {
    let curve =
        order::points_spatially(&surface.positions.par_iter().map(|position| position.to_array()).collect::<Vec<_>>());
    let sort_key = |triangle: &Triangle| {
        let [a, b, c] = surface.points_of(*triangle).map(|point| curve.table()[point as usize]);
        a.min(b).min(c)
    };
    let sort_keys: Vec<u32> = surface.triangles.par_iter().map(sort_key).collect();
    let span = surface.positions.len().div_ceil(SORT_BUCKETS) as u32;

    let labels: Vec<u16> = sort_keys.par_iter().map(|sort_key| (sort_key / span) as u16).collect();
    let Buckets { mut items, sizes } =
        Buckets::new(&labels, SORT_BUCKETS, |i| (sort_keys[i] % span, surface.triangles[i]));
    split_by_sizes(&mut items, &sizes).into_par_iter().zip(split_by_sizes(&mut surface.triangles, &sizes)).for_each(
        |(pairs, sorted)| {
            sorted.copy_from_slice(Groups::new(pairs.iter().copied(), span as usize).values());
        },
    );
}

pub(super) struct Stage<'a> {
    pub(super) surface: &'a Surface,
    /// This is `None` if the surface is the source.
    pub(super) metric: Option<&'a Metric>,
    pub(super) options: &'a Options,
    /// This says whether the partitions record their [`History`].
    pub(super) records: bool,
}

pub(super) struct Partition {
    /// The triangles index the wedges of the whole surface.
    triangles: Vec<Triangle>,
    /// This covers the remaining points and wedges, in the order of the two lists below.
    metric: Metric,
    points: Vec<(u32, VertexFlags)>,
    wedges: Vec<u32>,
    steps: Vec<CollapseStep>,
    history: History,
}

impl Stage<'_> {
    /// Runs the stage, or returns `None` if there is too little to gain.
    pub(super) fn run(&self, stop: StopCondition) -> Option<Vec<Partition>> {
        let count = self.surface.triangles.len();
        let mut ratio = ((1.0 - stop.triangles as f64 / count as f64) * SAFETY_FACTOR).min(MAX_RATIO);
        if count <= MAX_UNSPLIT || ratio < MIN_RATIO {
            return None;
        }
        let valences = self.valences();
        let partition_stop = StopCondition { triangles: 0, ..stop };
        let removed_below = self.sample(&valences, partition_stop);
        while ratio >= MIN_RATIO {
            let priority = removed_below.partition_point(|&removed| removed <= ratio) - 1;
            if removed_below[priority] < MIN_RATIO {
                break;
            }
            let simplify = |triangles| {
                self.simplify(triangles, &valences, StopCondition { priority: priority as Priority, ..partition_stop })
            };
            let partitions: Vec<Partition> =
                self.surface.triangles.par_chunks(PARTITION_SIZE).with_max_len(1).map(simplify).collect();
            if partitions.iter().map(|partition| partition.triangles.len()).sum::<usize>() >= stop.triangles {
                return Some(partitions);
            }
            ratio /= 2.0;
        }
        None
    }

    /// Returns the number of triangles at each point. A partition that has fewer shares the point with another.
    fn valences(&self) -> Vec<u32> {
        let valences = chunks::atomic_array(self.surface.positions.len(), |_| 0);
        self.surface.triangles.par_chunks(PARTITION_SIZE).for_each(|partition| {
            // The points are loaded in a separate pass, because the counting would wait for each load.
            let points = Vec::from_iter(partition.iter().flat_map(|&triangle| self.surface.points_of(triangle)));
            points.chunks(prefetch::BATCH).for_each(|batch| {
                prefetch::sample(batch, |point| valences[point as usize].load(Relaxed));
                batch.iter().for_each(|&point| _ = valences[point as usize].fetch_add(1, Relaxed));
            });
        });
        valences.into_iter().map(AtomicU32::into_inner).collect()
    }

    /// Estimates, for each priority, the ratio of triangles that the steps below it would remove.
    fn sample(&self, valences: &[u32], stop: StopCondition) -> Vec<f64> {
        let removed: Vec<AtomicU32> = chunks::atomic_array(PRIORITIES, |_| 0);
        let simplify_sample = |partition: &[Triangle]| {
            let (mut surface, mut metric, _) = self.extract(&partition[..SAMPLE.min(partition.len())], valences);
            let is_free =
                |wedge: &&u32| !surface.flags[surface.points[**wedge as usize] as usize].has(VertexFlags::SHARED);
            let can_rotate_triangles = surface.triangles.as_flattened().iter().filter(is_free).count();
            let mut reached = 0;
            collapse::run(&mut surface, &mut metric, self.options, stop, None, |step| {
                reached = step.priority.max(reached);
                removed[usize::from(reached)].fetch_add(step.triangles, Relaxed);
            });
            can_rotate_triangles
        };
        let spacing = (16 * SAMPLE).max(self.surface.triangles.len() / MAX_SAMPLES);
        let free_triangles =
            self.surface.triangles.par_chunks(spacing).map(simplify_sample).sum::<usize>() as f64 / 3.0;
        let add = |total: &mut u32, removed: AtomicU32| Some(std::mem::replace(total, *total + removed.into_inner()));
        removed.into_iter().scan(0, add).map(|total| f64::from(total) / free_triangles.max(1.0)).collect()
    }

    /// Extracts a partition. The quadrics of shared points stay in the whole metric, so that they are not counted once
    /// per partition.
    fn extract(&self, triangles: &[Triangle], valences: &[u32]) -> (Surface, Metric, Origins) {
        let (mut surface, origins) = self.surface.part(triangles);
        let mut elsewhere = origins.points.gather(valences);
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
                let is_unshared = |point: u32| elsewhere[point as usize] == 0;
                let [points, wedges] =
                    [&origins.points, &origins.wedges].map(|numbering| numbering.items.iter().copied().zip(0..));
                let mut metric = Metric::empty(&surface);
                let wedges = wedges.filter(|&(_, wedge)| is_unshared(surface.points[wedge as usize]));
                metric.add_from(whole, points.filter(|&(_, point)| is_unshared(point)), wedges);
                metric
            },
        );
        (surface, metric, origins)
    }

    fn simplify(&self, triangles: &[Triangle], valences: &[u32], stop: StopCondition) -> Partition {
        let (mut surface, mut metric, origins) = self.extract(triangles, valences);
        let mut steps = Vec::new();
        let mut history = History::default();
        let record = self.records.then_some(&mut history);
        collapse::run(&mut surface, &mut metric, self.options, stop, record, |step| steps.push(step));
        // All partitions are kept until the end of the stage, which is when memory use peaks.
        steps.shrink_to_fit();
        history.shrink_to_fit();

        let (rest, kept) = surface.part(&surface.triangles);
        let mut kept_metric = Metric::empty(&rest);
        let [points, wedges] = [&kept.points, &kept.wedges].map(|kept| kept.items.iter().copied().zip(0..));
        kept_metric.add_from(&metric, points, wedges);
        let wedges = kept.wedges.gather(&origins.wedges.items);
        Partition {
            triangles: rest.triangles.iter().map(|triangle| triangle.map(|wedge| wedges[wedge as usize])).collect(),
            metric: kept_metric,
            points: kept.points.gather(&origins.points.items).into_iter().zip(rest.flags).collect(),
            wedges,
            steps,
            history,
        }
    }
}

/// Replaces `surface` with the simplified `partitions` of a stage, and returns their metric. `whole` is the metric from
/// before the stage.
pub(super) fn join(
    surface: &mut Surface,
    whole: Option<Metric>,
    partitions: Vec<Partition>,
    history: &mut History,
    mut on_step: impl FnMut(CollapseStep),
) -> Metric {
    // The old surface is dropped before the new metric is allocated, because these two take most of the memory.
    let origins;
    (*surface, origins) =
        surface.part(&Vec::from_iter(partitions.iter().map(|partition| &partition.triangles[..])).concat());
    let mut metric = Metric::empty(surface);
    let mut was_shared = vec![false; surface.positions.len()];
    let number = |numbering: &Numbering, item: u32| numbering.get(item).unwrap_or(NONE);
    for partition in partitions {
        let points: Vec<u32> = partition.points.iter().map(|&(point, _)| number(&origins.points, point)).collect();
        for (&point, &(_, flags)) in points.iter().zip(&partition.points) {
            was_shared[point as usize] = flags.has(VertexFlags::SHARED);
            surface.flags[point as usize].0 |= flags.0 & !VertexFlags::SHARED.0;
        }
        let wedges = partition.wedges.iter().map(|&wedge| number(&origins.wedges, wedge));
        metric.add_from(&partition.metric, (0..).zip(points), (0..).zip(wedges));
        partition.steps.into_iter().for_each(&mut on_step);
        history.append(partition.history);
    }
    if let Some(whole) = &whole {
        let [points, wedges] =
            [&origins.points, &origins.wedges].map(|numbering| numbering.items.iter().copied().zip(0u32..));
        let wedges = wedges.filter(|&(_, wedge)| was_shared[surface.points[wedge as usize] as usize]);
        metric.add_from(whole, points.filter(|&(_, point)| was_shared[point as usize]), wedges);
    }
    metric
}
