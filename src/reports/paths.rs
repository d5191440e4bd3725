//! Checks the paths of the report files early, since those files are written after the outputs have been replaced.

use std::path::{Path, PathBuf, absolute};

use crate::arguments::{ReportFiles, is_standard_stream};
use crate::failure::{Failure, Outcome};

/// Fails if a report file cannot be written, or would replace another report file or one of the `protected` files.
pub(crate) fn check_paths<'a>(files: &ReportFiles, protected: impl IntoIterator<Item = &'a PathBuf>) -> Outcome {
    let mut reports = Vec::new();
    for path in files.paths().filter(|path| !is_standard_stream(path)) {
        match resolve(path) {
            None => return Err(Failure::at(path, "cannot be written: its folder does not exist")),
            Some(resolved) if resolved.is_dir() => return Err(Failure::at(path, "cannot be written: it is a folder")),
            Some(resolved) if reports.contains(&resolved) => {
                return Err(Failure::Usage(format!("{} is the path of two reports", path.display())));
            }
            Some(resolved) => reports.push(resolved),
        }
    }
    if reports.is_empty() {
        return Ok(());
    }
    match protected.into_iter().find(|file| resolve(file).is_some_and(|resolved| reports.contains(&resolved))) {
        Some(file) => Err(Failure::at(file, "a report would replace it")),
        None => Ok(()),
    }
}

/// Returns the canonical path of a file that need not exist yet, or `None` if its folder does not exist.
fn resolve(path: &Path) -> Option<PathBuf> {
    let in_folder = || Some(absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder)
}
