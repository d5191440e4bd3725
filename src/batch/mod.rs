//! Optimizes many models into one folder.

mod atlas;
mod crashes;
mod log;
mod manifest;
mod plan;
mod prune;
mod schedule;
mod size;
#[cfg(target_os = "linux")]
mod supervisor;
mod update;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use gltfpack_pipeline::process::{remove_leftovers, set_folder_time, start_batch};

pub(crate) use manifest::register_texture_user;

use crate::arguments::{Run, Verbosity};
use crate::failure::{Failure, Outcome};
use crate::flags::Config;
use crate::reports::{self, Reports};
use crate::results::Totals;
use crate::terminal::{print, warn};
use crate::{resources, signals, summary};
use crashes::CrashHistory;
use manifest::Manifest;
use plan::{Plan, Task};
use update::ManifestUpdate;

pub(crate) fn run(run: &Run, config: &Config) -> Outcome {
    let outcome = plan_and_convert(run, config);
    // Make looks at the folder's modification time. A failed run would advance it, and files in subfolders would not.
    if run.reports.depfile.is_some() {
        let time = if outcome.is_ok() { SystemTime::now() } else { SystemTime::UNIX_EPOCH + Duration::from_secs(1) };
        _ = set_folder_time(&run.output, time);
    }
    outcome
}

fn plan_and_convert(run: &Run, config: &Config) -> Outcome {
    let start = Instant::now();
    let plan = Plan::new(run, config)?;
    warn(&plan.warnings);
    fs::create_dir_all(&run.output)
        .map_err(|error| Failure::at(&run.output, format_args!("cannot be created: {error}")))?;
    let models = plan.tasks.iter().flat_map(|task| [&task.input, &task.output]);
    reports::check_paths(&run.reports, models.chain(&run.config))?;

    #[cfg(target_os = "linux")]
    let crashes = supervisor::fork_worker(&plan.tasks)?;
    #[cfg(not(target_os = "linux"))]
    let crashes = CrashHistory::new(Vec::from_iter(plan.tasks.iter().map(|_| false.into())).leak());
    convert(run, &plan, &crashes, start)
}

fn convert(run: &Run, plan: &Plan, crashes: &CrashHistory, start: Instant) -> Outcome {
    signals::clean_up_on_termination();
    let packer = resources::start_packer(run)?;
    let mut update = ManifestUpdate::begin(&run.output, &plan.tasks)?;
    let outputs = plan.tasks.iter().map(|task| &*task.output);
    start_batch(&packer, plan.sources.clone(), Manifest::read(&run.output).files_of(&run.output, outputs));
    let mut reports = Reports::new(run, &plan.warnings);
    schedule::convert_all(run, plan, &packer, crashes, &mut reports, &mut update)?;

    // A missing input may be a typing mistake, in which case its outputs are still wanted.
    let may_prune = run.prune && run.inputs.iter().all(|input| input.exists());
    let pruned = update.commit(may_prune.then_some(&run.inputs[..]), &plan.sources)?;
    let texture_folders = BTreeSet::from_iter(plan.tasks.iter().filter_map(Task::texture_folder));
    warn(register_texture_user(&run.output, texture_folders));
    remove_stale_temporaries(run, &plan.tasks);
    warn(resources::finish(&packer));

    reports.write(&plan.searched_folders, &pruned)?;
    let results = reports.results();
    if run.verbosity > Verbosity::Quiet {
        print(summary::stream(run), log::table(&results, &pruned, run.config.as_deref(), start.elapsed()));
    }
    match Totals::of(results) {
        Totals { failed: 0, .. } => Ok(()),
        Totals { failed, models, .. } => Err(Failure::Errors(vec![format!("{failed} of {models} models failed")])),
    }
}

/// Removes the temporary files that killed runs have left in the folders that this run wrote to.
fn remove_stale_temporaries(run: &Run, tasks: &[Task]) {
    let task_folders = tasks.iter().flat_map(|task| [task.output.parent(), task.texture_folder()]).flatten();
    let folders: BTreeSet<&Path> = task_folders.chain([&*run.output]).collect();
    folders.into_iter().for_each(remove_leftovers);
}
