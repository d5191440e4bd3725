//! Which files on disk are provably an earlier output of ours for the same main file.

use std::fs;
use std::path::Path;

use gltfpack_document::References;

use super::names;
use crate::{GENERATOR, GENERATOR_PREFIX};

/// The `asset.generator` of the file for a coarser level. Nothing in the main file names that file, so this is the proof
/// of whose it is.
pub(super) fn level_generator(main: &Path, level: usize) -> String {
    format!("{GENERATOR}{}", level_mark(main, level))
}

fn level_mark(main: &Path, level: usize) -> String {
    format!(", level {level} of {}", main.file_name().unwrap_or_default().display())
}

pub(super) fn is_own_level(path: &Path, main: &Path, level: usize) -> bool {
    let generator = References::of(path).generator;
    generator.starts_with(GENERATOR_PREFIX) && generator.ends_with(&level_mark(main, level))
}

/// The sidecars that the file at `model` names and that were written for it: buffers that are named after it and have the
/// length that it states, and files whose names hold the hash that ties them to `main`. An image under its own name may be
/// the user's original, so it never counts.
pub(super) fn own_sidecars(model: &Path, main: &Path) -> Vec<String> {
    let References { generator, paths, buffers, .. } = References::of(model);
    if !generator.starts_with(GENERATOR_PREFIX) {
        return Vec::new();
    }
    let size = |name: &str| {
        let entry = model.with_file_name(name).symlink_metadata().ok();
        entry.filter(fs::Metadata::is_file).map(|file| file.len())
    };
    let is_own_buffer =
        |(name, length): &(String, u64)| names::is_buffer_name(model, name) && size(name) == Some(*length);
    let is_own_resource = |name: &String| {
        let read = || size(name).and_then(|_| fs::read(model.with_file_name(name)).ok());
        names::confined(name) == *name && !passes_symlink(model, name) && names::is_owned_name(main, name, read)
    };
    let buffers = buffers.into_iter().filter(is_own_buffer).map(|(name, _)| name);
    buffers.chain(paths.into_iter().filter(is_own_resource)).collect()
}

/// Whether a folder on the way from `model` to its sidecar `name` is a symlink, which could lead anywhere.
pub(super) fn passes_symlink(model: &Path, name: &str) -> bool {
    let mut folders = Path::new(name).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    folders.any(|folder| model.with_file_name(folder).is_symlink())
}
