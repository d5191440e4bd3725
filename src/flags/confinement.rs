//! Confines the paths of a config file that the user did not name, since it may have come with a download.

use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

/// The cache keeps its entries in folders this many levels below its own.
const CACHE_DEPTH: usize = 2;

/// The canonical folder of a config file that the user did not name.
pub(crate) struct Confinement {
    config: PathBuf,
    folder: PathBuf,
}

impl Confinement {
    /// Fails if the file is a symlink to another folder.
    pub(super) fn of(config: &Path) -> Result<Self, String> {
        let folder = config.with_file_name(".").canonicalize();
        let folder = folder.map_err(|error| format!("{}: {error}", config.display()))?;
        let confinement = Self { config: config.to_owned(), folder };
        confinement.check(config).map(|()| confinement)
    }

    /// Fails if `path`, which need not exist, leads out of the folder.
    pub(crate) fn check(&self, path: &Path) -> Result<(), String> {
        if resolve(path).is_some_and(|real| real.starts_with(&self.folder)) {
            return Ok(());
        }
        let [path, config] = [path, &self.config].map(Path::display);
        Err(format!("{path} leads out of the folder of {config}; if you trust that file, add --config {config}"))
    }

    /// Fails if a cache, or a symlink among its folders, leads out of the folder.
    pub(super) fn check_cache(&self, cache: &Path) -> Result<(), String> {
        self.check(cache)?;
        let entries = WalkDir::new(cache).max_depth(CACHE_DEPTH).follow_links(true).into_iter().flatten();
        entries.filter(|entry| entry.path_is_symlink()).try_for_each(|link| self.check(link.path()))
    }
}

/// Returns the canonical path that `path` has, or will have once its folders are made. A broken symlink has none.
fn resolve(path: &Path) -> Option<PathBuf> {
    let mut real = Path::new(".").canonicalize().ok()?;
    for step in path.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::Prefix(_) | Component::RootDir => real.push(step),
            Component::Normal(name) => {
                real.push(name);
                if real.symlink_metadata().is_ok() {
                    real = real.canonicalize().ok()?;
                }
            }
        }
    }
    Some(real)
}
