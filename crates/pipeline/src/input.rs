//! Reading a model, and recording which files that took.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use blake3::Hash;
use foldhash::HashSet;
use gltfpack_document::{Error, ErrorKind, Folder, Input, Resolver, Result, Source};
use gltfpack_import::Settings;
use gltfpack_optimize::options::Reading;
use gltfpack_optimize::{Statistics, check_image_sizes};

use crate::output::Model;

/// Where a model comes from.
#[non_exhaustive]
pub enum Origin<'a> {
    /// The model is a file, and the files that it refers to are found relative to it.
    File(&'a Path),
    /// The model is in memory, and so are the files that it refers to, unless the resolver reads them.
    Memory {
        /// The bytes of a file in any input format.
        bytes: Vec<u8>,
        /// The name by which errors refer to the model.
        name: &'a str,
        /// The resolver provides the buffers and images that the model refers to. Without one, they are missing.
        resolver: Option<&'a dyn Resolver>,
    },
    /// The model is in memory, as from standard input, and the files that it refers to are in a folder.
    Piped {
        /// The bytes of a file in any input format.
        bytes: Vec<u8>,
        /// The name by which errors refer to the model.
        name: &'a str,
        /// This folder takes the place of the model's own. An empty path is the working folder.
        folder: &'a Path,
    },
    /// The models are merged into one, as [`Edits::merge`](crate::Edits::merge) says. Only packing takes this.
    Several(Vec<Origin<'a>>),
}

impl Origin<'_> {
    pub(crate) fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Memory { name, .. } | Self::Piped { name, .. } => (*name).to_owned(),
            Self::Several(origins) => match &origins[..] {
                [only] => only.name(),
                _ => "the merged model".to_owned(),
            },
        }
    }
}

/// The files on disk that an output was made from, by their canonical paths.
pub(crate) struct Sources {
    pub(crate) files: HashSet<PathBuf>,
    /// The model's own file is also in `files`.
    pub(crate) model: Option<PathBuf>,
    /// The files of the further models that the user named are in `files` too.
    pub(crate) other_models: Vec<PathBuf>,
}

/// Reads one model, and records each file that it asks for, for the cache, the depfile and the commit.
pub(crate) struct Reader<'a> {
    /// The name by which errors refer to the model.
    pub(crate) name: String,
    /// The model's own file is held here until it has been read.
    source: Option<Source>,
    main: OpenedFile,
    folder: Folder,
    resolver: Option<&'a dyn Resolver>,
    settings: Settings,
    /// If files are hashed, this has their hashes by canonical path, since many names may lead to one file.
    hashes: Option<Mutex<BTreeMap<PathBuf, Hash>>>,
    /// This has each name that was asked for, with its file if that could be opened.
    dependencies: Mutex<BTreeMap<String, Option<OpenedFile>>>,
    /// These names in `dependencies` lead to files that the model may not read.
    refused: Mutex<BTreeSet<String>>,
}

/// The state of a file when it was opened.
struct OpenedFile {
    /// A file in memory has no path.
    path: Option<PathBuf>,
    stamp: Option<Stamp>,
    size: u64,
    hash: Option<Hash>,
}

/// The modification time and the size of a file.
type Stamp = (SystemTime, u64);

fn stamp(path: Option<&Path>) -> Option<Stamp> {
    let metadata = path?.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

fn hash(source: &Source) -> io::Result<Hash> {
    let mut hasher = blake3::Hasher::new();
    source.scan(|chunk| _ = hasher.update(chunk)).map(|()| hasher.finalize())
}

fn no_files(_: &str) -> io::Result<Source> {
    Err(io::Error::new(io::ErrorKind::NotFound, "a model in memory reads no files unless it is given a resolver"))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl OpenedFile {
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
    /// Opens the model's own file. With `hashes_files`, every file is hashed when it is opened.
    pub(crate) fn open(origin: Origin<'a>, reading: &Reading, hashes_files: bool) -> Result<Self> {
        let name = origin.name();
        let with_name = |error: io::Error| Error::from(error).in_file(&name);
        let [root, input_folder, common_folder] =
            [&reading.root, &reading.input_folder, &reading.common_folder].map(Option::as_deref);
        let (folder, resolver) = match origin {
            Origin::File(path) => (Folder::within(path, input_folder, root, common_folder), None),
            Origin::Memory { resolver, .. } => (Folder::at("".as_ref(), None), resolver.or(Some(&no_files))),
            Origin::Piped { folder, .. } => (Folder::at(folder, root), None),
            Origin::Several(_) => return Err(Error::options("expected one model, and not several")),
        };
        let folder = folder.map_err(with_name)?;
        let opened = match origin {
            Origin::File(path) => OpenedFile::open(Some(path.to_owned()), || Source::open(path)),
            Origin::Memory { bytes, .. } | Origin::Piped { bytes, .. } => OpenedFile::open(None, || Ok(bytes.into())),
            Origin::Several(_) => unreachable!("it was refused above"),
        };
        let (mut main, source) = opened.map_err(with_name)?;
        main.hash = hashes_files.then(|| hash(&source)).transpose().map_err(with_name)?;
        let mut settings = Settings::default();
        settings.limits = reading.limits;
        Ok(Self {
            name,
            source: Some(source),
            main,
            folder,
            resolver,
            settings,
            hashes: hashes_files.then(Mutex::default),
            dependencies: Mutex::default(),
            refused: Mutex::default(),
        })
    }

    /// Sets the crease angle, in degrees, for a format whose normals are generated when it is read.
    pub(crate) fn with_crease_angle(mut self, degrees: Option<f32>) -> Self {
        self.settings.crease_angle = degrees;
        self
    }

    /// Returns the model's own file, unless [`Self::read`] has consumed it.
    pub(crate) fn source(&self) -> Option<Source> {
        self.source.clone()
    }

    /// Reads the model. This can be called only once.
    pub(crate) fn read(&mut self) -> Result<Model> {
        lock(&self.dependencies).clear();
        lock(&self.refused).clear();
        self.hashes.iter().for_each(|hashes| lock(hashes).clear());
        let source = self.source.take().unwrap_or_else(|| Vec::new().into());
        let input = gltfpack_import::read_with(source, self, &self.settings);
        // A file that changed explains any other error, so that check comes first.
        let checked = self.check_unchanged().and(input).and_then(|input| {
            check_image_sizes(&input.document, self.settings.limits.max_image_side)?;
            Ok(input)
        });
        let Input { document, warnings, notes, .. } = checked.map_err(|error| error.in_file(&self.name))?;
        Ok(Model { statistics: Statistics::of(&document), document, size: self.total_size(), warnings, notes })
    }

    /// Returns the bytes of all files that were opened. A file counts once, however many names lead to it.
    fn total_size(&self) -> u64 {
        let mut sizes = BTreeMap::new();
        for (name, file) in lock(&self.dependencies).iter() {
            let Some(OpenedFile { path, size, .. }) = file else { continue };
            sizes.insert(path.as_ref().and_then(|path| path.canonicalize().ok()).unwrap_or(name.into()), *size);
        }
        self.main.size + sizes.values().sum::<u64>()
    }

    /// Returns a resolver for the model's files that records nothing.
    pub(crate) fn resolver(&self) -> &dyn Resolver {
        self.resolver.unwrap_or(&self.folder)
    }

    /// Returns the paths of the files that were opened on disk, starting with the model's own.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        let dependencies = lock(&self.dependencies);
        [&self.main].into_iter().chain(dependencies.values().flatten()).filter_map(|file| file.path.clone()).collect()
    }

    /// Returns the files that an output must not overwrite.
    pub(crate) fn sources(&self) -> Sources {
        let files = self.paths().iter().filter_map(|path| path.canonicalize().ok()).collect();
        Sources {
            files,
            other_models: Vec::new(),
            model: self.main.path.as_ref().and_then(|path| path.canonicalize().ok()),
        }
    }

    /// Returns the paths on disk that the model asked for and that could not be opened.
    pub(crate) fn missing(&self) -> Vec<PathBuf> {
        let dependencies = lock(&self.dependencies);
        let missing = dependencies.iter().filter(|(_, file)| file.is_none() && self.resolver.is_none());
        missing.map(|(name, _)| self.folder.path().join(name)).collect()
    }

    /// Returns the hash of the model's own file, if files are hashed.
    pub(crate) fn main_hash(&self) -> Option<Hash> {
        self.main.hash
    }

    /// Opens and records files as if the model had asked for them.
    pub(crate) fn open_all(&self, names: &[String]) {
        names.iter().for_each(|name| _ = Resolver::open(self, name));
    }

    /// Returns each name that was asked for, with the hash of its file if it has one.
    pub(crate) fn dependencies(&self) -> Vec<(String, Option<Hash>)> {
        let hash_of = |file: &Option<OpenedFile>| file.as_ref()?.hash;
        lock(&self.dependencies).iter().map(|(name, file)| (name.clone(), hash_of(file))).collect()
    }

    /// Returns the names that were asked for, and that lead to files which the model may not read.
    pub(crate) fn refused(&self) -> BTreeSet<String> {
        lock(&self.refused).clone()
    }

    /// Fails if a file has changed since it was opened. A large file is read in chunks, which could then mix versions.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        let dependencies = lock(&self.dependencies);
        let mut files = [&self.main].into_iter().chain(dependencies.values().flatten());
        match files.find(|file| stamp(file.path.as_deref()) != file.stamp).and_then(|file| file.path.as_ref()) {
            Some(path) => {
                Err(Error::new(ErrorKind::Io, "changed while it was being read; run again").in_file(path.display()))
            }
            None => Ok(()),
        }
    }

    fn open_dependency(&self, name: &str) -> io::Result<(OpenedFile, Source)> {
        let ((mut file, source), canonical) = match self.resolver {
            Some(resolver) => (OpenedFile::open(None, || resolver.open(name))?, name.into()),
            None => {
                let located = self.folder.locate(name)?;
                (OpenedFile::open(Some(located.path.clone()), || self.folder.open_located(&located))?, located.real)
            }
        };
        if let Some(hashes) = &self.hashes {
            let known = lock(hashes).get(&canonical).copied();
            let hash = known.map_or_else(|| hash(&source), Ok)?;
            lock(hashes).insert(canonical, hash);
            file.hash = Some(hash);
        }
        Ok((file, source))
    }
}

impl Resolver for Reader<'_> {
    fn open(&self, name: &str) -> io::Result<Source> {
        let (file, source) = match self.open_dependency(name) {
            Ok((file, source)) => (Some(file), Ok(source)),
            Err(error) => (None, Err(error)),
        };
        if source.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied) {
            lock(&self.refused).insert(name.to_owned());
        }
        lock(&self.dependencies).entry(name.to_owned()).or_insert(file);
        source
    }
}
