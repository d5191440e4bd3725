//! Finds the files that a glTF references, without loading the model.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde_json::value::RawValue;

use super::Folder;
use crate::read::uri;
use crate::text::decode_text;
use crate::uri::path_to_uri;

/// These properties of the root can contain URIs.
const URI_PARENTS: [&str; 3] = ["buffers", "images", "extensions"];
/// No extension nests a URI deeper than this.
const MAX_DEPTH: usize = 8;
/// This is the size of a GLB's header plus the header of its JSON chunk.
const GLB_PREFIX: usize = 20;
const FILE_LENGTH_AT: usize = 8;
const JSON_LENGTH_AT: usize = 12;

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// These are the generator and the external files that the JSON of a `.gltf` or a GLB names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct References {
    /// This is `asset.generator`, or empty if the file has none.
    pub generator: String,
    /// These are the percent-decoded paths of the files that buffers, images and extensions reference.
    pub paths: Vec<String>,
    /// This lists the path and the `byteLength` of each external buffer.
    pub buffers: Vec<(String, u64)>,
}

impl References {
    /// Reads the references from the JSON of `model`. They are empty if the file is missing or is not glTF.
    pub fn of(model: &Path) -> Self {
        let bytes = read_json(model).unwrap_or_default();
        let (text, _) = decode_text(&bytes, None);
        let root = parse_root(text.as_bytes());
        let file_paths = |uri: &RawValue| uri::file_paths(&parse::<String>(uri));
        let buffer = |buffer: Object| {
            let path = file_paths(buffer.get("uri")?).into_iter().next()?;
            Some((path, parse(buffer.get("byteLength")?)))
        };
        let asset: Object = member(&root, "asset");
        Self {
            generator: member(&asset, "generator"),
            paths: uris(&root).into_iter().flat_map(file_paths).collect(),
            buffers: member::<Vec<Object>>(&root, "buffers").into_iter().filter_map(buffer).collect(),
        }
    }

    /// Returns the canonical paths of the existing files that `model` references, in any folder. They are not opened.
    pub fn files_of(model: &Path) -> Vec<PathBuf> {
        let folder = Folder::beside(model);
        Self::of(model).paths.iter().filter_map(|path| folder.walk(path).ok()).map(|file| file.real).collect()
    }

    /// Rewrites the URIs in the output of [`write`](crate::write()). `renames` pairs old and new percent-decoded paths.
    pub fn rename(main: &[u8], renames: &[(String, String)]) -> Vec<u8> {
        let quoted = |path: &str| format!("\"{}\"", path_to_uri(path));
        let renames: HashMap<_, _> = renames.iter().map(|(old, new)| (quoted(old), quoted(new))).collect();
        let glb_json = glb_json_length(main).and_then(|length| main.get(GLB_PREFIX..GLB_PREFIX + length));
        let json = glb_json.unwrap_or(main);
        let offset = |part: &[u8]| part.as_ptr().addr() - main.as_ptr().addr();

        let mut uris: Vec<&str> = uris(&parse_root(json)).into_iter().map(RawValue::get).collect();
        uris.sort_by_key(|uri| uri.as_ptr());
        let mut renamed = Vec::with_capacity(main.len());
        let mut copied = 0;
        for (old, new) in uris.into_iter().filter_map(|uri| Some((uri.as_bytes(), renames.get(uri)?))) {
            renamed.extend([&main[copied..offset(old)], new.as_bytes()].concat());
            copied = offset(old) + old.len();
        }
        let json_end = offset(json) + json.len();
        renamed.extend(&main[copied..json_end]);
        if glb_json.is_some() {
            // Metadata needs the binary chunk to keep its alignment to eight bytes.
            let padding = json_end.wrapping_sub(renamed.len()) % 8;
            renamed.resize(renamed.len() + padding, b' ');
            let json_length = renamed.len() - GLB_PREFIX;
            renamed.extend(&main[json_end..]);
            for (at, length) in [(FILE_LENGTH_AT, renamed.len()), (JSON_LENGTH_AT, json_length)] {
                renamed[at..at + 4].copy_from_slice(&(length as u32).to_le_bytes());
            }
        }
        renamed
    }
}

fn glb_json_length(file: &[u8]) -> Option<usize> {
    let length = file.get(JSON_LENGTH_AT..).filter(|_| file.starts_with(b"glTF"))?.first_chunk()?;
    Some(u32::from_le_bytes(*length) as usize)
}

/// This does not use the thread pool, since callers hold locks.
fn read_json(model: &Path) -> Option<Vec<u8>> {
    let size = model.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
    let file = File::open(model).ok()?;
    let mut bytes = Vec::new();
    (&file).take(GLB_PREFIX as u64).read_to_end(&mut bytes).ok()?;
    let chunk_length = glb_json_length(&bytes);
    if chunk_length.is_some() {
        bytes.clear();
    } else if bytes.trim_ascii_start().first().is_some_and(|&first| first.is_ascii_graphic() && first != b'{') {
        return None;
    }
    file.take(chunk_length.map_or(size, |length| length as u64)).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Whatever follows the root, such as padding, is ignored.
fn parse_root(json: &[u8]) -> Object<'_> {
    serde_json::Deserializer::from_slice(json).into_iter().next().and_then(Result::ok).unwrap_or_default()
}

/// Parses a value, or returns the default if it has another type.
fn parse<'a, T: serde::Deserialize<'a> + Default>(value: &'a RawValue) -> T {
    serde_json::from_str(value.get()).unwrap_or_default()
}

fn member<'a, T: serde::Deserialize<'a> + Default>(object: &Object<'a>, key: &str) -> T {
    object.get(key).map(|value| parse(value)).unwrap_or_default()
}

fn uris<'a>(root: &Object<'a>) -> Vec<&'a RawValue> {
    let mut found = Vec::new();
    URI_PARENTS
        .iter()
        .filter_map(|key| root.get(*key))
        .for_each(|parent| collect_uris(parent, false, MAX_DEPTH, &mut found));
    found
}

/// `is_uri` tells whether the nearest key above `value` is that of a URI.
fn collect_uris<'a>(value: &'a RawValue, is_uri: bool, depth: usize, found: &mut Vec<&'a RawValue>) {
    match (value.get().bytes().next(), depth.checked_sub(1)) {
        (Some(b'"'), _) if is_uri => found.push(value),
        (Some(b'['), Some(depth)) => {
            parse::<Vec<_>>(value).into_iter().for_each(|item| collect_uris(item, is_uri, depth, found));
        }
        (Some(b'{'), Some(depth)) => {
            for (key, member) in parse::<Object>(value).into_iter().filter(|(key, _)| key != "extras") {
                collect_uris(member, uri::is_key(&key), depth, found);
            }
        }
        _ => {}
    }
}
