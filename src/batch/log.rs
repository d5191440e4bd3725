//! The lines that a batch prints.

use std::path::{Path, PathBuf};
use std::time::Duration;

use gltfpack_pipeline::Report;
use indicatif::{DecimalBytes, HumanCount};

use crate::arguments::Verbosity;
use crate::results::{Change, ModelResult, Status, Totals};
use crate::terminal::{block, percent};
use crate::{summary, warnings};

/// Returns the line of a finished model, its whole summary under `-v`, and its warnings.
pub(super) fn lines(result: &ModelResult, report: Option<&Report>, verbosity: Verbosity) -> Vec<String> {
    let mut parts = Vec::new();
    if let Some(report) = report {
        let Change { before, after } = result.size;
        parts.push(format!("{} -> {} ({})", DecimalBytes(before), DecimalBytes(after), percent(after, before)));
        if !report.budget_choices.is_empty() {
            parts.push(format!("size budget: {}", report.budget_choices.join(", ")));
        }
    }
    parts.extend(result.problems.iter().cloned());

    let mut lines = Vec::new();
    if verbosity > Verbosity::Quiet || result.has_problems() {
        let heading = format!("{:<10} {}: {}", result.status.name(), result.input, parts.join("; "));
        let details = report.filter(|_| verbosity >= Verbosity::Verbose).map(|report| summary::rows(report, verbosity));
        lines = block(heading, details.unwrap_or_default());
    }
    let warnings = warnings::lines(report.into_iter().flat_map(warnings::about_model), verbosity);
    lines.extend(warnings.iter().map(|warning| format!("{:<10} {}: {warning}", "warning:", result.input)));
    lines
}

/// Returns the closing table: the totals for each status, the pruned files and the models that failed.
pub(super) fn table(
    results: &[&ModelResult],
    pruned: &[PathBuf],
    config: Option<&Path>,
    time: Duration,
) -> Vec<String> {
    let row = |[label, count, before, after, ratio]: [&str; 5]| {
        format!("{label:<10} {count:>7} {before:>11} {after:>11} {ratio:>7}").trim_end().to_owned()
    };
    let mut lines = vec![row(["", "models", "before", "after", ""])];
    for status in Status::ALL {
        let Totals { models, size: Change { before, after }, .. } = Totals::with_status(results, status);
        let sizes = [DecimalBytes(before).to_string(), DecimalBytes(after).to_string(), percent(after, before)];
        let [before, after, ratio] = sizes.each_ref().map(|size| if after > 0 { size.as_str() } else { "" });
        lines.extend((models > 0).then(|| row([status.name(), &HumanCount(models).to_string(), before, after, ratio])));
    }
    lines.extend(pruned.iter().map(|file| format!("{:<10} {}", "pruned", file.display())));
    for result in results.iter().filter(|result| result.has_problems()) {
        lines.push(format!("{:<10} {}: {}", result.status.name(), result.input, result.problems.join("; ")));
    }
    lines.extend(config.map(|config| format!("{:<10} {}", "config", config.display())));
    lines.push(format!("{:<10} {:.2} s", "time", time.as_secs_f64()));
    lines
}
