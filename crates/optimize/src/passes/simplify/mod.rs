//! Fewer triangles and points: for each mesh, for the scene as a whole, and as levels of detail.

mod assemble;
mod budget;
mod clouds;
mod contacts;
mod continuous;
mod effort;
mod goal;
mod job;
mod levels;
mod outcome;
mod plan;
mod poses;
mod seats;
mod signals;
mod weld;
mod whole;

use gltfpack_document::{Document, Result};
use rayon::prelude::*;

pub(crate) use continuous::{cluster_lod, primitive_locks};
pub(crate) use levels::{link_levels, only_level};
pub(crate) use whole::Locks;

use crate::analysis::MeshInstances;
use crate::passes::mesh::MeshOverrides;
use crate::passes::scene;
use crate::{Options, Report, SimplifyEffort as Effort, SimplifyOptions, Target};
use goal::Goal;
use job::Job;

/// Leaves the coarser levels in [`Geometry::levels`](gltfpack_document::Geometry::levels).
pub(crate) fn run(
    document: &mut Document,
    all_options: &Options,
    overrides: &MeshOverrides,
    report: &mut Report,
) -> Result<()> {
    let options = &all_options.simplify;
    if options.target.is_none() && options.levels.is_empty() && !overrides.any_has_ratio() {
        return Ok(());
    }
    let stage = MeshInstances::of(document);
    let jobs = plan::take_jobs(document, &stage, all_options, overrides, report);
    let untouched = document
        .meshes
        .iter()
        .zip(&stage.copies)
        .map(|(mesh, copies)| (mesh.triangle_count() * copies.len()) as u64)
        .sum();

    let (ratio, budget) = match options.target {
        None | Some(Target::Error) => (1.0, None),
        Some(Target::Ratio(ratio)) => (ratio, None),
        Some(Target::Budget(budget)) => (1.0, Some(budget)),
    };
    let (shared, own): (Vec<Job>, Vec<Job>) =
        jobs.into_iter().partition(|job| budget.is_some() && job.ruling.ratio.is_none());
    let by_ratio = |job: Job| {
        let goal = match (job.ruling.ratio, options.target) {
            (None, Some(Target::Error)) => Goal::to_error(&job, options),
            (own, _) => Goal::of_ratio(&job, own.unwrap_or(ratio), stage.size, options),
        };
        job.run(goal, options)
    };
    let mut results: Vec<_> = own.into_par_iter().with_max_len(1).map(by_ratio).collect();
    if let Some(budget) = budget {
        let fixed = untouched + results.iter().map(|done| done.drawn(0)).sum::<u64>();
        results.extend(budget::meet(&shared, [budget, fixed], stage.size, options, report)?);
    }
    outcome::report(&results, untouched, stage.size, options, report);
    results.into_iter().for_each(|done| done.put_back(document));
    scene::prune(document);
    Ok(())
}
