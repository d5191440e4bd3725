//! What a batch prints.

use std::path::Path;
use std::time::Duration;

use gltfpack_pipeline::Report;
use indicatif::{DecimalBytes, HumanCount};

use crate::arguments::Verbosity;
use crate::papers::{Journal, Row, Status};
use crate::summary;
use crate::terminal::{block, percent};

/// One line for a model, and one for each of its warnings. With `-v`, the summary of a single run follows.
pub(super) fn lines(row: &Row, report: Option<&Report>, verbosity: Verbosity) -> Vec<String> {
    let mut parts = Vec::new();
    if let Some(report) = report {
        let [before, after] = row.sizes.map(DecimalBytes);
        parts.push(format!("{before} -> {after} ({})", percent(after.0, before.0)));
        parts.extend(
            (!report.budget_choices.is_empty()).then(|| format!("to fit: {}", report.budget_choices.join(", "))),
        );
    }
    parts.extend(row.problems.iter().cloned());
    let own = (verbosity > Verbosity::Quiet || !row.problems.is_empty())
        .then(|| format!("{:<10} {}: {}", row.status.name(), row.input, parts.join("; ")));
    let warnings = report.iter().flat_map(|report| report.warnings());
    let warnings = warnings.map(|warning| format!("{:<10} {}: {warning}", "warning:", row.input));
    let details = report.filter(|_| verbosity >= Verbosity::Verbose).map(|report| summary::rows(report, verbosity));
    own.into_iter().flat_map(|own| block(own, details.clone().unwrap_or_default())).chain(warnings).collect()
}

/// The models that failed, and the sums.
pub(super) fn table(journal: &Journal, config: Option<&Path>, time: Duration) -> Vec<String> {
    let line = |[label, count, before, after, share]: [&str; 5]| {
        format!("{label:<10} {count:>7} {before:>11} {after:>11} {share:>7}").trim_end().to_owned()
    };
    let mut lines = vec![line(["", "models", "before", "after", ""])];
    for status in Status::ALL {
        let (count, [before, after]) = journal.total(|row| row.status == status);
        let sizes = [DecimalBytes(before).to_string(), DecimalBytes(after).to_string(), percent(after, before)];
        let [before, after, share] = sizes.each_ref().map(|size| if after > 0 { size.as_str() } else { "" });
        lines.extend((count > 0).then(|| line([status.name(), &HumanCount(count).to_string(), before, after, share])));
    }
    lines.extend(journal.pruned.iter().map(|file| format!("{:<10} {}", "pruned", file.display())));
    let failed = journal.rows().filter(|row| !row.problems.is_empty());
    lines.extend(failed.map(|row| format!("{:<10} {}: {}", row.status.name(), row.input, row.problems.join("; "))));
    lines.extend(config.map(|config| format!("{:<10} {}", "config", config.display())));
    lines.push(format!("{:<10} {:.2} s", "time", time.as_secs_f64()));
    lines
}
