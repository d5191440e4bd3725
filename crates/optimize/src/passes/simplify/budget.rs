//! Sharing a number of triangles among meshes, by one error in the world.

use gltfpack_core::simplify::Step;
use gltfpack_document::{Error, Result};
use rayon::prelude::*;

use super::effort::Size;
use super::goal::Goal;
use super::job::{Done, Job};
use super::{Effort, SimplifyOptions, outcome};
use crate::Report;

/// A try that is over the budget is followed by one that aims lower by this many times as much as the last did.
const BACK_OFF: u64 = 3;

/// `fixed` of the `budget` is taken by meshes that are not among `jobs`.
pub(super) fn meet(
    jobs: &[Job],
    [budget, fixed]: [u64; 2],
    scene_size: f64,
    options: &SimplifyOptions,
    report: &mut Report,
) -> Result<Vec<Done>> {
    let fail = |least: u64, why: &str| {
        let held =
            if fixed > 0 { format!(" ({fixed} are in meshes that rules or extensions hold)") } else { String::new() };
        Error::input(format_args!(
            "cannot meet a budget of {budget} triangles: {} are left{held}, since {why}",
            fixed + least
        ))
    };
    let floor = drawn(jobs, jobs.iter().map(|job| job.triangle_count().min(1)));
    let Some(room) = budget.checked_sub(fixed).filter(|&room| room >= floor) else {
        return Err(fail(floor, outcome::ONE_EACH));
    };
    let share = (room as f64 / drawn(jobs, jobs.iter().map(Job::triangle_count)).max(1) as f64).min(1.0) as f32;
    let first = options.least_effort();
    let last = if options.error.is_some() && !options.at_any_cost { Effort::Permissive } else { Effort::Sloppy };
    let mut left = 0;
    for effort in std::iter::successors(Some(first), |effort| effort.next()).take_while(|&effort| effort <= last) {
        let goals = jobs.iter().map(|job| Goal::under_budget(job, share, effort, scene_size, options)).collect();
        match Offers::new(jobs, goals, room, options).fit(
            room,
            if effort == Effort::Sloppy { floor } else { room },
            options,
        ) {
            Err(least) => left = least,
            Ok(results) if effort == first => return Ok(results),
            Ok(results) => {
                let means = match effort {
                    Effort::Sloppy => "sloppy simplification, which has no limit on the error and may tear textures",
                    _ => "permissive simplification, which moves the seams of normals and colours",
                };
                report.notes.add("budget-effort", format_args!("the budget took {means}"));
                return Ok(results);
            }
        }
    }
    let utmost = |job: &Job| {
        let goal = Goal { size: Size::Exactly(1), ..Goal::under_budget(job, share, last, scene_size, options) };
        job.clone().run(goal, options)
    };
    Err(fail(left, &outcome::reasons(&jobs.par_iter().map(utmost).collect::<Vec<_>>(), 0, options)))
}

fn drawn(jobs: &[Job], counts: impl Iterator<Item = usize>) -> u64 {
    jobs.iter().zip(counts).map(|(job, count)| job.copies * count as u64).sum()
}

/// What all meshes can give up with one effort.
struct Offers<'a> {
    jobs: &'a [Job],
    goals: Vec<Goal>,
    /// The triangles of each job before any step.
    counts: Vec<usize>,
    /// An error in the world, a job, and the triangles that it saves. The least error is first.
    steps: Vec<(f32, u32, u32)>,
}

impl<'a> Offers<'a> {
    fn new(jobs: &'a [Job], goals: Vec<Goal>, room: u64, options: &SimplifyOptions) -> Self {
        let steps_of = |(number, (job, count)): (usize, (&Job, &mut usize))| {
            let goal = goals[number];
            let (whole, _, settings) = job.clone().take_surface(goal.share, options);
            let (free, steps) = goal.effort.steps(&whole, settings, goal.limit);
            *count = free + whole.held_count();
            let in_world = |step: &Step| ((f64::from(step.error) * job.scale) as f32, number as u32, step.triangles);
            steps.iter().map(in_world).collect::<Vec<_>>()
        };
        let mut counts = Vec::from_iter(jobs.iter().map(Job::triangle_count));
        let mut steps = Vec::new();
        if drawn(jobs, counts.iter().copied()) > room {
            steps.par_extend(jobs.par_iter().zip(&mut counts).enumerate().with_max_len(1).flat_map_iter(steps_of));
            steps.par_sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        Self { jobs, goals, counts, steps }
    }

    /// Takes steps until at most `aim` triangles are drawn. Also returns how many are.
    fn counts(&self, aim: u64) -> (Vec<usize>, u64) {
        let mut counts = self.counts.clone();
        let mut steps = self.steps.iter();
        let mut total = drawn(self.jobs, counts.iter().copied());
        while let Some(&(_, number, triangles)) = steps.next().filter(|_| total > aim) {
            counts[number as usize] -= triangles as usize;
            total -= self.jobs[number as usize].copies * u64::from(triangles);
        }
        (counts, total)
    }

    /// Simplifies the meshes into `room`, or returns what is left of them. Where the steps do not reach, it asks for
    /// more, down to `floor`: only fusing parts can give that, and what it gives is not known beforehand.
    fn fit(&self, room: u64, floor: u64, options: &SimplifyOptions) -> std::result::Result<Vec<Done>, u64> {
        let mut margin = 0;
        loop {
            let aim = room.saturating_sub(margin).max(floor);
            let (mut counts, total) = self.counts(aim);
            if total > aim {
                if self.goals.iter().all(|goal| goal.effort < Effort::Sloppy) {
                    return Err(total);
                }
                let share = (aim - floor) as f64 / (total - floor) as f64;
                counts.iter_mut().for_each(|count| *count = 1 + (count.saturating_sub(1) as f64 * share) as usize);
            }
            let run = |((job, goal), count): ((&Job, &Goal), usize)| {
                job.clone().run(Goal { size: Size::Exactly(count), ..*goal }, options)
            };
            let results: Vec<Done> =
                self.jobs.par_iter().zip(&self.goals).zip(counts).with_max_len(1).map(run).collect();
            match results.iter().map(|done| done.drawn(0)).sum::<u64>() {
                left if left <= room => return Ok(results),
                left if aim == floor => return Err(left),
                left => margin = (margin * BACK_OFF).max(left - room),
            }
        }
    }
}
