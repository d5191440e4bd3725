//! Optimizing many models into one folder.
//!
//! As many threads as the pool has each lead one model at a time through the pool. They belong to no pool themselves,
//! so they can wait for memory, or for an image that another model is encoding.

mod ledger;
mod log;
mod plan;
mod prune;
mod weight;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;
use std::sync::{Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant, SystemTime};

use gltfpack_pipeline::process::remove_leftovers;
use gltfpack_pipeline::{Destination, Error, Origin, Packer, Progress, Report, Result};

pub(crate) use ledger::register_user;

use crate::arguments::{Run, Verbosity};
use crate::failure::{Failure, Outcome};
use crate::flags::Config;
use crate::papers::{self, Journal, Status};
use crate::progress::Board;
use crate::terminal::{print, warn};
use crate::{recovery, resources};
use ledger::Ledger;
use plan::{Plan, Task};

/// About the memory that a model takes, for each byte of its files.
const MEMORY_FACTOR: u64 = 4;

/// What the leading threads share.
struct Desk<'a> {
    /// With their places in the plan and their weights. The heaviest is last.
    waiting: Vec<(usize, u64)>,
    journal: Journal<'a>,
    ledger: Ledger,
    has_failed: bool,
}

pub(crate) fn run(run: &Run, config: &Config) -> Outcome {
    let outcome = convert_all(run, config);
    // Make goes by the time of the folder, which a failed run changes, and the files in its subfolders do not.
    if run.reports.depfile.is_some() {
        let time = if outcome.is_ok() { SystemTime::now() } else { SystemTime::UNIX_EPOCH + Duration::from_secs(1) };
        _ = File::open(&run.output).and_then(|folder| folder.set_modified(time));
    }
    outcome
}

fn convert_all(run: &Run, config: &Config) -> Outcome {
    let start = Instant::now();
    let plan = Plan::new(run, config)?;
    warn(&plan.warnings);
    fs::create_dir_all(&run.output)
        .map_err(|error| Failure::of(&run.output, format_args!("cannot be made: {error}")))?;
    papers::check_paths(
        &run.reports,
        plan.tasks.iter().flat_map(|task| [&task.input, &task.output]).chain(&run.config),
    )?;
    let packer = run.resources.packer(true)?;

    let weigh = |task: &Task| weight::of(&task.input, run.reading.root.as_deref().or(task.input_folder.as_deref()));
    let mut waiting: Vec<_> = plan.tasks.iter().map(weigh).enumerate().collect();
    waiting.sort_by_key(|&(index, weight)| (recovery::is_suspect(&plan.tasks[index].input), weight, Reverse(index)));
    let ledger = Ledger::open(&run.output, &plan.tasks)?;
    gltfpack_pipeline::process::start_batch(
        &packer,
        plan.sources.clone(),
        ledger::recorded_files(&run.output, &plan.tasks),
    );
    let desk = Mutex::new(Desk { waiting, journal: Journal::new(run), ledger, has_failed: false });
    let board = Board::new(plan.tasks.len(), run.verbosity > Verbosity::Quiet);
    let exclusion = RwLock::new(());
    recovery::enable_restarts();
    let led = std::thread::scope(|scope| {
        let spawn = |_| scope.spawn(|| lead(run, &plan.tasks, &packer, &desk, &board, &exclusion));
        let threads: Vec<_> = (0..rayon::current_num_threads().min(plan.tasks.len())).map(spawn).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("packing catches panics"))
    });
    drop(board);
    led?;

    let Desk { waiting, mut journal, ledger, has_failed } = desk.into_inner().unwrap_or_else(PoisonError::into_inner);
    waiting
        .iter()
        .try_for_each(|&(index, _)| journal.skip(index, &plan.tasks[index].input, &plan.tasks[index].output))?;
    // An input that is not there may be a slip, and its outputs are then still wanted.
    let prunes = run.prune && run.inputs.iter().all(|input| input.exists());
    journal.pruned = ledger.close(prunes.then_some(&run.inputs), &plan.sources)?;
    let texture_folders = plan.tasks.iter().filter_map(|task| task.settings.options.textures.folder.as_deref());
    warn(register_user(&run.output, BTreeSet::from_iter(texture_folders)));
    sweep(run, &plan.tasks);
    warn(resources::finish(&packer));
    journal.write(&plan.folders)?;
    if run.verbosity > Verbosity::Quiet {
        print(papers::free_channel(run), log::table(&journal, run.config.as_deref(), start.elapsed()));
    }
    if has_failed {
        let failed = journal.rows().filter(|row| matches!(row.status, Status::Failed | Status::OverLimit)).count();
        return Err(Failure::Errors(vec![format!("{failed} of {} models failed", plan.tasks.len())]));
    }
    Ok(())
}

/// Takes models until none is left. One that has to run alone holds `exclusion` for writing, and all others for reading.
fn lead(
    run: &Run,
    tasks: &[Task],
    packer: &Packer,
    desk: &Mutex<Desk>,
    board: &Board,
    exclusion: &RwLock<()>,
) -> Outcome {
    let desk = || desk.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || Some(desk()).filter(|desk| !(desk.has_failed && run.fail_fast))?.waiting.pop();
    while let Some((index, weight)) = next() {
        let task = &tasks[index];
        let runs_alone = recovery::is_suspect(&task.input);
        let _exclusive = runs_alone.then(|| exclusion.write());
        let _shared = (!runs_alone).then(|| exclusion.read());
        let _memory = gltfpack_pipeline::process::reserve_for_model(packer, weight.saturating_mul(MEMORY_FACTOR));
        let bar = board.start(&task.input.file_name().unwrap_or_default().to_string_lossy());
        let result = recovery::working_on(&task.input, || convert(run, task, packer, &bar));
        let breaches = result.as_ref().map_or(Vec::new(), |report| task.settings.thresholds.check_output(report));
        let outcome = result.as_ref().map(|report| (report, &breaches[..]));

        let mut desk = desk();
        desk.has_failed |= result.is_err() || !breaches.is_empty();
        result.iter().for_each(|report| desk.ledger.record(&task.input, &report.written));
        let lines = log::lines(
            desk.journal.add(index, &task.input, &task.output, outcome)?,
            result.as_ref().ok(),
            run.verbosity,
        );
        board.finish(bar, &lines);
    }
    Ok(())
}

fn convert(run: &Run, task: &Task, packer: &Packer, progress: &dyn Progress) -> Result<Report> {
    let Task { input, input_folder, output, settings } = task;
    if recovery::is_too_large(input) {
        return Err(Error::input("out of memory, even with no other model in work").in_file(input.display()));
    }
    let folder = output.parent().unwrap_or(output);
    fs::create_dir_all(folder)
        .map_err(|error| Error::input(format_args!("cannot be made: {error}")).in_file(folder.display()))?;
    let mut options = settings.options.clone();
    options.reading.input_folder.clone_from(input_folder);
    options.reading.common_folder.clone_from(&run.reading.common_folder);
    // Models of one folder could otherwise give different images the same name at the same time.
    if crate::arguments::has_extension(output, "gltf") && !options.textures.link_files {
        options.textures.folder.get_or_insert_with(|| folder.to_owned());
    }
    packer.pack(Origin::File(input), Destination::Entry(output), &options, progress)
}

/// Removes what killed runs have left where this one wrote.
fn sweep(run: &Run, tasks: &[Task]) {
    let of_tasks =
        tasks.iter().flat_map(|task| [task.output.parent(), task.settings.options.textures.folder.as_deref()]);
    let folders: BTreeSet<&Path> = of_tasks.flatten().chain([&*run.output]).collect();
    folders.into_iter().for_each(remove_leftovers);
}
