//! Simplification of triangles and points: per mesh, under a budget for the scene, and into levels of detail.

mod assemble;
mod attachments;
mod attributes;
mod budget;
mod clusters;
mod effort;
mod job;
mod levels;
mod merged_mesh;
mod plan;
mod point_clouds;
mod poses;
mod shared_borders;
mod summary;
mod targets;
mod weld;

use gltfpack_document::{Document, Pin, Result};
use rayon::prelude::*;

pub(crate) use clusters::{cluster_lod, primitive_locks};
pub(crate) use levels::{link_levels, only_level};
pub(crate) use merged_mesh::Locks;

use crate::analysis::MeshInstances;
use crate::passes::mesh::MeshOverrides;
use crate::passes::{pins, scene};
use crate::{Options, Report, Target};
use job::Job;
use targets::MeshTarget;

/// Simplifies all meshes, and leaves their coarser levels in [`Geometry::levels`](gltfpack_document::Geometry::levels).
pub(crate) fn run(
    document: &mut Document,
    all_options: &Options,
    overrides: &MeshOverrides,
    report: &mut Report,
) -> Result<()> {
    let options = &all_options.simplify;
    if options.target.is_none() && options.levels.is_empty() && !overrides.any_simplifies() {
        return Ok(());
    }
    let instances = MeshInstances::of(document);
    let jobs = plan::take_jobs(document, &instances, all_options, overrides, report);
    let untouched = document
        .meshes
        .iter()
        .zip(&instances.matrices)
        .map(|(mesh, matrices)| (mesh.triangle_count() * matrices.len()) as u64)
        .sum();

    let (ratio, budget) = match options.target {
        None | Some(Target::Error) => (1.0, None),
        Some(Target::Ratio(ratio)) => (ratio, None),
        Some(Target::Budget(budget)) => (1.0, Some(budget)),
    };
    let (budgeted, independent): (Vec<Job>, Vec<Job>) =
        jobs.into_iter().partition(|job| budget.is_some() && job.rule.ratio.is_none());
    let simplify = |job: Job| {
        let target = match (job.rule.ratio, options.target) {
            _ if job.rule.tuning.error.is_some() => MeshTarget::for_search(&job, options),
            (None, Some(Target::Error)) => MeshTarget::for_error(&job, options),
            (rule_ratio, _) => MeshTarget::for_ratio(&job, rule_ratio.unwrap_or(ratio), instances.scene_size, options),
        };
        job.run(target, options)
    };
    let mut results: Vec<_> = independent.into_par_iter().with_max_len(1).map(simplify).collect();
    if let Some(budget) = budget {
        let fixed = untouched + results.iter().map(|result| result.drawn_triangles(0)).sum::<u64>();
        let pinning = pins::imposed_by(document, Pin::DATA);
        results.extend(budget::simplify_to_budget(
            &budgeted,
            budget,
            fixed,
            pinning.as_deref(),
            instances.scene_size,
            options,
            report,
        )?);
    }
    summary::report(&results, untouched, instances.scene_size, options, report);
    results.into_iter().for_each(|result| result.write_back(document));
    scene::prune(document);
    Ok(())
}
