//! Telling what simplification came to, and why not more.

use std::collections::BTreeMap;

use gltfpack_core::simplify::Obstacle;
use serde::Serialize;

use super::job::Done;
use super::{Effort, SimplifyOptions, Target};
use crate::Report;

/// The scene at one level of detail.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LevelReport {
    /// Counting each copy that is drawn.
    pub triangles: u64,
    /// How many were asked for.
    pub target: u64,
    /// Of the clouds that were thinned out, counting each copy.
    pub points: u64,
    /// The most that any mesh took.
    pub effort: Effort,
    /// An estimate of the greatest distance from the source in the units of the world, with attributes counted in.
    pub error: f32,
    /// As a share of the longest side of the scene.
    pub relative_error: f32,
}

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
        let (why, LevelReport { triangles, target, .. }) = (reasons(results, level, options), reached);
        report
            .notes
            .add("simplify-short", format_args!("{subject} stopped at {triangles} triangles, not {target}: {why}"));
    }
    report.simplification = levels;
}

/// Each obstacle that holds a tenth or more of the surplus, the largest first.
fn reasons(results: &[Done], level: usize, options: &SimplifyOptions) -> String {
    let mut held = BTreeMap::<Obstacle, u64>::new();
    for (done, own) in results.iter().map(|done| (done, done.levels[level])) {
        let surplus = own.triangles.saturating_sub(own.wanted) as u64 * done.job.copies;
        *held.entry(own.obstacle.unwrap_or(Obstacle::Shape)).or_default() += surplus;
    }
    let (total, mut held) = (held.values().sum::<u64>(), Vec::from_iter(held));
    held.retain(|&(_, surplus)| surplus * 10 >= total);
    held.sort_by_key(|&(_, surplus)| std::cmp::Reverse(surplus));
    let reason = |&(obstacle, _): &(Obstacle, u64)| match obstacle {
        Obstacle::Locks if options.lock_borders => "borders are locked (leave out -slb)",
        Obstacle::Locks => "borders between meshes are locked (-mm joins meshes), as are parts that a pose magnifies",
        _ if options.at_any_cost => "each mesh keeps a triangle, and those that only a pose opens",
        Obstacle::Seams if options.permissive || level > 0 => "the seams of UVs and materials hold (-sa crosses them)",
        Obstacle::Seams => "seams hold (-sp crosses those of normals and colours)",
        Obstacle::Limit => "the error is at its limit (-se raises it)",
        _ => "triangles would flip or vanish (-sa goes on at any cost)",
    };
    let mut reasons: Vec<&str> = held.iter().map(reason).collect();
    reasons.dedup();
    reasons.join("; ")
}
