//! The names that an output's files fall back to when their first choice is taken.

use std::path::{Path, PathBuf};

use gltfpack_optimize::export::names::{file_name_hash, with_hash};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Returns the paths for the file of a level or a clip, in order of preference: `scene.lod1.glb`, `scene.lod1-2.glb` and so on.
pub(super) fn model_paths(wanted: &Path) -> impl Iterator<Item = PathBuf> {
    let numbered = (2..).map(move |number: usize| {
        let mut name = wanted.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        wanted.with_file_name(name).with_added_extension(wanted.extension().unwrap_or_default())
    });
    [wanted.to_owned()].into_iter().chain(numbered)
}

/// Returns the names for an image of the model `main` whose own name is taken.
///
/// Their hash covers both the content and the name of `main`, so a later run can tell which output the file belongs to.
pub(super) fn owned_names(main: &Path, name: &str, bytes: &[u8]) -> impl Iterator<Item = String> + use<> {
    let hash = xxh3_64_with_seed(bytes, file_name_hash(main));
    let name = PathBuf::from(name);
    (0..).map(move |retry| with_hash(&name, hash.wrapping_add(retry)))
}

/// Returns whether `name` is the first of the [`owned_names`] for the content that `read` gives.
pub(super) fn is_owned_name(main: &Path, name: &str, read: impl FnOnce() -> Option<Vec<u8>>) -> bool {
    let digits = name.rsplit('.').nth(1).filter(|digits| digits.len() == 16);
    let hash = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
    hash.is_some_and(|hash| read().is_some_and(|bytes| xxh3_64_with_seed(&bytes, file_name_hash(main)) == hash))
}
