//! Whole outputs in the cache.
//!
//! Which files a model needs is known only once it has been read. So a first entry, keyed by the model's own file and
//! the options, lists their names, and the key of the output adds their hashes. No key depends on a folder or a time, so
//! a fresh checkout finds the same entries.

use gltfpack_document::Sidecar;
use gltfpack_optimize::export::{ImageLink, Layout, ModelFiles};
use gltfpack_optimize::options::{Options, Reading, Role};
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
    /// Each model file has its role and the names of its sidecars here. Their bytes follow its own.
    models: Vec<(Role, Vec<String>)>,
}

impl<'a> OutputEntry<'a> {
    pub(crate) fn new(cache: &'a Cache, readers: &[Reader], options: &Options, layout: &Layout) -> Option<Self> {
        let mut options = options.clone();
        // Folders count only through their effects, which are the layout and the set of refused files.
        let limits = options.reading.limits;
        options.reading = Reading::default();
        options.reading.limits = limits;
        options.textures.folder = None;
        // Merged nodes and added animations are named after their files, and warnings name those too.
        let has_several = options.edits.merge.is_some() || readers.len() > 1;
        let names = Vec::from_iter(readers.iter().filter(|_| has_several).map(|reader| &reader.name));
        let hashes = readers.iter().map(Reader::main_hash).collect::<Option<Vec<_>>>()?;
        let settings = format!("{layout:?} {options:?} {names:?} {hashes:?}");
        Some(Self { cache, dependencies_key: cache.key(&[b"model", settings.as_bytes()]) })
    }

    fn output_key(&self, readers: &[Reader]) -> Key {
        let dependencies = Vec::from_iter(readers.iter().map(|reader| (reader.dependencies(), reader.refused())));
        self.cache.key(&[b"output", self.dependencies_key.as_bytes(), format!("{dependencies:?}").as_bytes()])
    }

    /// Returns the cached output. After a hit, the readers have recorded all files that a run would have read.
    pub(crate) fn get(&self, readers: &[Reader]) -> Option<Output> {
        let (names, _): (Vec<Vec<String>>, _) = self.cache.load(self.dependencies_key).unwrap_or_default();
        readers.iter().zip(&names).for_each(|(reader, names)| reader.open_all(names));
        let (Header { report, links, models }, files) = self.cache.load(self.output_key(readers))?;
        let mut files = files.into_iter();
        let model = |(role, names): (Role, Vec<String>)| {
            let main = files.next()?;
            let sidecars =
                names.into_iter().zip(&mut files).map(|(path, bytes)| Sidecar { path, bytes: bytes[..].into() });
            Some(ModelFiles { role, main, sidecars: sidecars.collect() })
        };
        let models = models.into_iter().map(model).collect::<Option<_>>()?;
        Some(Output { report: Report { is_cached: true, ..report }, models, links })
    }

    /// Stores an output, unless one of its sources has changed since it was hashed.
    pub(crate) fn put(&self, readers: &[Reader], output: &Output) {
        if readers.iter().any(|reader| reader.check_unchanged().is_err()) {
            return;
        }
        let mut report = output.report.clone();
        // This warning is about the machine, and a later run encodes nothing.
        report.warnings.remove(&["memory-limit"]);
        let describe = |model: &ModelFiles| {
            (model.role.clone(), model.sidecars.iter().map(|sidecar| sidecar.path.clone()).collect())
        };
        let models = output.models.iter().map(describe).collect();
        let files = Vec::from_iter(output.models.iter().flat_map(ModelFiles::contents));
        self.cache.store(self.output_key(readers), &Header { report, links: output.links.clone(), models }, &files);
        let names_of = |reader: &Reader| Vec::from_iter(reader.dependencies().into_iter().map(|(name, _)| name));
        let names = Vec::from_iter(readers.iter().map(names_of));
        if names.iter().any(|names| !names.is_empty()) {
            self.cache.store(self.dependencies_key, &names, &[]);
        }
    }
}
