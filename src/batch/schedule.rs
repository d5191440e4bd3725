//! Converts the models of a batch in parallel, the largest first.
//!
//! There are as many driver threads as the pool has threads, and each takes one model at a time through the pool. They
//! are not part of the pool, so they can block on the memory limit, or on an image that another model is encoding.

use std::cmp::Reverse;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};
use std::{fs, thread};

use gltfpack_pipeline::process::reserve_for_model;
use gltfpack_pipeline::{Destination, Error, Origin, OutputFormat, Packer, Progress, Report, Result};

use super::atlas::{self, Atlases};
use super::crashes::{CrashHistory, Verdict};
use super::plan::{Plan, Task};
use super::update::ManifestUpdate;
use super::{log, size};
use crate::arguments::{Run, Verbosity, has_extension};
use crate::failure::Outcome;
use crate::progress::{BatchProgress, ModelProgress};
use crate::reports::Reports;

/// A model takes about this many bytes of memory for each byte of its files.
const MEMORY_FACTOR: u64 = 4;

struct QueuedModel {
    /// The model's index in the plan.
    index: usize,
    /// The estimated size of the model's files, in bytes.
    size: u64,
}

/// The state that the driver threads change.
struct BatchState<'a, 'run> {
    /// The next model is the last one.
    queue: Vec<QueuedModel>,
    reports: &'a mut Reports<'run>,
    update: &'a mut ManifestUpdate,
    has_failed: bool,
}

struct Scheduler<'a, 'run> {
    run: &'a Run,
    tasks: &'a [Task],
    packer: &'a Packer,
    atlases: Atlases,
    crashes: &'a CrashHistory,
    progress: BatchProgress,
    /// A model that has to run alone holds this lock for writing, and any other model holds it for reading.
    isolation: RwLock<()>,
    state: Mutex<BatchState<'a, 'run>>,
}

/// Converts the models, and records each one in `reports` and its files in `update`.
pub(super) fn convert_all(
    run: &Run,
    Plan { tasks, atlas_tasks, .. }: &Plan,
    packer: &Packer,
    crashes: &CrashHistory,
    reports: &mut Reports,
    update: &mut ManifestUpdate,
) -> Outcome {
    let enqueue = |(index, task): (usize, &Task)| {
        let root = run.reading.root.as_deref().or(task.input_folder.as_deref());
        QueuedModel { index, size: size::estimate(&task.input, root) }
    };
    let mut queue: Vec<QueuedModel> = tasks.iter().enumerate().map(enqueue).collect();
    // Suspects run first, so that little work is lost if one of them crashes again.
    queue.sort_by_key(|model| (*crashes.verdict(model.index) == Verdict::Suspect, model.size, Reverse(model.index)));

    let scheduler = Scheduler {
        run,
        tasks,
        packer,
        atlases: atlas::build(run, atlas_tasks, packer)?,
        crashes,
        progress: BatchProgress::new(tasks.len(), run.verbosity > Verbosity::Quiet),
        isolation: RwLock::new(()),
        state: Mutex::new(BatchState { queue, reports, update, has_failed: false }),
    };
    thread::scope(|scope| {
        let count = rayon::current_num_threads().min(tasks.len());
        let drivers: Vec<_> = (0..count).map(|_| scope.spawn(|| scheduler.drive())).collect();
        drivers.into_iter().try_for_each(|driver| driver.join().expect("the packer catches panics"))
    })?;

    let BatchState { queue, reports, .. } = &mut *scheduler.state();
    queue
        .iter()
        .try_for_each(|&QueuedModel { index, .. }| reports.skip(index, &tasks[index].input, &tasks[index].output))
}

impl<'a, 'run> Scheduler<'a, 'run> {
    fn state(&self) -> MutexGuard<'_, BatchState<'a, 'run>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_model(&self) -> Option<QueuedModel> {
        let mut state = self.state();
        if state.has_failed && self.run.fail_fast { None } else { state.queue.pop() }
    }

    /// Converts models until none is left.
    fn drive(&self) -> Outcome {
        while let Some(QueuedModel { index, size }) = self.next_model() {
            let task = &self.tasks[index];
            let verdict = self.crashes.verdict(index);
            let runs_alone = *verdict == Verdict::Suspect;
            let _exclusive = runs_alone.then(|| self.isolation.write());
            let _shared = (!runs_alone).then(|| self.isolation.read());
            let _memory = reserve_for_model(self.packer, size.saturating_mul(MEMORY_FACTOR));
            let bar = self.progress.start(&task.input.file_name().unwrap_or_default().to_string_lossy());
            match verdict {
                Verdict::Crashed(crash) => {
                    let error = Error::limit(format_args!("{crash}, with no other model in progress"));
                    self.record(index, Err(error.in_file(task.input.display())), bar)?;
                }
                // Recording a report allocates too, and a crash there must not be attributed to another model.
                _ => self.crashes.track(index, || self.record(index, self.convert(task, &bar), bar))?,
            }
        }
        Ok(())
    }

    /// Adds a finished model to the manifest and the reports, and prints its lines.
    fn record(&self, index: usize, report: Result<Report>, bar: ModelProgress) -> Outcome {
        let task = &self.tasks[index];
        let exceeded = report.as_ref().map_or(Vec::new(), |report| task.settings.thresholds.check_output(report));
        let mut state = self.state();
        state.has_failed |= report.is_err() || !exceeded.is_empty();
        if let Ok(report) = &report {
            state.update.record(&task.input, &report.written);
        }
        let result = state.reports.add(index, &task.input, &task.output, report.as_ref(), &exceeded)?;
        self.progress.finish(bar, &log::lines(result, report.as_ref().ok(), self.run.verbosity));
        Ok(())
    }

    fn convert(&self, task: &Task, progress: &dyn Progress) -> Result<Report> {
        let Task { input, output, .. } = task;
        let folder = output.parent().unwrap_or(output);
        fs::create_dir_all(folder).map_err(|error| Error::io("cannot be created", error).in_file(folder.display()))?;
        let mut options = task.options(self.run);
        options.bake.shared_atlas = task.atlas_folder().map(|folder| self.atlases[folder].clone());
        // A texture folder names images by their content. Otherwise two models could race for one name.
        if has_extension(output, OutputFormat::Gltf.file_extension()) && !options.textures.link_files {
            options.textures.folder.get_or_insert_with(|| folder.to_owned());
        }
        self.packer.pack(Origin::File(input), Destination::Entry(output), &options, progress)
    }
}
