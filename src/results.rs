//! The status and the main figures of each model of a run.

use std::path::Path;

use gltfpack_pipeline::{Error, Measure, Report};

use crate::warnings;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Status {
    Converted,
    Cached,
    /// The output was written, but it exceeds a threshold.
    OverLimit,
    Failed,
    /// The model was never started, because of `--fail-fast`.
    #[default]
    Skipped,
}

impl Status {
    pub(crate) const ALL: [Self; 5] = [Self::Converted, Self::Cached, Self::OverLimit, Self::Failed, Self::Skipped];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Converted => "converted",
            Self::Cached => "cached",
            Self::OverLimit => "over-limit",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        }
    }
}

/// One figure of a source and of its output. Both are zero if there is no output.
#[derive(Clone, Copy, Default)]
pub(crate) struct Change {
    pub(crate) before: u64,
    pub(crate) after: u64,
}

/// The little that is kept in memory for each model until the run ends.
#[derive(Default)]
pub(crate) struct ModelResult {
    pub(crate) input: String,
    pub(crate) status: Status,
    /// The error that the model failed with, or the thresholds that its output exceeds.
    pub(crate) problems: Vec<String>,
    /// The number of kinds of warning about the model.
    pub(crate) warning_count: usize,
    /// The size in bytes.
    pub(crate) size: Change,
    pub(crate) triangles: Change,
    pub(crate) draw_calls: Change,
    /// The difference between the source and the output in the rest pose, if they were compared.
    pub(crate) difference: Option<Measure>,
}

impl ModelResult {
    /// Creates the result of a model that has an output. `exceeded` describes the thresholds that the output exceeds.
    pub(crate) fn finished(input: &Path, report: &Report, exceeded: &[String]) -> Self {
        Self {
            input: input.display().to_string(),
            status: match exceeded {
                [] if report.is_cached => Status::Cached,
                [] => Status::Converted,
                _ => Status::OverLimit,
            },
            problems: exceeded.to_vec(),
            warning_count: warnings::about_model(report).count(),
            size: Change { before: report.input_size, after: report.output_size },
            triangles: Change { before: report.input.triangles, after: report.output.triangles },
            draw_calls: Change { before: report.input.draw_calls, after: report.output.draw_calls },
            difference: report.comparison.as_ref().map(|comparison| comparison.rest),
        }
    }

    pub(crate) fn failed(input: &Path, error: &Error) -> Self {
        // Every view of a result shows the input's name already.
        let message = error.to_string();
        let problem = message.strip_prefix(&format!("{}: ", input.display())).unwrap_or(&message);
        Self { status: Status::Failed, problems: vec![problem.to_owned()], ..Self::skipped(input) }
    }

    pub(crate) fn skipped(input: &Path) -> Self {
        Self { input: input.display().to_string(), ..Self::default() }
    }

    /// Returns whether the model failed or exceeds a threshold, either of which fails the run.
    pub(crate) fn has_problems(&self) -> bool {
        !self.problems.is_empty()
    }
}

/// The sums over some results.
#[derive(Default)]
pub(crate) struct Totals {
    pub(crate) models: u64,
    /// The number of models that have problems.
    pub(crate) failed: u64,
    pub(crate) size: Change,
}

impl Totals {
    pub(crate) fn of<'a>(results: impl IntoIterator<Item = &'a ModelResult>) -> Self {
        let mut totals = Self::default();
        for result in results {
            totals.models += 1;
            totals.failed += u64::from(result.has_problems());
            totals.size.before += result.size.before;
            totals.size.after += result.size.after;
        }
        totals
    }

    pub(crate) fn with_status(results: &[&ModelResult], status: Status) -> Self {
        Self::of(results.iter().copied().filter(|result| result.status == status))
    }
}
