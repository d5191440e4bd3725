//! Embeds the files that extensions reference, so that the output is complete wherever it is written.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashSet;
use serde_json::Value;

use super::uri::{self, Resource};
use super::{Limits, Resolver, Source, SourceKey};
use crate::extensions::{self, FileRule};
use crate::{BufferView, Bytes, Document, Error, JsonMap, Result, Warnings, json};

/// These file types reference other files by relative paths, which do not work from a data URI.
const FILES_WITH_REFERENCES: [&str; 7] = ["gltf", "glxf", "obj", "mpd", "m3u8", "html", "htm"];

pub(super) fn embed(
    document: &mut Document,
    resolver: &dyn Resolver,
    limits: &Limits,
    warnings: &mut Warnings,
) -> Result<()> {
    let mut embedder = Embedder {
        resolver,
        limits,
        warnings,
        first_view: document.views.len(),
        views: Vec::new(),
        sources: Vec::new(),
        files: HashSet::default(),
        stored: 0,
        embedded: 0,
    };
    let mut result = Ok(());
    document.retain_extensions(|owner, name, value| {
        let place = || format!("{owner}/extensions/{name}");
        if result.is_ok() {
            result = match (extensions::find(name), value) {
                (Some(row), Value::Object(json)) => {
                    row.files.iter().try_for_each(|rule| embedder.by_rule(rule, json, &place()))
                }
                (_, value) => embedder.as_data_uris(value, &place),
            };
        }
        true
    });
    document.views.0.extend(embedder.views);
    result
}

struct Embedder<'a> {
    resolver: &'a dyn Resolver,
    limits: &'a Limits,
    warnings: &'a mut Warnings,
    /// The first of `views` gets this index.
    first_view: usize,
    views: Vec<BufferView>,
    /// The sources are kept alive so that their keys in `files` stay unique.
    sources: Vec<Source>,
    files: HashSet<SourceKey>,
    /// This is the size of all files, each counted once.
    stored: u64,
    /// This is the size of all files, each counted once for every reference.
    embedded: u64,
}

impl Embedder<'_> {
    fn by_rule(&mut self, rule: &FileRule, extension: &mut JsonMap, place: &str) -> Result<()> {
        match *rule {
            FileRule::View { path, mime_type, path_key } => {
                let mut result = Ok(());
                json::select_mut(extension, path, &mut |parent| {
                    if let (Value::Object(parent), Ok(())) = (parent, &result) {
                        result = self.as_view(parent, mime_type, path_key, place);
                    }
                });
                result
            }
            FileRule::Json { uri_key, key } => {
                let Some((bytes, path)) = self.read(extension.get(uri_key), place)? else { return Ok(()) };
                let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
                let content: JsonMap = serde_json::from_slice(text).map_err(|error| {
                    Error::invalid(format!("{path:?} is not a JSON object"), error).with_place(place)
                })?;
                extension.shift_remove(uri_key);
                extension.entry(key).or_insert(content.into());
                Ok(())
            }
        }
    }

    fn as_view(&mut self, parent: &mut JsonMap, mime_type: &str, path_key: Option<&str>, place: &str) -> Result<()> {
        let Some((bytes, path)) = self.read(parent.get("uri"), place)? else { return Ok(()) };
        parent.shift_remove("uri");
        parent.insert("bufferView".to_owned(), (self.first_view + self.views.len()).into());
        parent.insert("mimeType".to_owned(), mime_type.into());
        parent.extend(path_key.map(|key| (key.to_owned(), path.into())));
        self.views.push(BufferView { bytes: Some(bytes), ..BufferView::default() });
        Ok(())
    }

    /// Embeds the files of an unknown extension as data URIs. By glTF's conventions, the key of a URI identifies it as
    /// one.
    fn as_data_uris(&mut self, value: &mut Value, place: &dyn Fn() -> String) -> Result<()> {
        let members = match value {
            Value::Object(members) => members,
            Value::Array(items) => return items.iter_mut().try_for_each(|item| self.as_data_uris(item, place)),
            _ => return Ok(()),
        };
        let mime_type = members.get("mimeType").and_then(Value::as_str).filter(|name| !name.contains([',', '#']));
        let mime_type = &mime_type.unwrap_or("application/octet-stream").to_owned();
        for (key, member) in members.iter_mut().filter(|(key, _)| *key != "extras") {
            if uri::is_key(key) {
                let uris = match &mut *member {
                    Value::Array(items) => &mut items[..],
                    single => std::slice::from_mut(single),
                };
                uris.iter_mut().try_for_each(|uri| self.as_data_uri(uri, mime_type, place))?;
            }
            self.as_data_uris(member, place)?;
        }
        Ok(())
    }

    fn as_data_uri(&mut self, uri: &mut Value, mime_type: &str, place: &dyn Fn() -> String) -> Result<()> {
        let Some(kind) = uri.as_str().and_then(relative_file_extension) else { return Ok(()) };
        if FILES_WITH_REFERENCES.iter().any(|other| other.eq_ignore_ascii_case(kind)) {
            let problem = "may reference other files, so it is not embedded and must be copied beside the output";
            self.warnings.add("file-linked", format_args!("{}: {uri} {problem}", place()));
        } else if let Some((bytes, _)) = self.read(Some(uri), &place())? {
            *uri = format!("data:{mime_type};base64,{}", BASE64_STANDARD.encode(&*bytes)).into();
        }
        Ok(())
    }

    /// Returns the content and the path of a file, or `None` if the URI is inline, remote, or of a missing file.
    fn read(&mut self, uri: Option<&Value>, place: &str) -> Result<Option<(Bytes, String)>> {
        let Some(uri) = uri.and_then(Value::as_str) else { return Ok(None) };
        let problem = match uri::resolve(uri, self.resolver) {
            Ok(Resource::Inline { .. } | Resource::Remote(_)) => return Ok(None),
            Ok(Resource::File { source, path }) if source.size() > 0 => {
                self.count(&source, place)?;
                let unreadable = |error| Error::io(format!("cannot read {path:?}"), error).with_place(place);
                return Ok(Some((source.read_shared().map_err(unreadable)?, path)));
            }
            Ok(Resource::File { path, .. }) => format!("{path:?} is empty"),
            Err(error) if uri::is_refusal(&error) => return Err(error.with_place(place)),
            Err(error) => error.to_string(),
        };
        self.warnings.add("file-missing", format_args!("{place}: {problem}; the URI was kept"));
        Ok(None)
    }

    /// Charges a file to the limits, since a small model can reference one large file many times.
    fn count(&mut self, source: &Source, place: &str) -> Result<()> {
        if self.files.insert(source.key()) {
            self.stored = self.stored.saturating_add(source.size());
            self.sources.push(source.clone());
        }
        self.embedded = self.embedded.saturating_add(source.size());
        self.limits.check_growth(place, self.embedded, self.stored)
    }
}

/// Returns the file extension of a URI that is a relative path. Other URIs may be mere identifiers.
fn relative_file_extension(uri: &str) -> Option<&str> {
    let is_relative = !uri.starts_with(['/', '#']) && !uri.contains(':');
    Path::new(uri).extension().filter(|_| is_relative)?.to_str()
}
