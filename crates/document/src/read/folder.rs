//! Which files a model may name, and where they are.

use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf, is_separator};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

use super::source::{Resolver, SharedSource, Source};

/// What a model may name outside its own folder.
const SHAREABLE: [&str; 12] =
    ["bin", "gif", "png", "jpg", "jpeg", "webp", "ktx2", "avif", "dds", "tga", "bmp", "basis"];

/// The names in a folder, by their lower case.
type Listing = HashMap<String, Vec<OsString>>;

/// Resolves paths against the folder of a model. Outside it, only images and `.bin` files are read.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    /// Where the model really is, if it is a link. Content-addressed caches keep all files there, without extensions.
    real_path: Option<PathBuf>,
    /// Canonical.
    root: Option<PathBuf>,
    listings: Mutex<HashMap<PathBuf, Listing>>,
    /// By canonical path, so that a file is in memory once, however many names lead to it.
    opened: Mutex<HashMap<PathBuf, SharedSource>>,
}

/// A file that a model may read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Located {
    /// From the folder as it was given, and with the letter case that the file has.
    pub path: PathBuf,
    /// Canonical.
    pub real: PathBuf,
}

fn outside_root() -> io::Error {
    io::Error::other("it leads out of the folder of --root")
}

impl Folder {
    /// The folder that holds `file`.
    pub fn beside(file: &Path) -> Self {
        let real_path = file.canonicalize().ok().and_then(|real| Some(real.parent()?.to_owned()));
        let path = file.parent().unwrap_or(Path::new("")).to_owned();
        Self { path, real_path, root: None, listings: Mutex::default(), opened: Mutex::default() }
    }

    /// [`Folder::beside`], where nothing outside `root` is read, whichever way leads there.
    ///
    /// # Errors
    /// If `root` does not exist, or `file` is outside it.
    pub fn confined(file: &Path, root: Option<&Path>) -> io::Result<Self> {
        let blame = |error: io::Error| io::Error::other(format!("the folder of --root: {error}"));
        let folder = Self { root: root.map(Path::canonicalize).transpose().map_err(blame)?, ..Self::beside(file) };
        // Of a file that is missing, the nearest folder that is there tells.
        let nearest = || Path::new(".").join(file).ancestors().find_map(|path| path.canonicalize().ok());
        let is_inside =
            root.is_none() || file.as_os_str().is_empty() || nearest().is_some_and(|real| folder.admits(&real));
        if is_inside { Ok(folder) } else { Err(outside_root()) }
    }

    fn admits(&self, real: &Path) -> bool {
        self.root.as_ref().is_none_or(|root| real.starts_with(root))
    }

    /// Finds the file that [`Resolver::open`] would read. Letter case counts only if several files differ by no more.
    ///
    /// # Errors
    /// If there is none, or it may not be read.
    pub fn locate(&self, name: &str) -> io::Result<Located> {
        if name.starts_with(is_separator) && name[1..].starts_with(is_separator) {
            return Err(io::Error::other("it is on a network, and nothing is fetched"));
        }
        let base = self.path.join(".").canonicalize()?;
        let (mut path, mut real) = (self.path.clone(), base.clone());
        // Step by step, so that the errors do not tell what exists outside the root.
        for step in Path::new(name).components() {
            let mut spelled = step.as_os_str().to_owned();
            match step {
                Component::Normal(_) => spelled = self.enter(&mut real, spelled)?,
                Component::CurDir => continue,
                Component::ParentDir => _ = real.pop(),
                Component::Prefix(_) | Component::RootDir => real.push(step),
            }
            path.push(spelled);
        }
        let is_shareable =
            real.extension().is_some_and(|found| SHAREABLE.iter().any(|known| found.eq_ignore_ascii_case(known)));
        if !self.admits(&real) {
            Err(outside_root())
        } else if is_shareable || real.starts_with(base) || real.parent() == self.real_path.as_deref() {
            Ok(Located { path, real })
        } else {
            Err(io::Error::other("outside the model's folder, only images and .bin files are read"))
        }
    }

    /// Moves the canonical path `real` on to one of its entries, and returns that as it is spelled.
    fn enter(&self, real: &mut PathBuf, mut name: OsString) -> io::Result<OsString> {
        let is_inside = self.admits(real);
        let mut found = real.join(&name).symlink_metadata();
        if is_inside
            && found.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
            && let Some(other) = self.other_case(real, &name)?
        {
            (found, name) = (real.join(&other).symlink_metadata(), other);
        }
        let is_link = found.as_ref().is_ok_and(|entry| entry.is_symlink());
        let next = if is_link { real.join(&name).canonicalize() } else { found.map(|_| real.join(&name)) };
        *real = match (next, &self.root) {
            (Ok(next), Some(root)) if !next.starts_with(root) && !root.starts_with(&next) => Err(outside_root()),
            (Err(_), Some(_)) if is_link || !is_inside => Err(outside_root()),
            (next, _) => next,
        }?;
        Ok(name)
    }

    fn other_case(&self, folder: &Path, name: &OsString) -> io::Result<Option<OsString>> {
        let key = |name: &OsString| name.to_string_lossy().to_lowercase();
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        let listing = listings.entry(folder.to_owned()).or_insert_with(|| {
            let mut listing = Listing::default();
            for entry in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()) {
                listing.entry(key(&entry)).or_default().push(entry);
            }
            listing
        });
        match listing.get(&key(name)).map_or(&[][..], Vec::as_slice) {
            [_, _, ..] => Err(io::Error::other(format!("no file is {name:?}, and several are but for letter case"))),
            found => Ok(found.first().cloned()),
        }
    }

    /// Opens what [`Folder::locate`] has found.
    ///
    /// # Errors
    /// As [`Source::open`].
    pub fn open_located(&self, file: &Located) -> io::Result<Source> {
        let opened = || self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(source) = opened().get(&file.real).and_then(SharedSource::get) {
            return Ok(source);
        }
        let source = Source::open(&file.real)?;
        Ok(opened().entry(file.real.clone()).or_default().get_or_keep(source))
    }
}

impl Resolver for Folder {
    fn open(&self, path: &str) -> io::Result<Source> {
        self.open_located(&self.locate(path)?)
    }
}
