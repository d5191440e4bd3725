//! Reading a model, and remembering which files that took.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use gltfpack_document::{Document, Error, Folder, Input, Resolver, Result, Source};

use crate::cache::Key;
use crate::{Report, Statistics};

/// Where a model comes from.
#[non_exhaustive]
pub enum Origin<'a> {
    /// A file, with the files that it names beside it.
    File(&'a Path),
    /// The bytes of a file that is not on disk.
    Memory {
        /// The content.
        bytes: Vec<u8>,
        /// What errors call it.
        name: &'a str,
        /// Finds the files that it names. None looks in the working folder.
        resolver: Option<&'a dyn Resolver>,
    },
}

pub(crate) struct Reader<'a> {
    /// What errors call the model.
    pub(crate) name: String,
    /// Until it has been read.
    source: Option<Source>,
    own: Seen,
    folder: Folder,
    resolver: Option<&'a dyn Resolver>,
    /// What the names in the model are relative to.
    base: PathBuf,
    hashes: bool,
    /// By the name that was asked for. None is a file that could not be opened.
    others: Mutex<BTreeMap<String, Option<Seen>>>,
}

/// A file, as it was when it was opened.
struct Seen {
    /// None if it is not on disk.
    path: Option<PathBuf>,
    modified: Option<SystemTime>,
    size: u64,
    hash: Option<Key>,
}

fn modified(path: Option<&Path>) -> Option<SystemTime> {
    path?.metadata().ok()?.modified().ok()
}

impl Seen {
    fn open(
        path: Option<PathBuf>,
        hashes: bool,
        open: impl FnOnce() -> io::Result<Source>,
    ) -> io::Result<(Self, Source)> {
        let (modified, source, mut hasher) = (modified(path.as_deref()), open()?, blake3::Hasher::new());
        let hash = hashes.then(|| source.scan(|piece| _ = hasher.update(piece)).map(|()| hasher.finalize()));
        Ok((Self { path, modified, size: source.size(), hash: hash.transpose()? }, source))
    }
}

impl<'a> Reader<'a> {
    /// If it `hashes`, it does so for each file that it opens.
    pub(crate) fn open(origin: Origin<'a>, hashes: bool) -> Result<Self> {
        let (opened, name, path, resolver) = match origin {
            Origin::File(path) => (
                Seen::open(Some(path.to_owned()), hashes, || Source::open(path)),
                path.display().to_string(),
                path,
                None,
            ),
            Origin::Memory { bytes, name, resolver } => {
                (Seen::open(None, hashes, || Ok(bytes.into())), name.to_owned(), Path::new(""), resolver)
            }
        };
        let (own, source) = opened.map_err(|error| Error::new(error).in_file(&name))?;
        let (folder, base) = (Folder::beside(path), path.parent().unwrap_or(path).to_owned());
        Ok(Self { name, source: Some(source), own, folder, resolver, base, hashes, others: Mutex::default() })
    }

    /// The model's own file, until it has been read.
    pub(crate) fn source(&self) -> Option<Source> {
        self.source.clone()
    }

    /// The document, and a report that knows its input. It works once.
    pub(crate) fn read(&mut self) -> Result<(Document, Report)> {
        self.others().clear();
        let source = self.source.take().unwrap_or_else(|| Vec::new().into());
        let input = gltfpack_document::read(source, self).map_err(|error| error.in_file(&self.name))?;
        let Input { document, warnings, .. } = input;
        let others = self.others();
        let real = |name: &String, seen: &Seen| {
            seen.path.as_ref().and_then(|path| path.canonicalize().ok()).unwrap_or(name.into())
        };
        let sizes: BTreeMap<_, _> =
            others.iter().filter_map(|(name, seen)| seen.as_ref().map(|seen| (real(name, seen), seen.size))).collect();
        let (input, input_size) = (Statistics::of(&document), self.own.size + sizes.values().sum::<u64>());
        Ok((document, Report { input, input_size, warnings, ..Report::default() }))
    }

    fn others(&self) -> MutexGuard<'_, BTreeMap<String, Option<Seen>>> {
        self.others.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Where the files that the model names come from, for a reading that is not to be remembered.
    pub(crate) fn resolver(&self) -> &dyn Resolver {
        self.resolver.unwrap_or(&self.folder)
    }

    /// Those that were opened on disk, the model's own first.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        [&self.own].into_iter().chain(self.others().values().flatten()).filter_map(|seen| seen.path.clone()).collect()
    }

    /// Those that were looked for on disk in vain.
    pub(crate) fn missing(&self) -> Vec<PathBuf> {
        let is_missing = |seen: &Option<Seen>| seen.is_none() && self.resolver.is_none();
        self.others().iter().filter(|(_, seen)| is_missing(seen)).map(|(name, _)| self.base.join(name)).collect()
    }

    pub(crate) fn own_hash(&self) -> Option<Key> {
        self.own.hash
    }

    /// Opens files as the model would.
    pub(crate) fn look_up(&self, names: &[String]) {
        names.iter().for_each(|name| _ = Resolver::open(self, name));
    }

    /// Each name that was asked for, with the hash of its file if there was one.
    pub(crate) fn lookups(&self) -> Vec<(String, Option<Key>)> {
        self.others().iter().map(|(name, seen)| (name.clone(), seen.as_ref().and_then(|seen| seen.hash))).collect()
    }

    /// Whether the hashes are still those of the files. A large file is read long after it is opened.
    pub(crate) fn is_unchanged(&self) -> bool {
        let is_same = |seen: &Seen| modified(seen.path.as_deref()) == seen.modified;
        is_same(&self.own) && self.others().values().flatten().all(is_same)
    }
}

impl Resolver for Reader<'_> {
    fn open(&self, name: &str) -> io::Result<Source> {
        let path = self.resolver.is_none().then(|| self.base.join(name));
        let (seen, source) = match Seen::open(path, self.hashes, || self.resolver().open(name)) {
            Ok((seen, source)) => (Some(seen), Ok(source)),
            Err(error) => (None, Err(error)),
        };
        self.others().entry(name.to_owned()).or_insert(seen);
        source
    }
}
