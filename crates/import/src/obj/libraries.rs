//! Finding and loading the MTL libraries of an OBJ.

use std::io;

use encoding_rs::Encoding;
use foldhash::{HashMap, HashSet};
use gltfpack_document::importer::{SourceKey, decode_text, open_referenced};
use gltfpack_document::{Error, ErrorKind, Resolver, Result, Source, Warnings};

use super::mtl::{Definition, Location};
use super::text::{excerpt, join_continued_lines, lines, split_keyword, without_comment};

/// Path suffixes longer than this many bytes are not tried.
const MAX_SUFFIX_LEN: usize = 260;

/// This holds the materials that the libraries of an OBJ define.
pub(super) struct Libraries<'a> {
    resolver: &'a dyn Resolver,
    /// If the OBJ has a legacy encoding, it is used instead of detection for a library that is not Unicode.
    encoding: Option<&'static Encoding>,
    /// This is false if any library was not found.
    pub(super) is_complete: bool,
    requested: HashSet<String>,
    /// These files have been parsed. Several paths may lead to one file, and keeping its source keeps its key unique.
    files: HashMap<SourceKey, Source>,
    /// The key is the whole text of the `newmtl` statement.
    definitions: HashMap<String, Definition>,
    /// This maps a name without its trailing comment to the key in `definitions`.
    commented: HashMap<String, String>,
}

impl<'a> Libraries<'a> {
    pub(super) fn new(resolver: &'a dyn Resolver, encoding: Option<&'static Encoding>) -> Self {
        Self {
            resolver,
            encoding,
            is_complete: true,
            requested: HashSet::default(),
            files: HashMap::default(),
            definitions: HashMap::default(),
            commented: HashMap::default(),
        }
    }

    /// Loads the libraries of an `mtllib` statement. `names` is one name, which may contain spaces, or several.
    pub(super) fn load(&mut self, names: &str, line: usize, warnings: &mut Warnings) -> Result<()> {
        if !self.requested.insert(names.to_owned()) {
            return Ok(());
        }
        let place = format!("line {line}");
        let several = without_comment(names).split_ascii_whitespace();
        let are_several = several.clone().all(|name| name.trim_matches('"').to_ascii_lowercase().ends_with(".mtl"));
        let mut open = |name| (name, find(self.resolver, "", name, &place, warnings));
        let found = match open(names) {
            (_, Err(_)) if are_several => several.map(open).collect(),
            whole => vec![whole],
        };
        for (name, outcome) in found {
            match outcome {
                Ok((_, source)) if self.files.contains_key(&source.key()) => {}
                Ok((path, source)) => {
                    let bytes = source
                        .read_shared()
                        .map_err(|error| Error::io(format!("cannot read {path:?}"), error).with_place(&place))?;
                    let (text, _) = decode_text(&bytes, self.encoding);
                    self.parse(path, &text, warnings)?;
                    self.files.insert(source.key(), source);
                }
                Err(error) if is_refusal(&error) => return Err(refusal(name, error).with_place(place)),
                Err(error) => {
                    self.is_complete = false;
                    let problem = cannot_read(name, &error);
                    warnings.add("missing-material", format_args!("{problem}; its materials are white"));
                }
            }
        }
        Ok(())
    }

    fn parse(&mut self, library: String, text: &str, warnings: &mut Warnings) -> Result<()> {
        let mut current = &mut Definition::default();
        let mut place = Location { library, line: 0 };
        for (keyword, arguments) in lines(&join_continued_lines(text)).map(split_keyword) {
            place.line += 1;
            if !keyword.eq_ignore_ascii_case("newmtl") {
                current.apply(keyword, arguments, &place, warnings).map_err(|problem| Error::at(&place, problem))?;
                continue;
            }
            if has_invalid_characters(arguments) && self.definitions.contains_key(arguments) {
                let problem =
                    format!("this name cannot be distinguished from an earlier one{}", encoding_hint(arguments));
                return Err(Error::at(place, problem));
            }
            if without_comment(arguments) != arguments {
                self.commented.insert(without_comment(arguments).to_owned(), arguments.to_owned());
            }
            current = self.definitions.entry(arguments.to_owned()).insert_entry(Definition::default()).into_mut();
        }
        Ok(())
    }

    /// Returns the name and the definition of the material that a `usemtl` statement refers to. A `#` is part of the
    /// name if the library has it too.
    pub(super) fn resolve<'n>(&self, written: &'n str, warnings: &mut Warnings) -> (&'n str, Option<&Definition>) {
        if let Some(definition) = self.definitions.get(written) {
            return (written, Some(definition));
        }
        let name = without_comment(written);
        let found = self.definitions.get(name).or_else(|| self.definitions.get(self.commented.get(name)?));
        if found.is_some() || name != written {
            warnings.add("stray-text", format_args!("the comment after the material name {name:?} was ignored"));
        }
        (name, found)
    }
}

pub(super) fn has_invalid_characters(name: &str) -> bool {
    name.contains(char::REPLACEMENT_CHARACTER)
}

fn encoding_hint(name: &str) -> &'static str {
    if has_invalid_characters(name) {
        "; the name is in no known encoding, so save the OBJ and its MTL as UTF-8"
    } else {
        ""
    }
}

pub(super) fn cannot_read(name: &str, error: &dyn std::fmt::Display) -> String {
    format!("cannot read {:?}: {error}{}", without_comment(name), encoding_hint(name))
}

/// Returns whether a file may not be read, for example because it is outside the model's folder. The user can allow it,
/// so this is an error although a missing file is only a warning.
pub(super) fn is_refusal(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

/// Returns the error for a file that may not be read.
pub(super) fn refusal(name: &str, source: io::Error) -> Error {
    Error::new(ErrorKind::Io, cannot_read(name, &source)).with_source(source)
}

/// Opens the file that a statement names, and returns its path. A `#` starts a comment unless the file has it too.
pub(super) fn find(
    resolver: &dyn Resolver,
    folder: &str,
    written: &str,
    place: &dyn std::fmt::Display,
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
    let open = |path: String| open_referenced(resolver, &path).map(|source| (path, source));
    let whole = open(if path.starts_with('/') { path.clone() } else { format!("{folder}{path}") });
    whole.or_else(|error| suffixes.filter_map(|end| open(format!("{folder}{end}")).ok()).next().ok_or(error))
}
