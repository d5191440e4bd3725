//! What became of each model of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use gltfpack_pipeline::{Error, GENERATOR, Measure, Report};
use serde_json::{Value, json};

use super::spool::Spool;
use super::{depfile, html, markdown, merged, save};
use crate::arguments::Run;
use crate::failure::{Failure, Outcome};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Status {
    Converted,
    Cached,
    /// It was written, and passes a limit.
    OverLimit,
    Failed,
    #[default]
    Skipped,
}

impl Status {
    pub(crate) const ALL: [Self; 5] = [Self::Converted, Self::Cached, Self::OverLimit, Self::Failed, Self::Skipped];

    pub(crate) fn name(self) -> &'static str {
        ["converted", "cached", "over-limit", "failed", "skipped"][self as usize]
    }
}

/// Figures come in pairs, for the source and the output. They are zero without an output.
#[derive(Default)]
pub(crate) struct Row {
    pub(crate) input: String,
    pub(crate) status: Status,
    pub(crate) problems: Vec<String>,
    pub(crate) sizes: [u64; 2],
    pub(super) triangles: [u64; 2],
    pub(super) draw_calls: [u64; 2],
    pub(super) measure: Option<Measure>,
    /// In the spool.
    json: Range<u64>,
    pub(super) html: Range<u64>,
}

pub(crate) struct Journal<'a> {
    pub(super) run: &'a Run,
    /// By their places in the run, whatever the order in which they end.
    rows: BTreeMap<usize, Row>,
    pub(super) spool: Spool,
    sources: BTreeSet<PathBuf>,
    pub(crate) pruned: Vec<PathBuf>,
}

/// The report and the limits that it passes, or why there is none.
type Ending<'a> = Result<(&'a Report, &'a [String]), &'a Error>;

impl<'a> Journal<'a> {
    pub(crate) fn new(run: &'a Run) -> Self {
        Self { run, rows: BTreeMap::new(), spool: Spool::default(), sources: BTreeSet::new(), pruned: Vec::new() }
    }

    pub(crate) fn add(&mut self, index: usize, input: &Path, output: &Path, ending: Ending) -> Outcome<&Row> {
        let row = match ending {
            Err(error) => {
                let text = error.to_string();
                let own_name = format!("{}: ", input.display());
                let problems = vec![text.strip_prefix(&own_name).unwrap_or(&text).to_owned()];
                Row { status: Status::Failed, problems, ..Row::default() }
            }
            Ok((report, problems)) => Row {
                status: match problems {
                    [] if report.is_cached => Status::Cached,
                    [] => Status::Converted,
                    _ => Status::OverLimit,
                },
                problems: problems.to_vec(),
                sizes: [report.input_size, report.output_size],
                triangles: [report.input.triangles, report.output.triangles],
                draw_calls: [report.input.draw_calls, report.output.draw_calls],
                measure: report.comparison.as_ref().map(|comparison| comparison.rest),
                ..Row::default()
            },
        };
        self.insert(index, [input, output], row, ending.ok().map(|(report, _)| report))
    }

    /// For a model that was never started.
    pub(crate) fn skip(&mut self, index: usize, input: &Path, output: &Path) -> Outcome {
        self.insert(index, [input, output], Row::default(), None).map(drop)
    }

    fn insert(
        &mut self,
        index: usize,
        [input, output]: [&Path; 2],
        mut row: Row,
        report: Option<&Report>,
    ) -> Outcome<&Row> {
        let papers = &self.run.reports;
        row.input = input.display().to_string();
        // The files that a model names are known only now.
        let touched = report.iter().flat_map(|own| own.sources.iter().chain(own.written.iter().map(|file| &file.path)));
        super::check_paths(papers, touched)?;
        let mut keep = |text: String| self.spool.push(&text).map_err(|error| Failure::of(&std::env::temp_dir(), error));
        if papers.report.is_some() {
            let head = json!({ "status": row.status.name(), "problems": row.problems });
            let report = json!(report.map(Report::to_json));
            row.json = keep(if self.run.is_batch {
                let files = json!({ "input": row.input, "output": output.to_string_lossy() });
                merged(merged(files, head), json!({ "report": report })).to_string()
            } else {
                format!("{:#}\n", merged(head, report))
            })?;
        }
        if papers.html.is_some() {
            row.html = keep(html::section(&row, output, report))?;
        }
        if let Some(Report { sources, missing, .. }) = report.filter(|_| papers.depfile.is_some()) {
            // A missing file changes its folder when it comes.
            let folders = missing.iter().filter_map(|file| file.parent()).map(|folder| Path::new(".").join(folder));
            self.sources.extend(sources.iter().cloned().chain(folders.filter(|folder| folder.is_dir())));
        }
        Ok(self.rows.entry(index).or_insert(row))
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.values()
    }

    /// The number of some rows, and their sizes.
    pub(crate) fn total(&self, counts: impl Fn(&Row) -> bool) -> (u64, [u64; 2]) {
        let add = |(count, [before, after]): (u64, [u64; 2]), row: &Row| {
            (count + 1, [before + row.sizes[0], after + row.sizes[1]])
        };
        self.rows().filter(|row| counts(row)).fold((0, [0; 2]), add)
    }

    /// Writes the papers that the run asks for. `folders` were searched for its models.
    pub(crate) fn write(&self, folders: &[PathBuf]) -> Outcome {
        let Run { reports: papers, config, output, .. } = self.run;
        save(papers.report.as_deref(), |to| self.write_report(to))?;
        save(papers.summary.as_deref(), |to| markdown::write(self, to))?;
        save(papers.html.as_deref(), |to| html::write(self, to))?;
        // The list of a failed run would be short of the files that mend it.
        let is_whole = self.rows().all(|row| !matches!(row.status, Status::Failed | Status::Skipped));
        let needs = self.sources.iter().chain(folders).chain(config);
        save(papers.depfile.as_deref().filter(|_| is_whole), |to| depfile::write(output, needs, to))
    }

    /// That of a batch has a line for each model.
    fn write_report(&self, to: &mut dyn Write) -> io::Result<()> {
        if !self.run.is_batch {
            return self.rows().try_for_each(|row| self.spool.copy(&row.json, to));
        }
        let (files, [before, after]) = self.total(|_| true);
        let counts =
            Status::ALL.map(|status| (status.name().to_owned(), self.total(|row| row.status == status).0.into()));
        let statuses = Value::Object(counts.into_iter().collect());
        let totals = json!({ "files": files, "inputSize": before, "outputSize": after, "statuses": statuses });
        let pruned = json!(Vec::from_iter(self.pruned.iter().map(|file| file.to_string_lossy())));
        write!(to, "{{\n\"version\": {},\n\"generator\": {},\n", Report::VERSION, json!(GENERATOR))?;
        write!(to, "\"totals\": {totals},\n\"pruned\": {pruned},\n\"files\": [")?;
        for (at, row) in self.rows().enumerate() {
            writeln!(to, "{}", if at == 0 { "" } else { "," })?;
            self.spool.copy(&row.json, to)?;
        }
        writeln!(to, "\n]\n}}")
    }
}
