//! Whole outputs in the cache.
//!
//! Which files a model needs is known only once it has been read. So a first entry, under the hash of the model's own
//! file and the options, lists their names, and the output is under a key that adds their hashes. No key holds a
//! folder or a time, so a fresh checkout finds them all.

use gltfpack_document::Sidecar;
use serde::{Deserialize, Serialize};

use super::{Cache, Key};
use crate::origin::Reader;
use crate::packed::{Files, Link, Packed};
use crate::{Options, Reading, Report};

/// The place of one model's output.
pub(crate) struct Shelf<'a> {
    cache: &'a Cache,
    key: Key,
}

#[derive(Serialize, Deserialize)]
struct Header {
    report: Report,
    links: Vec<Link>,
    /// For each level, the names of its sidecars. Their bytes follow those of its main file.
    sidecars: Vec<Vec<String>>,
}

impl<'a> Shelf<'a> {
    /// `names` are the names and relative paths that end up inside the output.
    pub(crate) fn new(cache: &'a Cache, reader: &Reader, options: &Options, names: &str) -> Option<Self> {
        let mut options = options.clone();
        // Folders count only by what they change: the names, and which files are refused.
        options.textures.folder = None;
        options.reading = Reading { limits: options.reading.limits, ..Reading::default() };
        let settings = format!("{names:?} {options:?}");
        Some(Self { cache, key: cache.key(&[b"model", settings.as_bytes(), reader.own_hash()?.as_bytes()]) })
    }

    fn output_key(&self, reader: &Reader) -> Key {
        self.cache.key(&[
            b"output",
            self.key.as_bytes(),
            format!("{:?}", (reader.lookups(), reader.refused())).as_bytes(),
        ])
    }

    /// After a hit, `reader` has seen all files that a run would have read.
    pub(crate) fn get(&self, reader: &Reader) -> Option<Packed> {
        let (names, _): (Vec<String>, _) = self.cache.get(self.key).unwrap_or_default();
        reader.look_up(&names);
        let (Header { report, links, sidecars }, files) = self.cache.get(self.output_key(reader))?;
        let mut files = files.into_iter();
        let level = |names: Vec<String>| {
            let main = files.next()?;
            let sidecars =
                names.into_iter().zip(&mut files).map(|(path, bytes)| Sidecar { path, bytes: bytes[..].into() });
            Some(Files { main, sidecars: sidecars.collect() })
        };
        let levels = sidecars.into_iter().map(level).collect::<Option<_>>()?;
        Some(Packed { report: Report { is_cached: true, ..report }, levels, links })
    }

    pub(crate) fn put(&self, reader: &Reader, packed: &Packed) {
        if reader.check_unchanged().is_err() {
            return;
        }
        let mut report = packed.report.clone();
        report.warnings.remove(&["memory-limit"]);
        let names = |level: &Files| level.sidecars.iter().map(|sidecar| sidecar.path.clone()).collect();
        let header =
            Header { report, links: packed.links.clone(), sidecars: packed.levels.iter().map(names).collect() };
        self.cache.put(
            self.output_key(reader),
            &header,
            &Vec::from_iter(packed.levels.iter().flat_map(Files::contents)),
        );
        let looked_up: Vec<String> = reader.lookups().into_iter().map(|(name, _)| name).collect();
        if !looked_up.is_empty() {
            self.cache.put(self.key, &looked_up, &[]);
        }
    }
}
