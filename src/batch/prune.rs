//! `--prune` removes the files of earlier batches that nothing uses any more.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use gltfpack_document::References;
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::xxh3_64;

use super::manifest::{Hash, Manifest, OutputFolder, format_hash};
use crate::discover::is_model;
use crate::failure::{Failure, Outcome};

/// Every output format names its generator within this many bytes of its start.
const GENERATOR_SEARCH_LENGTH: usize = 256;

/// Removes the manifest's leftovers from the disk and from the manifest, and returns the paths of the removed files.
///
/// A leftover is kept while it is one of the `sources`, or while a model refers to it. The models that count are the
/// sources, those in the output folder, and the manifest's users.
pub(super) fn remove_unused(
    folder: &OutputFolder,
    Manifest { leftovers, users, .. }: &mut Manifest,
    sources: &[PathBuf],
) -> Outcome<Vec<PathBuf>> {
    if leftovers.is_empty() {
        return Ok(Vec::new());
    }
    // Main files are removed first, so that the search for references finds only the models that remain.
    let mut in_use: HashSet<PathBuf> = sources.iter().filter_map(|source| source.canonicalize().ok()).collect();
    let mut removed = remove_matching(folder, leftovers, |path| is_model(path) && !contains(&in_use, path))?;
    if !leftovers.is_empty() {
        let roots = users.iter().map(|user| folder.canonical.join(user)).chain([folder.canonical.clone()]);
        let models = roots.flat_map(WalkDir::new).flatten().map(DirEntry::into_path).filter(|path| is_model(path));
        in_use.extend(models.chain(sources.iter().cloned()).flat_map(|model| References::files_of(&model)));
        removed.extend(remove_matching(folder, leftovers, |path| !contains(&in_use, path))?);
    }
    removed.sort();
    Ok(removed)
}

fn remove_matching(
    folder: &OutputFolder,
    leftovers: &mut BTreeMap<String, Hash>,
    is_unused: impl Fn(&Path) -> bool,
) -> Outcome<Vec<PathBuf>> {
    let unused = leftovers.extract_if(.., |name, _| is_unused(&folder.path.join(name)));
    unused.filter_map(|(name, hash)| remove_file(folder, &name, hash).transpose()).collect()
}

/// Removes a file, and the folders that this leaves empty. A file that was edited since it was written is kept.
fn remove_file(folder: &OutputFolder, name: &str, hash: Hash) -> Outcome<Option<PathBuf>> {
    let file = folder.path.join(name);
    let is_inside = file.canonicalize().is_ok_and(|path| path.is_file() && path.starts_with(&folder.canonical));
    let is_our_output = |bytes: Vec<u8>| match hash {
        Some(_) => hash == format_hash(xxh3_64(&bytes)),
        None => {
            let start = &bytes[..bytes.len().min(GENERATOR_SEARCH_LENGTH)];
            String::from_utf8_lossy(start).contains(env!("CARGO_PKG_NAME"))
        }
    };
    if !is_inside || !fs::read(&file).is_ok_and(is_our_output) {
        return Ok(None);
    }
    fs::remove_file(&file).map_err(|error| Failure::at(&file, format_args!("cannot be removed: {error}")))?;
    _ = file.ancestors().skip(1).take_while(|ancestor| *ancestor != folder.path).try_for_each(fs::remove_dir);
    Ok(Some(file))
}

fn contains(canonical_paths: &HashSet<PathBuf>, path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| canonical_paths.contains(&path))
}
