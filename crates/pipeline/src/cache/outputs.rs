//! Whole outputs in the cache.
//!
//! Which files a model needs is known only once it has been read. So a first entry, keyed by the model's own file and
//! the options, lists their names, and the key of the output adds their hashes. No key depends on a folder or a time, so
//! a fresh checkout finds the same entries.

use gltfpack_document::Sidecar;
use gltfpack_optimize::export::{ImageLink, Layout, ModelFiles};
use gltfpack_optimize::options::{Options, Reading};
use serde::{Deserialize, Serialize};

use super::{Cache, Key};
use crate::input::Reader;
use crate::output::Output;
use crate::report::Report;

/// The cache entry for the output of one model under one set of options.
pub(crate) struct OutputEntry<'a> {
    cache: &'a Cache,
    /// This key leads to the names of the files that the model refers to.
    dependencies_key: Key,
}

#[derive(Serialize, Deserialize)]
struct Header {
    report: Report,
    links: Vec<ImageLink>,
    /// Each level has the names of its sidecars here. Their bytes follow those of its main file.
    sidecars: Vec<Vec<String>>,
}

impl<'a> OutputEntry<'a> {
    pub(crate) fn new(cache: &'a Cache, reader: &Reader, options: &Options, layout: &Layout) -> Option<Self> {
        let mut options = options.clone();
        // Folders count only through their effects, which are the layout and the set of refused files.
        let limits = options.reading.limits;
        options.reading = Reading::default();
        options.reading.limits = limits;
        options.textures.folder = None;
        let settings = format!("{layout:?} {options:?}");
        let dependencies_key = cache.key(&[b"model", settings.as_bytes(), reader.main_hash()?.as_bytes()]);
        Some(Self { cache, dependencies_key })
    }

    fn output_key(&self, reader: &Reader) -> Key {
        let dependencies = format!("{:?}", (reader.dependencies(), reader.refused()));
        self.cache.key(&[b"output", self.dependencies_key.as_bytes(), dependencies.as_bytes()])
    }

    /// Returns the cached output. After a hit, `reader` has recorded all files that a run would have read.
    pub(crate) fn get(&self, reader: &Reader) -> Option<Output> {
        let (names, _): (Vec<String>, _) = self.cache.load(self.dependencies_key).unwrap_or_default();
        reader.open_all(&names);
        let (Header { report, links, sidecars }, files) = self.cache.load(self.output_key(reader))?;
        let mut files = files.into_iter();
        let level = |names: Vec<String>| {
            let main = files.next()?;
            let sidecars =
                names.into_iter().zip(&mut files).map(|(path, bytes)| Sidecar { path, bytes: bytes[..].into() });
            Some(ModelFiles { main, sidecars: sidecars.collect() })
        };
        let levels = sidecars.into_iter().map(level).collect::<Option<_>>()?;
        Some(Output { report: Report { is_cached: true, ..report }, levels, links })
    }

    /// Stores an output, unless one of its sources has changed since it was hashed.
    pub(crate) fn put(&self, reader: &Reader, output: &Output) {
        if reader.check_unchanged().is_err() {
            return;
        }
        let mut report = output.report.clone();
        // This warning is about the machine, and a later run encodes nothing.
        report.warnings.remove(&["memory-limit"]);
        let sidecar_names = |level: &ModelFiles| level.sidecars.iter().map(|sidecar| sidecar.path.clone()).collect();
        let sidecars = output.levels.iter().map(sidecar_names).collect();
        let files = Vec::from_iter(output.levels.iter().flat_map(ModelFiles::contents));
        self.cache.store(self.output_key(reader), &Header { report, links: output.links.clone(), sidecars }, &files);

        let names = Vec::from_iter(reader.dependencies().into_iter().map(|(name, _)| name));
        if !names.is_empty() {
            self.cache.store(self.dependencies_key, &names, &[]);
        }
    }
}
