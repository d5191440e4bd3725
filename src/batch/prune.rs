//! Removing the files of earlier batches that nothing needs any more.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use gltfpack_document::References;
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::xxh3_64;

use super::ledger::{Hash, hash_of};
use crate::discover::is_model;
use crate::failure::{Failure, Outcome};

/// Every kind of output names its generator within so many bytes.
const PREAMBLE: usize = 256;

pub(super) struct Pruner<'a> {
    /// The output folder, as it was given.
    pub(super) folder: &'a Path,
    /// Its canonical path.
    pub(super) real_folder: &'a Path,
}

impl Pruner<'_> {
    /// Removes `leftovers`, and returns their paths. A file stays, and stays among the leftovers, while it is one of the
    /// `sources` or any model names it: a source, one in the output folder, or one of its `users`.
    pub(super) fn run(
        &self,
        leftovers: &mut BTreeMap<String, Hash>,
        sources: &[PathBuf],
        users: &BTreeSet<String>,
    ) -> Outcome<Vec<PathBuf>> {
        if leftovers.is_empty() {
            return Ok(Vec::new());
        }
        // The models go first, so that the search finds only those that stay.
        let mut needed: HashSet<PathBuf> = sources.iter().filter_map(|source| source.canonicalize().ok()).collect();
        let mut removed = self.remove_all(leftovers, |path| is_model(path) && !is_among(path, &needed))?;
        if !leftovers.is_empty() {
            let places = users.iter().map(|user| self.real_folder.join(user)).chain([self.real_folder.to_owned()]);
            let found = places.flat_map(WalkDir::new).flatten().map(DirEntry::into_path).filter(|path| is_model(path));
            needed.extend(found.chain(sources.iter().cloned()).flat_map(|model| References::files_of(&model)));
            removed.extend(self.remove_all(leftovers, |path| !is_among(path, &needed))?);
        }
        removed.sort();
        Ok(removed)
    }

    fn remove_all(
        &self,
        leftovers: &mut BTreeMap<String, Hash>,
        may_go: impl Fn(&Path) -> bool,
    ) -> Outcome<Vec<PathBuf>> {
        let unwanted = leftovers.extract_if(.., |name, _| may_go(&self.folder.join(name)));
        unwanted.filter_map(|(name, hash)| self.remove(&name, hash).transpose()).collect()
    }

    /// Removes a file with the folders that become empty. A file that somebody has changed is theirs, and stays.
    fn remove(&self, name: &str, hash: Hash) -> Outcome<Option<PathBuf>> {
        let file = self.folder.join(name);
        let is_inside = file.canonicalize().is_ok_and(|real| real.is_file() && real.starts_with(self.real_folder));
        let is_ours = |bytes: Vec<u8>| match hash {
            Some(_) => hash == hash_of(xxh3_64(&bytes)),
            None => String::from_utf8_lossy(&bytes[..bytes.len().min(PREAMBLE)]).contains(env!("CARGO_PKG_NAME")),
        };
        if !is_inside || !fs::read(&file).is_ok_and(is_ours) {
            return Ok(None);
        }
        fs::remove_file(&file).map_err(|error| Failure::of(&file, format_args!("cannot be removed: {error}")))?;
        _ = file.ancestors().skip(1).take_while(|above| *above != self.folder).try_for_each(fs::remove_dir);
        Ok(Some(file))
    }
}

fn is_among(path: &Path, real_paths: &HashSet<PathBuf>) -> bool {
    path.canonicalize().is_ok_and(|real| real_paths.contains(&real))
}
