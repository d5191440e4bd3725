//! Finding and parsing the JSON of a `.gltf` or a GLB.

use encoding_rs::UTF_8;
use serde::Deserialize;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::prescan::prescan;
use super::{Limits, Source, ensure};
use crate::schema::Coerce;
use crate::schema::coerce::BAD_PROPERTY;
use crate::{Bytes, Error, Result, Warnings, json, schema};

const GLB_MAGIC: &[u8] = b"glTF";
const HEADER_SIZE: u64 = 12;
const CHUNK_HEADER_SIZE: u64 = 8;
const JSON_CHUNK: u32 = u32::from_le_bytes(*b"JSON");
const BINARY_CHUNK: u32 = u32::from_le_bytes(*b"BIN\0");

/// Returns whether a file starts as a GLB or a JSON object does. Only the first bytes are read.
///
/// # Errors
/// Fails if the bytes cannot be read.
pub fn is_gltf(source: &Source) -> Result<bool> {
    let mut len = 64;
    loop {
        let prefix = source.read_prefix(len)?;
        // The decoder follows a byte order mark. Every legacy encoding agrees with UTF-8 on whitespace and the brace.
        let (text, ..) = UTF_8.decode(&prefix);
        if !text.trim_start().is_empty() || len >= source.size() {
            return Ok(prefix.starts_with(GLB_MAGIC) || is_json(&text));
        }
        // JSON may start with any amount of whitespace.
        len *= 16;
    }
}

/// Returns the JSON of a file and, if it is a GLB, its binary chunk.
pub(super) fn open(source: Source, warnings: &mut Warnings) -> Result<(Bytes, Option<Source>)> {
    let is_glb = *source.read_prefix(GLB_MAGIC.len() as u64)? == *GLB_MAGIC;
    let (json, binary) = if is_glb { split_glb(&source, warnings)? } else { (source, None) };
    Ok((json.read_shared()?, binary))
}

fn part(source: &Source, offset: u64, len: u64) -> Result<Source> {
    let truncated = || format!("the file is truncated: it has {} bytes and needs {}", source.size(), offset + len);
    source.slice(offset, len).ok_or_else(|| Error::at(format!("byte {offset}"), truncated()))
}

fn words<const N: usize>(source: &Source, offset: u64) -> Result<[u32; N]> {
    let bytes = part(source, offset, 4 * N as u64)?.read()?;
    Ok(std::array::from_fn(|index| u32::from_le_bytes(bytes.as_chunks().0[index])))
}

fn split_glb(source: &Source, warnings: &mut Warnings) -> Result<(Source, Option<Source>)> {
    let [_, version, length] = words(source, 0)?;
    ensure(version == 2, "byte 4", || format!("this is a GLB of version {version}; only glTF 2.0 is supported"))?;
    // Padding may be counted and not written, or written and not counted.
    let clipped = |end: u64| if end.saturating_sub(source.size()) < 4 { end.min(source.size()) } else { end };
    let end = part(source, 0, clipped(length.into()))?.size();
    let mut json = None;
    let mut binary = None;
    let mut offset = HEADER_SIZE;
    while offset + CHUNK_HEADER_SIZE <= end {
        let aligned = offset.next_multiple_of(4);
        if aligned != offset && words(source, aligned).is_ok_and(|[_, kind]| kind == BINARY_CHUNK) {
            offset = aligned;
        }
        let [length, kind] = words(source, offset)?;
        let start = offset + CHUNK_HEADER_SIZE;
        let chunk = part(source, start, clipped(start + u64::from(length)) - start)?;
        match kind {
            JSON_CHUNK if json.is_none() => json = Some(chunk),
            BINARY_CHUNK if binary.is_none() => binary = Some(chunk),
            0 if length == 0 => break, // Zeros that pad the file.
            _ => warnings.add("glb-chunk", format_args!("byte {offset}: an unknown GLB chunk was dropped")),
        }
        offset += CHUNK_HEADER_SIZE + u64::from(length);
    }
    Ok((json.ok_or_else(|| Error::at(format!("byte {HEADER_SIZE}"), "the GLB has no JSON chunk"))?, binary))
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

/// Calls [`parse_and_repair`] and discards the warnings.
pub(super) fn parse_json(text: &str, limits: &Limits) -> Result<schema::Root> {
    parse_and_repair(text, limits, &mut Warnings::default())
}

/// Parses the JSON of a glTF, and repairs the values that have the wrong type.
pub(super) fn parse_and_repair(text: &str, limits: &Limits, warnings: &mut Warnings) -> Result<schema::Root> {
    let text = text.trim_end_matches(['\0', '\x1a', ' ', '\t', '\r', '\n']);
    if !is_json(text) {
        return Err(Error::input(if text.is_empty() { "the file is empty" } else { "this is not a glTF or GLB file" }));
    }
    let parallel = parse_nodes_in_parallel(text, &prescan(text, limits)?);
    let parsed = parallel.map_or_else(|| json::parse(text), Ok);
    let mut root = parsed.or_else(|error| parse_leniently(text, &error, warnings))?;
    check_version(&root.asset)?;
    root.coerce_untyped(warnings);
    Ok(root)
}

/// Parses the nodes in parallel with each other and with the rest of the JSON. Returns `None` on any error, or if there
/// are too few nodes to justify copying the rest.
fn parse_nodes_in_parallel(text: &str, node_bounds: &[usize]) -> Option<schema::Root> {
    let (&start, &end) = node_bounds.first().zip(node_bounds.last())?;
    if end - start < text.len() / 4 {
        return None;
    }
    let (root, nodes) = rayon::join(
        || json::parse(&[&text[..start], &text[end..]].concat()).ok(),
        || schema::Nodes::parse(text, node_bounds),
    );
    // Anything that remains in the array is not a node.
    let root: schema::Root = root.filter(|root: &schema::Root| root.nodes.0.is_empty())?;
    Some(schema::Root { nodes: nodes?, ..root })
}

fn check_version(asset: &schema::Asset) -> Result<()> {
    let (place, version, is_supported) = match asset.min_version.as_deref().filter(|minimum| !minimum.is_empty()) {
        Some(minimum) => ("/asset/minVersion", minimum, matches!(minimum, "2" | "2.0" | "2.0.0")),
        None => ("/asset/version", &*asset.version, asset.version.split('.').next() == Some("2")),
    };
    ensure(is_supported, place, || format!("this is glTF {version}; only glTF 2.0 is supported"))
}

/// Parses text that failed with `error` again, through a tree that can be repaired. This is slow, but valid files never
/// need it.
fn parse_leniently(text: &str, error: &serde_json::Error, warnings: &mut Warnings) -> Result<schema::Root> {
    let mut parser = json::parser(text);
    let mut tree: Value = parse_traced(&mut parser)?;
    parser.end().map_err(|error| Error::invalid("invalid JSON", error))?;
    if is_gltf_1(&tree) {
        return Err(Error::input("this is glTF 1.0; only glTF 2.0 is supported"));
    }
    let mut repairs = Warnings::default();
    schema::Root::coerce(&mut tree, &"", &mut repairs);
    // If nothing needed repair, the error was a duplicate key. The tree keeps the later value, as JavaScript does.
    if repairs.is_empty() {
        repairs.add(BAD_PROPERTY, format_args!("{error}; the later value is used"));
    }
    warnings.append(repairs);
    parse_traced(tree)
}

/// glTF 1.0 has objects where 2.0 has arrays, and need not state its version.
fn is_gltf_1(root: &Value) -> bool {
    match &root["asset"]["version"] {
        Value::Null => ["meshes", "nodes", "scenes"].iter().any(|&key| root[key].is_object()),
        version => version.to_string().trim_start_matches('"').starts_with(['0', '1']),
    }
}

/// An error names the JSON pointer at which parsing fails.
fn parse_traced<'a, T: Deserialize<'a>>(json: impl serde::Deserializer<'a, Error = serde_json::Error>) -> Result<T> {
    serde_path_to_error::deserialize(json).map_err(|traced| {
        let step = |segment: &Segment| match segment {
            Segment::Seq { index } => format!("/{index}"),
            Segment::Map { key } => format!("/{key}"),
            Segment::Enum { .. } | Segment::Unknown => String::new(),
        };
        let place: String = traced.path().iter().map(step).collect();
        let error = traced.into_inner();
        let error = if error.is_data() {
            Error::input(&error).with_source(error)
        } else {
            Error::invalid("invalid JSON", error)
        };
        if place.is_empty() { error } else { error.with_place(place) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parallel_node_parsing_matches_sequential_parsing() {
        let node = r#"{"name":"}],{\"nodes\":[","extras":{"nodes":[{}]},"children":[1],"translation":[1,2,3]}"#;
        for (members, is_separate) in [
            (r#""nodes":[N,N],"scenes":[{"nodes":[0]}]"#, true),
            ("\"extras\":\"nodes\",\"cameras\":[{}],\"nodes\" : [ N\r\n,\tN ] ", true),
            (r#""n\u006fdes":[N,N]"#, false),
            (r#""nodes":[N N]"#, false),
            (r#""nodes":[,N,N]"#, false),
            (r#""nodes":[N,N,]"#, false),
            (r#""nodes":[N,N 1]"#, false),
            (r#""nodes":[N,null,N]"#, false),
            (r#""nodes":[N,N],"nodes":[N]"#, false),
            (r#""nodes":{"a":[N,N],"b":N}"#, false),
        ] {
            let text = format!(r#"{{"asset":{{"version":"2.0"}},{}}}"#, members.replace('N', node));
            let parallel = parse_nodes_in_parallel(&text, &prescan(&text, &Limits::default()).unwrap());
            assert_eq!(parallel, is_separate.then(|| json::parse(&text).unwrap()), "{members}");
        }
    }
}
