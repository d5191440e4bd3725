//! Distributing a triangle budget among meshes, so that all reach the same error relative to their scene.

use gltfpack_core::simplify::Step;
use gltfpack_document::{Error, Result};
use rayon::prelude::*;

use super::effort::TriangleTarget;
use super::job::{Job, JobResult};
use super::summary;
use super::targets::MeshTarget;
use crate::{Report, SimplifyEffort, SimplifyOptions};

/// After an attempt that exceeds the budget, the safety margin grows by this factor.
const BACK_OFF: u64 = 3;

/// Simplifies `jobs` until the scene draws at most `budget` triangles, of which `fixed` are in other meshes.
pub(super) fn simplify_to_budget(
    jobs: &[Job],
    budget: u64,
    fixed: u64,
    pinning_extensions: Option<&str>,
    options: &SimplifyOptions,
    report: &mut Report,
) -> Result<Vec<JobResult>> {
    let fail = |count: u64, reason: &str| {
        let excluded = match pinning_extensions {
            _ if fixed == 0 => String::new(),
            Some(names) => format!(" ({fixed} are in meshes that a rule or {names} excludes)"),
            None => format!(" ({fixed} are in meshes that a rule excludes)"),
        };
        Error::check(format_args!(
            "cannot meet a budget of {budget} triangles: {} are left{excluded}, since {reason}",
            fixed + count
        ))
    };
    let floor = drawn_triangles(jobs, jobs.iter().map(|job| job.triangle_count().min(1)));
    let Some(available) = budget.checked_sub(fixed).filter(|&available| available >= floor) else {
        return Err(fail(floor, summary::MINIMUM_PER_MESH));
    };
    let ratio =
        (available as f64 / drawn_triangles(jobs, jobs.iter().map(Job::triangle_count)).max(1) as f64).min(1.0) as f32;
    // Without attributes there is no texture to tear, and the default limit would only keep what does not show.
    let is_bare = jobs.iter().all(|job| job.is_baked) && options.error.is_none();
    let first = if is_bare { SimplifyEffort::Sloppy } else { options.initial_effort() };
    let last = if options.error.is_some() && !options.at_any_cost {
        SimplifyEffort::Permissive
    } else {
        SimplifyEffort::Sloppy
    };
    let mut remaining = 0;
    for effort in std::iter::successors(Some(first), |effort| effort.next()).take_while(|&effort| effort <= last) {
        let targets = jobs.iter().map(|job| MeshTarget::for_budget(job, ratio, effort, options)).collect();
        match CollapseSchedule::new(jobs, targets, available, options).fit(
            available,
            if effort == SimplifyEffort::Sloppy { floor } else { available },
            options,
        ) {
            Err(count) => remaining = count,
            Ok(results) if effort == first => return Ok(results),
            Ok(results) => {
                let method = "sloppy simplification, which has no limit on the error and may tear textures";
                report.notes.add("budget-effort", format_args!("meeting the budget needed {method}"));
                return Ok(results);
            }
        }
    }
    let simplify_fully = |job: &Job| {
        let target =
            MeshTarget { triangles: TriangleTarget::Count(1), ..MeshTarget::for_budget(job, ratio, last, options) };
        job.clone().run(target, options)
    };
    Err(fail(remaining, &summary::reasons(&jobs.par_iter().map(simplify_fully).collect::<Vec<_>>(), 0, options)))
}

fn drawn_triangles(jobs: &[Job], counts: impl Iterator<Item = usize>) -> u64 {
    jobs.iter().zip(counts).map(|(job, count)| job.instance_count * count as u64).sum()
}

/// The edge collapses that all meshes allow at one effort, sorted by their error.
struct CollapseSchedule<'a> {
    jobs: &'a [Job],
    targets: Vec<MeshTarget>,
    /// This is the triangle count of each job before any step.
    counts: Vec<usize>,
    /// Each step has an error as a ratio of its scene, a job index and the triangles that it removes. The smallest error is
    /// first.
    steps: Vec<(f32, u32, u32)>,
}

impl<'a> CollapseSchedule<'a> {
    fn new(jobs: &'a [Job], targets: Vec<MeshTarget>, available: u64, options: &SimplifyOptions) -> Self {
        let steps_of = |(index, (job, count)): (usize, (&Job, &mut usize))| {
            let target = targets[index];
            let (merged, _, settings) = job.clone().take_merged_mesh(target.ratio, options);
            let (collapsible, steps) = target.effort.steps(&merged, settings, target.limit);
            *count = collapsible + merged.fixed_triangle_count();
            let in_scene = |step: &Step| {
                ((f64::from(step.error) * job.scale / job.scene_size) as f32, index as u32, step.triangles)
            };
            steps.iter().map(in_scene).collect::<Vec<_>>()
        };
        let mut counts = Vec::from_iter(jobs.iter().map(Job::triangle_count));
        let mut steps = Vec::new();
        if drawn_triangles(jobs, counts.iter().copied()) > available {
            steps.par_extend(jobs.par_iter().zip(&mut counts).enumerate().with_max_len(1).flat_map_iter(steps_of));
            steps.par_sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        Self { jobs, targets, counts, steps }
    }

    /// Applies steps until at most `limit` triangles are drawn. Returns the count of each job, and the drawn total.
    fn counts(&self, limit: u64) -> (Vec<usize>, u64) {
        let mut counts = self.counts.clone();
        let mut steps = self.steps.iter();
        let mut total = drawn_triangles(self.jobs, counts.iter().copied());
        while let Some(&(_, index, triangles)) = steps.next().filter(|_| total > limit) {
            counts[index as usize] -= triangles as usize;
            total -= self.jobs[index as usize].instance_count * u64::from(triangles);
        }
        (counts, total)
    }

    /// Simplifies the meshes to at most `available` drawn triangles, or returns how many remain.
    ///
    /// Where the steps are not enough, it requests fewer triangles, down to `floor`. Only vertex clustering can deliver
    /// those, and its result is not known in advance.
    fn fit(&self, available: u64, floor: u64, options: &SimplifyOptions) -> std::result::Result<Vec<JobResult>, u64> {
        let mut margin = 0;
        loop {
            let limit = available.saturating_sub(margin).max(floor);
            let (mut counts, total) = self.counts(limit);
            if total > limit {
                if self.targets.iter().all(|target| target.effort < SimplifyEffort::Sloppy) {
                    return Err(total);
                }
                let ratio = (limit - floor) as f64 / (total - floor) as f64;
                counts.iter_mut().for_each(|count| *count = 1 + (count.saturating_sub(1) as f64 * ratio) as usize);
            }
            let run = |((job, target), count): ((&Job, &MeshTarget), usize)| {
                job.clone().run(MeshTarget { triangles: TriangleTarget::Count(count), ..*target }, options)
            };
            let results: Vec<JobResult> =
                self.jobs.par_iter().zip(&self.targets).zip(counts).with_max_len(1).map(run).collect();
            match results.iter().map(|result| result.drawn_triangles(0)).sum::<u64>() {
                remaining if remaining <= available => return Ok(results),
                remaining if limit == floor => return Err(remaining),
                remaining => margin = (margin * BACK_OFF).max(remaining - available),
            }
        }
    }
}
