//! Finding the files that a model names on disk.

use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf, is_separator};
use std::sync::{Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::boundary::{Boundary, join_lexically, refuse_hidden};
use super::file::WeakSource;
use super::{References, letter_case};
use crate::{Resolver, Source};

/// This resolver opens paths relative to the folder of a model. It refuses hidden files and files outside the folder
/// that the user named, with an error of the kind [`PermissionDenied`](io::ErrorKind::PermissionDenied).
#[derive(Debug)]
pub struct Folder {
    /// This is the path of the model, or empty if the model is in memory.
    model: PathBuf,
    /// This is the folder of the model, as the caller gave it.
    path: PathBuf,
    boundary: Boundary,
    /// This folder contains all files of the model, so that the first error can suggest a `--root` that allows them
    /// all.
    needed_root: OnceLock<PathBuf>,
    /// The key is the canonical path, so that a file is loaded once even if several paths lead to it.
    opened: Mutex<HashMap<PathBuf, WeakSource>>,
}

/// This identifies an existing file that a model may read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Located {
    /// This path starts with the folder as the caller gave it, and has the file's actual letter case.
    pub path: PathBuf,
    /// This is the canonical path of the file.
    pub real: PathBuf,
    is_hidden: bool,
}

/// Returns the canonical path of a folder. An empty path means the working folder.
fn canonical(folder: &Path) -> io::Result<PathBuf> {
    folder.join(".").canonicalize()
}

impl Folder {
    /// Creates a resolver for the folder that contains `file`.
    pub fn beside(file: &Path) -> Self {
        let mut folder = Self { model: file.to_owned(), ..Self::new(file.parent().unwrap_or(Path::new(""))) };
        folder.boundary.symlink_target = file.canonicalize().ok().and_then(|real| Some(real.parent()?.to_owned()));
        folder
    }

    /// Creates a resolver for the folder at `path`, for a model that is not a file. `root` is as in
    /// [`Folder::confined`].
    ///
    /// # Errors
    /// Fails if `root` does not exist.
    pub fn at(path: &Path, root: Option<&Path>) -> io::Result<Self> {
        Self::new(path).with_root(root)
    }

    fn new(path: &Path) -> Self {
        // If the folder does not exist, every lookup fails before the boundary is checked.
        let folder = canonical(path).unwrap_or_else(|_| path.to_owned());
        Self {
            model: PathBuf::new(),
            path: path.to_owned(),
            boundary: Boundary { folder, root: None, symlink_target: None, other_inputs: None },
            needed_root: OnceLock::new(),
            opened: Mutex::default(),
        }
    }

    fn with_root(mut self, root: Option<&Path>) -> io::Result<Self> {
        let with_context = |error: io::Error| io::Error::new(error.kind(), format!("the folder of --root: {error}"));
        self.boundary.root = root.map(Path::canonicalize).transpose().map_err(with_context)?;
        Ok(self)
    }

    /// Returns the folder that the model's paths are relative to, as the caller gave it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Creates a resolver like [`Folder::beside`]. If `root` is given, the model may read anything inside it and
    /// nothing outside, even through a symlink.
    ///
    /// # Errors
    /// Fails if `root` does not exist, or `file` is outside it.
    pub fn confined(file: &Path, root: Option<&Path>) -> io::Result<Self> {
        Self::within(file, None, root, None)
    }

    /// Creates a resolver like [`Folder::confined`] for a model that was found by searching `input_folder`. Without a
    /// root, the model may read all of that folder. `common_folder` contains all inputs of the run, and only widens the
    /// `--root` that an error suggests.
    ///
    /// # Errors
    /// Fails if a folder does not exist, or `file` may not be read.
    pub fn within(
        file: &Path,
        input_folder: Option<&Path>,
        root: Option<&Path>,
        common_folder: Option<&Path>,
    ) -> io::Result<Self> {
        let mut folder = Self::beside(file).with_root(root)?;
        folder.boundary.other_inputs = common_folder.and_then(|common| canonical(common).ok());
        if let Some(input_folder) = input_folder {
            folder.boundary.folder = canonical(input_folder)?;
            folder.boundary.symlink_target = None;
        }
        if file.as_os_str().is_empty() || input_folder.or(root).is_none() {
            return Ok(folder);
        }
        // A missing file is judged by its nearest existing ancestor.
        let nearest = Path::new(".").join(file).ancestors().find_map(|path| path.canonicalize().ok());
        match nearest.unwrap_or_default() {
            real if folder.boundary.is_hidden(&real) && input_folder.is_some() => Err(refuse_hidden()),
            real if folder.boundary.contains(&real) => Ok(folder),
            real => Err(folder.refuse_outside(real, &join_lexically(&canonical("".as_ref())?, file))),
        }
    }

    /// Finds the file that [`Resolver::open`] would read. Letter case is ignored if no file matches exactly.
    ///
    /// # Errors
    /// Fails if the file does not exist, is ambiguous, or may not be read.
    pub fn locate(&self, name: &str) -> io::Result<Located> {
        match self.walk(name)? {
            file if file.is_hidden => Err(refuse_hidden()),
            file if self.boundary.contains(&file.real) => Ok(file),
            file => Err(self.refuse_outside(file.real, &join_lexically(&canonical(&self.path)?, name.as_ref()))),
        }
    }

    /// Under `--root`, the suggestion uses only the `written` path, so that it reveals nothing about the files outside.
    fn refuse_outside(&self, real: PathBuf, written: &Path) -> io::Error {
        if self.boundary.root.is_some() {
            return self.boundary.refuse_outside([written.to_owned()]);
        }
        let needed = self.needed_root.get_or_init(|| {
            let named = References::files_of(&self.model).into_iter();
            self.boundary.widened(named.filter(|file| !self.boundary.is_hidden(file)))
        });
        self.boundary.refuse_outside([needed.clone(), real])
    }

    /// Resolves a path. Under `--root`, it stops at the first forbidden component, so that errors do not reveal what
    /// exists there.
    pub(super) fn walk(&self, name: &str) -> io::Result<Located> {
        if name.starts_with(is_separator) && name[1..].starts_with(is_separator) {
            return Err(io::Error::other("it is on a network, and nothing is fetched"));
        }
        let base = canonical(&self.path)?;
        let leaves_root = || self.boundary.refuse_outside([join_lexically(&base, name.as_ref())]);
        let mut file = Located { path: self.path.clone(), real: base.clone(), is_hidden: false };
        for step in Path::new(name).components() {
            let mut spelled = step.as_os_str().to_owned();
            match step {
                Component::Normal(entry) => {
                    file.is_hidden |= self.boundary.is_hidden(&file.real.join(entry));
                    if file.is_hidden && self.boundary.root.is_some() {
                        return Err(refuse_hidden());
                    }
                    spelled = self.enter(&mut file.real, spelled, leaves_root)?;
                }
                Component::CurDir => continue,
                Component::ParentDir => _ = file.real.pop(),
                Component::Prefix(_) => file.real.push(step),
                // The canonical form of a drive differs from the written one.
                Component::RootDir => file.real = file.real.join(step).canonicalize()?,
            }
            file.path.push(spelled);
        }
        file.is_hidden |= self.boundary.is_hidden(&file.real);
        Ok(file)
    }

    /// Advances the canonical path `real` to one of its entries, and returns the entry's actual name.
    fn enter(
        &self,
        real: &mut PathBuf,
        mut name: OsString,
        leaves_root: impl Fn() -> io::Error,
    ) -> io::Result<OsString> {
        let is_inside = self.boundary.contains(real);
        let mut found = real.join(&name).symlink_metadata();
        if (is_inside || self.boundary.root.is_none())
            && found.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
            && let Some(other) = other_case(real, &name)?
        {
            found = real.join(&other).symlink_metadata();
            name = other;
        }
        let is_symlink = found.as_ref().is_ok_and(|entry| entry.is_symlink());
        let next = if is_symlink { real.join(&name).canonicalize() } else { found.map(|_| real.join(&name)) };
        *real = match (next, &self.boundary.root) {
            (Ok(next), Some(root)) if !next.starts_with(root) && !root.starts_with(&next) => Err(leaves_root()),
            (Err(_), Some(_)) if is_symlink || !is_inside => Err(leaves_root()),
            // A path from the exporter's machine may cross a folder that we cannot access. No `--root` would help.
            (Err(error), None) if !is_inside => Err(io::Error::new(io::ErrorKind::NotFound, error)),
            (next, _) => next,
        }?;
        Ok(name)
    }

    /// Opens a file that [`Folder::locate`] has found.
    ///
    /// # Errors
    /// Fails as [`Source::open`] does.
    pub fn open_located(&self, file: &Located) -> io::Result<Source> {
        let opened = || self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(source) = opened().get(&file.real).and_then(WeakSource::upgrade) {
            return Ok(source);
        }
        let source = Source::open(&file.real)?;
        Ok(opened().entry(file.real.clone()).or_default().upgrade_or_replace(source))
    }
}

fn other_case(folder: &Path, name: &OsString) -> io::Result<Option<OsString>> {
    match &letter_case::matches(folder, name)[..] {
        [_, _, ..] => Err(io::Error::other(format!(
            "{name:?} does not exist, and several files differ from it only in letter case"
        ))),
        found => Ok(found.first().cloned()),
    }
}

impl Resolver for Folder {
    fn open(&self, path: &str) -> io::Result<Source> {
        self.open_located(&self.locate(path)?)
    }
}
