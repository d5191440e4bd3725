//! Reporting the result of simplification, and the reasons why it missed a target.

use std::collections::BTreeMap;

use gltfpack_core::simplify::Obstacle;

use super::job::{Job, JobResult, LodResult};
use crate::{LevelReport, Report, SimplifyEffort, SimplifyOptions, Target};

pub(super) const MINIMUM_PER_MESH: &str =
    "each mesh needs a few triangles (-mm joins meshes that move together and keep no name)";
const MAGNIFIED_PARTS: &str = "parts that a pose opens or magnifies are not simplified";

/// Adds each level to the report. The scene draws `untouched` triangles besides those of `results`.
pub(super) fn report(results: &[JobResult], untouched: u64, options: &SimplifyOptions, report: &mut Report) {
    let describe_level = |level: usize| {
        let lods = || {
            results.iter().map(|result| (&result.job, result.levels[level])).filter(|(job, _)| job.instance_count > 0)
        };
        let errors = || lods().map(|(job, lod)| (job, f64::from(lod.error) * job.scale));
        LevelReport {
            triangles: untouched + results.iter().map(|result| result.drawn_triangles(level)).sum::<u64>(),
            target: match options.target {
                Some(Target::Budget(budget)) if level == 0 => budget,
                _ => untouched + lods().map(|(job, lod)| lod.requested as u64 * job.instance_count).sum::<u64>(),
            },
            points: lods().map(|(job, lod)| lod.points as u64 * job.instance_count).sum(),
            effort: lods().map(|(_, lod)| lod.effort).max().unwrap_or_default(),
            error: errors().map(|(_, error)| error).fold(0.0, f64::max) as f32,
            relative_error: errors().map(|(job, error)| error / job.scene_size).fold(0.0, f64::max) as f32,
        }
    };
    let levels: Vec<LevelReport> = (0..=options.levels.len()).map(describe_level).collect();
    for (level, level_report) in levels.iter().enumerate().filter(|(_, level)| level.triangles > level.target) {
        let name = if level == 0 { "simplification".to_owned() } else { format!("level {level}") };
        let explanation = reasons(results, level, options);
        let LevelReport { triangles, target, .. } = level_report;
        report.notes.add(
            "simplify-short",
            format_args!("{name} stopped at {triangles} triangles, not {target}: {explanation}"),
        );
    }
    report.simplification = levels;
}

/// Lists each cause that accounts for at least a tenth of the excess triangles, the largest first.
pub(super) fn reasons(results: &[JobResult], level: usize, options: &SimplifyOptions) -> String {
    let mut causes = BTreeMap::<&str, u64>::new();
    for (result, lod) in results.iter().map(|result| (result, result.levels[level])) {
        let excess = lod.triangles.saturating_sub(lod.requested);
        let for_poses = excess.min(lod.fixed);
        for (cause, count) in [(MAGNIFIED_PARTS, for_poses), (cause(&result.job, &lod, options), excess - for_poses)] {
            *causes.entry(cause).or_default() += count as u64 * result.job.instance_count;
        }
    }
    let total = causes.values().sum::<u64>();
    let mut causes = Vec::from_iter(causes);
    causes.retain(|&(_, excess)| excess * 10 >= total);
    causes.sort_by_key(|&(_, excess)| std::cmp::Reverse(excess));
    Vec::from_iter(causes.into_iter().map(|(cause, _)| cause)).join("; ")
}

fn cause(job: &Job, lod: &LodResult, options: &SimplifyOptions) -> &'static str {
    match (lod.obstacle, lod.effort) {
        (Some(Obstacle::Locks), _) if options.lock_borders => "borders are locked (leave out -slb)",
        (Some(Obstacle::Locks), _) if !job.locks.positions.is_empty() => {
            "borders between meshes are locked (-mm joins meshes that move together and keep no name)"
        }
        (Some(Obstacle::Locks), _) => MAGNIFIED_PARTS,
        (None, _) | (_, SimplifyEffort::Sloppy) if lod.fixed > 0 => MAGNIFIED_PARTS,
        (None, _) | (_, SimplifyEffort::Sloppy) => MINIMUM_PER_MESH,
        (Some(Obstacle::Seams), SimplifyEffort::Careful) => {
            "attribute seams are preserved (-sp crosses those of normals and colours)"
        }
        (Some(Obstacle::Seams), _) => "the seams of UVs and materials are preserved (-sa crosses them)",
        (Some(Obstacle::Limit), _) if job.rule.error.is_some() => "the error is at the limit that --mesh-rule sets",
        (Some(Obstacle::Limit), _) => "the error is at its limit (-se raises it)",
        _ => "triangles would flip or vanish (-sa goes on at any cost)",
    }
}
