//! The files that describe a run: the JSON report, the Markdown summary, the HTML page and the depfile.

mod depfile;
mod html;
mod json;
mod markdown;
mod paths;
mod spool;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gltfpack_pipeline::process::replace_file;
use gltfpack_pipeline::{Error, Report};

pub(crate) use json::merge_objects;
pub(crate) use paths::check_paths;

use crate::arguments::{Run, is_standard_stream};
use crate::failure::{Failure, Outcome};
use crate::results::{ModelResult, Status};
use spool::{Fragment, Spool};

/// Collects the result of each model, and writes the report files when the run ends.
pub(crate) struct Reports<'a> {
    run: &'a Run,
    option_warnings: &'a [String],
    /// The key is the model's index in the run, so the order in which models finish does not matter.
    entries: BTreeMap<usize, Entry>,
    spool: Spool,
    /// The files and folders that the models depend on, for the depfile.
    dependencies: BTreeSet<PathBuf>,
}

/// The result of one model, with its parts of the report files. A part is empty if its file was not requested.
struct Entry {
    result: ModelResult,
    json: Fragment,
    html: html::Fragments,
}

impl<'a> Reports<'a> {
    pub(crate) fn new(run: &'a Run, option_warnings: &'a [String]) -> Self {
        Self { run, option_warnings, entries: BTreeMap::new(), spool: Spool::default(), dependencies: BTreeSet::new() }
    }

    /// Adds a model that finished or failed. `exceeded` describes the thresholds that its output exceeds.
    pub(crate) fn add(
        &mut self,
        index: usize,
        input: &Path,
        output: &Path,
        report: Result<&Report, &Error>,
        exceeded: &[String],
    ) -> Outcome<&ModelResult> {
        let result = match report {
            Ok(report) => {
                // The files that a model refers to are not known until it has been read.
                let written = report.written.iter().map(|file| &file.path);
                check_paths(&self.run.reports, report.sources.iter().chain(written))?;
                if self.run.reports.depfile.is_some() {
                    self.dependencies.extend(depfile::dependencies(report));
                }
                ModelResult::finished(input, report, exceeded)
            }
            Err(error) => ModelResult::failed(input, error),
        };
        self.insert(index, result, output, report.ok())
    }

    /// Adds a model that was never started.
    pub(crate) fn skip(&mut self, index: usize, input: &Path, output: &Path) -> Outcome {
        self.insert(index, ModelResult::skipped(input), output, None).map(drop)
    }

    fn insert(
        &mut self,
        index: usize,
        result: ModelResult,
        output: &Path,
        report: Option<&Report>,
    ) -> Outcome<&ModelResult> {
        let spool_error = |error: io::Error| Failure::at(&tempfile::env::temp_dir(), error);
        let mut entry = Entry { result, json: Fragment::default(), html: html::Fragments::default() };
        if self.run.reports.report.is_some() {
            let text = match self.run.is_batch {
                true => json::batch_entry(&entry.result, output, report),
                false => json::single_report(&entry.result, report),
            };
            entry.json = self.spool.push(&text).map_err(spool_error)?;
        }
        if let Some(report) = report.filter(|_| self.run.reports.html.is_some()) {
            entry.html = html::Fragments::new(output, report, &mut self.spool).map_err(spool_error)?;
        }
        Ok(&self.entries.entry(index).or_insert(entry).result)
    }

    /// Returns the results in the order of the run's inputs.
    pub(crate) fn results(&self) -> Vec<&ModelResult> {
        self.entries.values().map(|entry| &entry.result).collect()
    }

    /// Writes the requested files. A batch passes the folders that it `searched`, and the files that it `pruned`.
    pub(crate) fn write(&self, searched: &[PathBuf], pruned: &[PathBuf]) -> Outcome {
        let Run { reports: files, config, output, is_batch, .. } = self.run;
        let results = self.results();
        save(files.report.as_deref(), |out| {
            let mut fragments = self.entries.values().map(|entry| &entry.json);
            match is_batch {
                true => json::write_batch(&results, fragments, pruned, &self.spool, out),
                false => fragments.try_for_each(|fragment| self.spool.copy(fragment, out)),
            }
        })?;
        save(files.summary.as_deref(), |out| markdown::write(&results, out))?;
        save(files.html.as_deref(), |out| {
            let models = self.entries.values().map(|entry| (&entry.result, &entry.html));
            html::Page::new(self.run, models, self.option_warnings, &self.spool).write(out)
        })?;
        // The depfile of a failed run would lack the very files whose change could fix it.
        let is_complete = results.iter().all(|result| !matches!(result.status, Status::Failed | Status::Skipped));
        let dependencies = self.dependencies.iter().chain(searched).chain(config);
        save(files.depfile.as_deref().filter(|_| is_complete), |out| depfile::write(output, dependencies, out))
    }
}

/// Writes a report file to its path, or to standard output for `-`. It does nothing without a path.
fn save(path: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    match path {
        None => Ok(()),
        Some(path) if !is_standard_stream(path) => Ok(replace_file(path, write)?),
        Some(path) => match write(&mut io::stdout().lock()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::at(path, error)),
            _ => Ok(()),
        },
    }
}
