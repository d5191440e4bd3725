//! Sharing a number of triangles among meshes, by one error in the world.

use gltfpack_document::{Error, Result};
use rayon::prelude::*;

use super::goal::Goal;
use super::job::{Done, Job};
use super::{Effort, SimplifyOptions};
use crate::Report;

/// `fixed` of the `budget` is taken by meshes that are not among `jobs`.
pub(super) fn meet(
    jobs: &[Job],
    [budget, fixed]: [u64; 2],
    scene_size: f64,
    options: &SimplifyOptions,
    report: &mut Report,
) -> Result<Vec<Done>> {
    let fail = |least: u64, why: &str| {
        Error::new(format_args!("cannot meet a budget of {budget} triangles: {least} are left, {why}"))
    };
    let floor = fixed + jobs.iter().map(|job| job.copies * job.triangle_count().min(1) as u64).sum::<u64>();
    if floor > budget {
        return Err(fail(
            floor,
            &format!("since each drawn mesh keeps one, and {fixed} are in meshes that rules or extensions hold"),
        ));
    }
    let share =
        ((budget - fixed) as f64 / drawn(jobs, jobs.iter().map(Job::triangle_count)).max(1) as f64).min(1.0) as f32;
    let first = options.least_effort();
    let last = if options.error.is_some() && !options.at_any_cost { Effort::Permissive } else { Effort::Sloppy };
    let mut left = 0;
    for effort in std::iter::successors(Some(first), |effort| effort.next()).take_while(|&effort| effort <= last) {
        let mut goals: Vec<Goal> =
            jobs.iter().map(|job| Goal::under_budget(job, share, effort, scene_size, options)).collect();
        left = fixed + allot(jobs, &mut goals, budget - fixed, options);
        if left > budget && effort == Effort::Sloppy {
            // Only fusing parts can go on, and what that costs is not known beforehand.
            let share = (budget - floor) as f64 / (left - floor) as f64;
            goals
                .iter_mut()
                .for_each(|goal| goal.triangles = 1 + (goal.triangles.saturating_sub(1) as f64 * share) as usize);
        } else if left > budget {
            continue;
        }
        let results: Vec<Done> =
            jobs.par_iter().zip(goals).with_max_len(1).map(|(job, goal)| job.clone().run(goal, options)).collect();
        left = fixed + results.iter().map(|done| done.drawn(0)).sum::<u64>();
        if left <= budget {
            let means = match effort {
                _ if effort == first => return Ok(results),
                Effort::Sloppy => "sloppy simplification, which has no limit on the error and may tear textures",
                _ => "permissive simplification, which moves the seams of normals and colours",
            };
            report.notes.add("budget-effort", format_args!("the budget took {means}"));
            return Ok(results);
        }
    }
    Err(fail(
        left,
        match last {
            Effort::Sloppy if options.lock_borders => "since -slb holds their borders",
            Effort::Sloppy => "since they close the borders between meshes, or are folded up at rest",
            _ => "since the next step would pass -se; -sa lifts that limit",
        },
    ))
}

fn drawn(jobs: &[Job], counts: impl Iterator<Item = usize>) -> u64 {
    jobs.iter().zip(counts).map(|(job, count)| job.copies * count as u64).sum()
}

/// Takes the steps of all meshes by their error in the world, until the `goals` fit `room`. Returns their sum.
fn allot(jobs: &[Job], goals: &mut [Goal], room: u64, options: &SimplifyOptions) -> u64 {
    let total = drawn(jobs, goals.iter().map(|goal| goal.triangles));
    if total <= room {
        return total;
    }
    let steps_of = |(number, (job, goal)): (usize, (&Job, &mut Goal))| {
        if job.copies == 0 {
            return Vec::new();
        }
        let (whole, _, settings) = job.clone().take_surface(goal.share, options);
        let (count, steps) = goal.effort.steps(&whole, settings, goal.limit);
        goal.triangles = count + whole.folded.len() / 3;
        steps.iter().map(|step| ((f64::from(step.error) * job.scale) as f32, number as u32, step.triangles)).collect()
    };
    let mut steps: Vec<(f32, u32, u32)> =
        jobs.par_iter().zip(&mut *goals).enumerate().with_max_len(1).flat_map_iter(steps_of).collect();
    steps.par_sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = drawn(jobs, goals.iter().map(|goal| goal.triangles));
    for (_, number, triangles) in steps {
        if total <= room {
            break;
        }
        goals[number as usize].triangles -= triangles as usize;
        total -= jobs[number as usize].copies * u64::from(triangles);
    }
    total
}
