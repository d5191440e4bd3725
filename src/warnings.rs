//! Turns the library's warnings, notes and faults into lines.

use gltfpack_pipeline::{Report, Warning};

use crate::arguments::Verbosity;

/// Returns the warnings about the model itself. Those about the options are printed once, before any model is read.
pub(crate) fn about_model(report: &Report) -> impl Iterator<Item = &Warning> {
    report.warnings().iter().filter(|warning| warning.code != "options")
}

/// Returns one line for each kind of warning, or with `-v` one line for each occurrence.
pub(crate) fn lines<'a>(warnings: impl IntoIterator<Item = &'a Warning>, verbosity: Verbosity) -> Vec<String> {
    let describe = |warning: &Warning| {
        let mut lines = vec![warning.message.clone()];
        if verbosity >= Verbosity::Verbose {
            lines.extend(further_occurrences(warning));
        } else if warning.count > 1 {
            lines[0] += &format!(" (and {} more like it, which -v lists)", warning.count - 1);
        }
        lines
    };
    warnings.into_iter().flat_map(describe).collect()
}

/// Returns the messages after the first, and then the number of any occurrences that the library only counted.
pub(crate) fn further_occurrences(warning: &Warning) -> impl Iterator<Item = String> {
    let unlisted = warning.count.saturating_sub(1 + warning.others.len());
    let remainder = (unlisted > 0).then(|| format!("and {unlisted} more like it, too many to list"));
    warning.others.iter().cloned().chain(remainder)
}
