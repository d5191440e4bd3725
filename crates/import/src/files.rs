//! Finds the libraries and images that a model names.

use std::fmt::Display;
use std::io;

use gltfpack_document::importer::open_referenced;
use gltfpack_document::{Error, ErrorKind, Resolver, Source, Warnings};

use crate::text::{excerpt, without_comment};

/// Path suffixes longer than this many bytes are not tried.
const MAX_SUFFIX_LEN: usize = 260;
/// Asset stores move a model's images to this folder, and leave its paths as they were.
const IMAGE_FOLDER: &str = "textures";

pub(crate) fn has_invalid_characters(name: &str) -> bool {
    name.contains(char::REPLACEMENT_CHARACTER)
}

pub(crate) fn encoding_hint(name: &str) -> &'static str {
    if has_invalid_characters(name) {
        "; the name is in no known encoding, so save the model's files as UTF-8"
    } else {
        ""
    }
}

pub(crate) fn cannot_read(name: &str, error: &dyn Display) -> String {
    format!("cannot read {:?}: {error}{}", without_comment(name), encoding_hint(name))
}

/// Returns whether a file may not be read, for example because it is outside the model's folder. The user can allow it.
pub(crate) fn is_refusal(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

/// Returns the error for a file that may not be read.
pub(crate) fn refusal(name: &str, source: io::Error) -> Error {
    Error::new(ErrorKind::Io, cannot_read(name, &source)).with_source(source)
}

/// Opens the file that a model names, and returns its path. A `#` starts a comment unless the file has it too.
pub(crate) fn find(
    resolver: &dyn Resolver,
    folder: &str,
    written: &str,
    place: &dyn Display,
    warnings: &mut Warnings,
) -> io::Result<(String, Source)> {
    let name = without_comment(written);
    match find_by_suffix(resolver, folder, written) {
        Err(_) if name != written => find_by_suffix(resolver, folder, name).inspect(|_| {
            warnings.add("stray-text", format_args!("{place}: the comment after {:?} was ignored", excerpt(name)));
        }),
        outcome => outcome,
    }
}

/// Exporters write paths of the machine that they ran on, so ever shorter suffixes of the path are tried beside the
/// model.
fn find_by_suffix(resolver: &dyn Resolver, folder: &str, written: &str) -> io::Result<(String, Source)> {
    let path = written.trim_matches('"').replace('\\', "/");
    let suffixes = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
    let suffixes = suffixes.filter(|end| !end.starts_with('/') && end.len() <= MAX_SUFFIX_LEN);
    let moved = path.rsplit('/').take(1).map(|name| format!("{folder}{IMAGE_FOLDER}/{name}"));
    let mut others = suffixes.map(|end| format!("{folder}{end}")).chain(moved);
    let open = |path: String| open_referenced(resolver, &path).map(|source| (path, source));
    let whole = open(if path.starts_with('/') { path.clone() } else { format!("{folder}{path}") });
    whole.or_else(|error| others.find_map(|path| open(path).ok()).ok_or(error))
}
