//! Simplification of triangles and points: per mesh, under a budget for the scene, and into levels of detail.

mod assemble;
mod attachments;
mod attributes;
mod budget;
mod clusters;
mod effort;
mod fit;
mod importance;
mod job;
mod levels;
mod merged_mesh;
mod overlaps;
mod plan;
mod point_clouds;
mod poses;
mod summary;
mod targets;
mod weld;

use gltfpack_document::{Document, Pin, Result};
use rayon::prelude::*;

pub(crate) use clusters::{cluster_lod, primitive_locks};
pub(crate) use levels::{indices_at, link_levels, only_level};
pub(crate) use merged_mesh::Locks;

use crate::analysis::MeshInstances;
use crate::passes::mesh::MeshOverrides;
use crate::passes::{pins, scene};
use crate::{Options, Report, SimplifyOptions, Target};
use job::Job;
use targets::MeshTarget;

/// Rays and texels are spent on finding what shows only if at most this many triangles remain. With more, all errors are small.
const FEW_TRIANGLES: f32 = 20_000.0;
/// The same holds for this ratio of the source's triangles.
const LOW_RATIO: f32 = 0.45;

/// Simplifies all meshes, and leaves their coarser levels in [`Geometry::levels`](gltfpack_document::Geometry::levels).
pub(crate) fn run(
    document: &mut Document,
    all_options: &Options,
    overrides: &MeshOverrides,
    report: &mut Report,
) -> Result<()> {
    let options = &with_implied_modes(all_options);
    if options.target.is_none() && options.levels.is_empty() && !overrides.any_simplifies() {
        return Ok(());
    }
    let instances = MeshInstances::of(document);
    let mut jobs = plan::take_jobs(document, &instances, all_options, overrides, report);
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
    let source_count: u64 = jobs.iter().map(|job| job.triangle_count() as u64 * job.instance_count).sum();
    let coarsest =
        budget.map_or(source_count as f32 * ratio, |budget| budget as f32) * options.levels.last().unwrap_or(&1.0);
    if coarsest <= FEW_TRIANGLES.min(source_count as f32 * LOW_RATIO) && instances.scene_size > 0.0 {
        importance::assign(document, &mut jobs, !all_options.bake.maps);
        // Fitting lowers the mean distance, and may raise the largest, so it is left out where a limit was asked for.
        let may_fit = options.update && options.error.is_none() && (budget.is_some() || all_options.bake.maps);
        jobs.iter_mut().for_each(|job| job.is_fitted = may_fit && job.rule.error.is_none());
    }
    let (budgeted, independent): (Vec<Job>, Vec<Job>) =
        jobs.into_iter().partition(|job| budget.is_some() && job.rule.ratio.is_none());
    let simplify = |job: Job| {
        let target = match (job.rule.ratio, options.target) {
            _ if job.rule.tuning.error.is_some() => MeshTarget::for_search(&job, options),
            (None, Some(Target::Error)) => MeshTarget::for_error(&job, options),
            (rule_ratio, _) => MeshTarget::for_ratio(&job, rule_ratio.unwrap_or(ratio), options),
        };
        job.run(target, options)
    };
    let mut results: Vec<_> = independent.into_par_iter().with_max_len(1).map(simplify).collect();
    if let Some(budget) = budget {
        let fixed = untouched + results.iter().map(|result| result.drawn_triangles(0)).sum::<u64>();
        let pinning = pins::imposed_by(document, Pin::DATA);
        results.extend(budget::simplify_to_budget(&budgeted, budget, fixed, pinning.as_deref(), options, report)?);
    }
    summary::report(&results, untouched, options, report);
    results.into_iter().for_each(|result| result.write_back(document));
    scene::prune(document);
    Ok(())
}

/// A budget asks for the best look at any change of the vertices, and so does baking, which replaces their attributes.
fn with_implied_modes(Options { simplify, bake, .. }: &Options) -> SimplifyOptions {
    let has_budget = matches!(simplify.target, Some(Target::Budget(_)));
    let mut options = simplify.clone();
    options.permissive |= has_budget || bake.maps;
    // Without baking, levels share their vertices as long as none moves.
    options.update |= has_budget && simplify.levels.is_empty() || bake.maps;
    options
}
