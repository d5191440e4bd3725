//! Finding and loading the MTL libraries of an OBJ.

use encoding_rs::Encoding;
use foldhash::{HashMap, HashSet};
use gltfpack_document::importer::{SourceKey, decode_text};
use gltfpack_document::{Error, Resolver, Result, Source, Warnings};

use super::mtl::{Definition, Location};
use super::words::{join_continued_lines, split_keyword};
use crate::files::{cannot_read, encoding_hint, find, has_invalid_characters, is_refusal, refusal};
use crate::text::{lines, without_comment};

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
