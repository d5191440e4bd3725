//! The parsed arguments that apply to a whole run. This module imports no other module of the program.

mod filter;
mod shard;
mod thresholds;

use std::path::{Path, PathBuf};

use gltfpack_pipeline::{OutputFormat, Profile, Reading};

pub(crate) use filter::{Filter, PathGlob};
pub(crate) use shard::Shard;
pub(crate) use thresholds::Thresholds;

/// The arguments that apply to a whole run, as opposed to the options of one model.
#[derive(Default)]
pub(crate) struct Run {
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) output: PathBuf,
    /// Whether the output is a folder.
    pub(crate) is_batch: bool,
    pub(crate) filter: Filter,
    /// The format of a batch's outputs.
    pub(crate) format: Option<OutputFormat>,
    pub(crate) shard: Option<Shard>,
    pub(crate) prune: bool,
    pub(crate) fail_fast: bool,
    pub(crate) reports: ReportFiles,
    pub(crate) json: bool,
    pub(crate) strict: bool,
    /// `inspect` holds each model to these limits.
    pub(crate) profile: Option<Profile>,
    pub(crate) resources: ResourceLimits,
    /// What inputs may read, before any rule of the config file applies.
    pub(crate) reading: Reading,
    pub(crate) verbosity: Verbosity,
    /// The config file that was read.
    pub(crate) config: Option<PathBuf>,
}

/// The paths of the files that describe a run.
#[derive(Default)]
pub(crate) struct ReportFiles {
    pub(crate) report: Option<PathBuf>,
    pub(crate) summary: Option<PathBuf>,
    pub(crate) html: Option<PathBuf>,
    pub(crate) depfile: Option<PathBuf>,
}

impl ReportFiles {
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.report, &self.summary, &self.html, &self.depfile].into_iter().filter_map(Option::as_deref)
    }
}

/// The threads, the memory and the cache that a run may use.
#[derive(Default)]
pub(crate) struct ResourceLimits {
    /// The number of threads. Zero means one for each core.
    pub(crate) threads: usize,
    pub(crate) texture_threads: Option<usize>,
    pub(crate) memory_limit: Option<u64>,
    pub(crate) cache_folder: Option<PathBuf>,
    pub(crate) cache_limit: Option<u64>,
    pub(crate) no_cache: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
    /// `-vv` also prints the size of each kind of stream.
    Streams,
}

/// Returns whether `path` is `-`, which stands for standard input or standard output.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Returns whether `path` has the file extension `extension`, in any letter case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}
