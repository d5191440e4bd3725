//! The files that tell of a run: its report, its summary, its page and its dependencies.

mod depfile;
mod html;
mod journal;
mod markdown;
mod spool;

use std::io::{self, Write};
use std::path::{Path, PathBuf, absolute};

use gltfpack_pipeline::process::replace_file;
use serde_json::Value;

pub(crate) use journal::{Journal, Row, Status};

use crate::arguments::{ReportFiles, Run, is_standard_stream};
use crate::failure::{Failure, Outcome};
use crate::terminal::Channel;

/// Fails now for what would otherwise fail, or do harm, after the outputs have been replaced.
pub(crate) fn check_paths<'a>(papers: &ReportFiles, spared: impl IntoIterator<Item = &'a PathBuf>) -> Outcome {
    let real = |path: &Path| {
        let in_folder = || Some(absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder)
    };
    let mut taken = Vec::new();
    for path in papers.paths().filter(|path| !is_standard_stream(path)) {
        match real(path) {
            None => return Err(Failure::of(path, "cannot be written: its folder does not exist")),
            Some(real) if real.is_dir() => return Err(Failure::of(path, "cannot be written: it is a folder")),
            Some(real) if taken.contains(&real) => {
                return Err(Failure::Usage(format!("{} is named for two things", path.display())));
            }
            Some(real) => taken.push(real),
        }
    }
    match spared.into_iter().find(|file| !taken.is_empty() && real(file).is_some_and(|real| taken.contains(&real))) {
        Some(file) => Err(Failure::of(file, "a report would replace it")),
        None => Ok(()),
    }
}

/// Standard output, unless a file of the run goes there.
pub(crate) fn free_channel(run: &Run) -> Channel {
    if run.reports.paths().chain([&*run.output]).any(is_standard_stream) { Channel::Errors } else { Channel::Results }
}

/// The members of two JSON objects.
pub(crate) fn merged(mut head: Value, rest: Value) -> Value {
    if let (Value::Object(head), Value::Object(rest)) = (&mut head, rest) {
        head.extend(rest);
    }
    head
}

/// Into a file or to standard output, if it is wanted at all.
fn save(path: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    match path {
        None => Ok(()),
        Some(path) if !is_standard_stream(path) => Ok(replace_file(path, write)?),
        Some(path) => match write(&mut io::stdout().lock()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::of(path, error)),
            _ => Ok(()),
        },
    }
}
