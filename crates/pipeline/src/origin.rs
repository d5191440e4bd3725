//! Reading a model, and remembering which files that took.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use gltfpack_document::{Document, Error, Folder, Input, Resolver, Result, Source};

use crate::cache::Key;
use crate::files::Sources;
use crate::{InputLimits, Report, Statistics, textures};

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
        /// Finds the files that it names. With None, no file is read.
        resolver: Option<&'a dyn Resolver>,
    },
    /// The bytes of a file that is not on disk, such as standard input, with the files that it names in a folder.
    Piped {
        /// The content.
        bytes: Vec<u8>,
        /// What errors call it.
        name: &'a str,
        /// It takes the place of the model's own folder. An empty path is the working folder.
        folder: &'a Path,
    },
}

impl Origin<'_> {
    pub(crate) fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Memory { name, .. } | Self::Piped { name, .. } => (*name).to_owned(),
        }
    }
}

/// What a source may name and claim. By default a model reads only inside its own folder. It never reads a hidden file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// A model may read inside this folder and nowhere else, whichever way leads there. A [`Resolver`] of your own is
    /// not held to it.
    pub root: Option<PathBuf>,
    /// The folder that was searched for the model. Without a `root`, the model may read all of it.
    pub input_folder: Option<PathBuf>,
    /// A folder that holds all inputs of the run. It allows nothing, but the `root` that an error advises includes it.
    pub common_folder: Option<PathBuf>,
    /// Its growth also bounds what baking copies may add.
    pub limits: InputLimits,
}

pub(crate) struct Reader<'a> {
    /// What errors call the model.
    pub(crate) name: String,
    /// Until it has been read.
    source: Option<Source>,
    own: Seen,
    folder: Folder,
    resolver: Option<&'a dyn Resolver>,
    limits: InputLimits,
    /// By canonical path, if files are hashed. Any number of names may lead to one file.
    hashes: Option<Mutex<BTreeMap<PathBuf, Key>>>,
    /// By the name that was asked for. None is a file that could not be opened.
    others: Mutex<BTreeMap<String, Option<Seen>>>,
    /// The names in `others` whose files may not be read.
    refused: Mutex<BTreeSet<String>>,
}

/// A file, as it was when it was opened.
struct Seen {
    /// None if it is not on disk.
    path: Option<PathBuf>,
    stamp: Option<Stamp>,
    size: u64,
    hash: Option<Key>,
}

/// When a file was changed, and its size.
type Stamp = (SystemTime, u64);

fn stamp(path: Option<&Path>) -> Option<Stamp> {
    let metadata = path?.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

fn hash(source: &Source) -> io::Result<Key> {
    let mut hasher = blake3::Hasher::new();
    source.scan(|piece| _ = hasher.update(piece)).map(|()| hasher.finalize())
}

fn no_files(_: &str) -> io::Result<Source> {
    Err(io::Error::new(io::ErrorKind::NotFound, "a model in memory reads no files unless it is given a resolver"))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Seen {
    fn open(path: Option<PathBuf>, open: impl FnOnce() -> io::Result<Source>) -> io::Result<(Self, Source)> {
        let stamp = stamp(path.as_deref());
        let (stamp, source) = match open() {
            // The file has shrunk since its size was taken. Without a stamp it is reported as changed.
            Err(error) if stamp.is_some() && error.kind() == io::ErrorKind::UnexpectedEof => (None, Vec::new().into()),
            opened => (stamp, opened?),
        };
        Ok((Self { path, stamp, size: source.size(), hash: None }, source))
    }
}

impl<'a> Reader<'a> {
    /// If it `hashes`, it does so for each file that it opens.
    pub(crate) fn open(origin: Origin<'a>, reading: &Reading, hashes: bool) -> Result<Self> {
        let name = origin.name();
        let blame = |error: io::Error| Error::input(error).in_file(&name);
        let [root, input_folder, common_folder] =
            [&reading.root, &reading.input_folder, &reading.common_folder].map(Option::as_deref);
        let (folder, resolver) = match origin {
            Origin::File(path) => (Folder::within(path, input_folder, root, common_folder), None),
            Origin::Memory { resolver, .. } => (Folder::at("".as_ref(), None), resolver.or(Some(&no_files))),
            Origin::Piped { folder, .. } => (Folder::at(folder, root), None),
        };
        let folder = folder.map_err(blame)?;
        let opened = match origin {
            Origin::File(path) => Seen::open(Some(path.to_owned()), || Source::open(path)),
            Origin::Memory { bytes, .. } | Origin::Piped { bytes, .. } => Seen::open(None, || Ok(bytes.into())),
        };
        let (mut own, source) = opened.map_err(blame)?;
        own.hash = hashes.then(|| hash(&source)).transpose().map_err(blame)?;
        Ok(Self {
            name,
            source: Some(source),
            own,
            folder,
            resolver,
            limits: reading.limits,
            hashes: hashes.then(Mutex::default),
            others: Mutex::default(),
            refused: Mutex::default(),
        })
    }

    /// The model's own file, until it has been read.
    pub(crate) fn source(&self) -> Option<Source> {
        self.source.clone()
    }

    /// The document, and a report that knows its input. It works once.
    pub(crate) fn read(&mut self) -> Result<(Document, Report)> {
        self.others().clear();
        lock(&self.refused).clear();
        self.hashes.iter().for_each(|hashes| lock(hashes).clear());
        let source = self.source.take().unwrap_or_else(|| Vec::new().into());
        let input = gltfpack_import::read(source, self, &self.limits);
        let checked = self
            .check_unchanged()
            .and(input)
            .and_then(|input| textures::check_sides(&input.document, self.limits.max_image_side).map(|()| input));
        let Input { document, warnings, .. } = checked.map_err(|error| error.in_file(&self.name))?;
        let others = self.others();
        let real = |name: &String, seen: &Seen| {
            seen.path.as_ref().and_then(|path| path.canonicalize().ok()).unwrap_or(name.into())
        };
        let sizes: BTreeMap<_, _> =
            others.iter().filter_map(|(name, seen)| seen.as_ref().map(|seen| (real(name, seen), seen.size))).collect();
        let input = Statistics::of(&document);
        let input_size = self.own.size + sizes.values().sum::<u64>();
        Ok((document, Report { input, input_size, warnings, ..Report::default() }))
    }

    fn others(&self) -> MutexGuard<'_, BTreeMap<String, Option<Seen>>> {
        lock(&self.others)
    }

    /// Where the files that the model names come from, for a reading that is not to be remembered.
    pub(crate) fn resolver(&self) -> &dyn Resolver {
        self.resolver.unwrap_or(&self.folder)
    }

    /// Those that were opened on disk, the model's own first.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        [&self.own].into_iter().chain(self.others().values().flatten()).filter_map(|seen| seen.path.clone()).collect()
    }

    /// The same files, as what an output has to spare.
    pub(crate) fn sources(&self) -> Sources {
        let files = self.paths().iter().filter_map(|path| path.canonicalize().ok()).collect();
        Sources { files, model: self.own.path.as_ref().and_then(|path| path.canonicalize().ok()) }
    }

    /// Those that were looked for on disk in vain.
    pub(crate) fn missing(&self) -> Vec<PathBuf> {
        let is_missing = |seen: &Option<Seen>| seen.is_none() && self.resolver.is_none();
        self.others()
            .iter()
            .filter(|(_, seen)| is_missing(seen))
            .map(|(name, _)| self.folder.path().join(name))
            .collect()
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

    /// The names that were asked for, and whose files may not be read.
    pub(crate) fn refused(&self) -> BTreeSet<String> {
        lock(&self.refused).clone()
    }

    /// A large file is read in pieces, long after it is opened, so they could be of different versions.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        let others = self.others();
        let mut all = [&self.own].into_iter().chain(others.values().flatten());
        match all.find(|seen| stamp(seen.path.as_deref()) != seen.stamp).and_then(|seen| seen.path.as_ref()) {
            Some(path) => Err(Error::input("changed while it was being read; run again").in_file(path.display())),
            None => Ok(()),
        }
    }

    fn open_other(&self, name: &str) -> io::Result<(Seen, Source)> {
        let ((mut seen, source), real) = match self.resolver {
            Some(resolver) => (Seen::open(None, || resolver.open(name))?, name.into()),
            None => {
                let file = self.folder.locate(name)?;
                (Seen::open(Some(file.path.clone()), || self.folder.open_located(&file))?, file.real)
            }
        };
        if let Some(hashes) = &self.hashes {
            let known = lock(hashes).get(&real).copied();
            seen.hash = Some(known.map_or_else(|| hash(&source), Ok)?);
            lock(hashes).extend(seen.hash.map(|hash| (real, hash)));
        }
        Ok((seen, source))
    }
}

impl Resolver for Reader<'_> {
    fn open(&self, name: &str) -> io::Result<Source> {
        let (seen, source) = match self.open_other(name) {
            Ok((seen, source)) => (Some(seen), Ok(source)),
            Err(error) => (None, Err(error)),
        };
        if source.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied) {
            lock(&self.refused).insert(name.to_owned());
        }
        self.others().entry(name.to_owned()).or_insert(seen);
        source
    }
}
