//! Telling what simplification came to, and why not more.

use std::collections::BTreeMap;

use gltfpack_core::simplify::Obstacle;

use super::job::{Done, Job, Reached};
use super::{Effort, SimplifyOptions, Target};
use crate::{LevelReport, Report};

pub(super) const ONE_EACH: &str = "each mesh keeps a few (-mm joins meshes that move together and keep no name)";
const POSES: &str = "parts that a pose opens or magnifies stay whole";

/// `untouched` triangles are drawn besides those of `results`.
pub(super) fn report(
    results: &[Done],
    untouched: u64,
    scene_size: f64,
    options: &SimplifyOptions,
    report: &mut Report,
) {
    let of_level = |level: usize| {
        let reached = || results.iter().map(|done| (&done.job, done.levels[level])).filter(|(job, _)| job.copies > 0);
        let error = reached().map(|(job, own)| f64::from(own.error) * job.scale).fold(0.0, f64::max);
        LevelReport {
            triangles: untouched + results.iter().map(|done| done.drawn(level)).sum::<u64>(),
            target: match options.target {
                Some(Target::Budget(budget)) if level == 0 => budget,
                _ => untouched + reached().map(|(job, own)| own.wanted as u64 * job.copies).sum::<u64>(),
            },
            points: reached().map(|(job, own)| own.points as u64 * job.copies).sum(),
            effort: reached().map(|(_, own)| own.effort).max().unwrap_or_default(),
            error: error as f32,
            relative_error: if scene_size > 0.0 { (error / scene_size) as f32 } else { 0.0 },
        }
    };
    let levels: Vec<LevelReport> = (0..=options.levels.len()).map(of_level).collect();
    for (level, reached) in levels.iter().enumerate().filter(|(_, level)| level.triangles > level.target) {
        let subject = if level == 0 { "simplification".to_owned() } else { format!("level {level}") };
        let why = reasons(results, level, options);
        let LevelReport { triangles, target, .. } = reached;
        report
            .notes
            .add("simplify-short", format_args!("{subject} stopped at {triangles} triangles, not {target}: {why}"));
    }
    report.simplification = levels;
}

/// Each cause that holds a tenth or more of the surplus, the largest first.
pub(super) fn reasons(results: &[Done], level: usize, options: &SimplifyOptions) -> String {
    let mut causes = BTreeMap::<&str, u64>::new();
    for (done, own) in results.iter().map(|done| (done, done.levels[level])) {
        let surplus = own.triangles.saturating_sub(own.wanted);
        let posed = surplus.min(own.held);
        for (cause, count) in [(POSES, posed), (cause(&done.job, &own, options), surplus - posed)] {
            *causes.entry(cause).or_default() += count as u64 * done.job.copies;
        }
    }
    let total = causes.values().sum::<u64>();
    let mut causes = Vec::from_iter(causes);
    causes.retain(|&(_, surplus)| surplus * 10 >= total);
    causes.sort_by_key(|&(_, surplus)| std::cmp::Reverse(surplus));
    Vec::from_iter(causes.into_iter().map(|(cause, _)| cause)).join("; ")
}

fn cause(job: &Job, own: &Reached, options: &SimplifyOptions) -> &'static str {
    match (own.obstacle, own.effort) {
        (Some(Obstacle::Locks), _) if options.lock_borders => "borders are locked (leave out -slb)",
        (Some(Obstacle::Locks), _) if !job.locks.places.is_empty() => {
            "borders between meshes are locked (-mm joins meshes that move together and keep no name)"
        }
        (Some(Obstacle::Locks), _) => POSES,
        (None, _) | (_, Effort::Sloppy) if own.held > 0 => POSES,
        (None, _) | (_, Effort::Sloppy) => ONE_EACH,
        (Some(Obstacle::Seams), Effort::Careful) => "seams hold (-sp crosses those of normals and colours)",
        (Some(Obstacle::Seams), _) => "the seams of UVs and materials hold (-sa crosses them)",
        (Some(Obstacle::Limit), _) if job.ruling.error.is_some() => "the error is at the limit that --mesh-rule sets",
        (Some(Obstacle::Limit), _) => "the error is at its limit (-se raises it)",
        _ => "triangles would flip or vanish (-sa goes on at any cost)",
    }
}
