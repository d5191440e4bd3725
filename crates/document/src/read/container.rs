//! Finding and parsing the JSON of a `.gltf` or a GLB.

use serde_path_to_error::Segment;

use super::{Source, ensure};
use crate::{Bytes, Error, Result, Warnings, schema};

const HEADER_SIZE: u64 = 12;
const CHUNK_HEADER_SIZE: u64 = 8;
const JSON_CHUNK: u32 = u32::from_le_bytes(*b"JSON");
const BINARY_CHUNK: u32 = u32::from_le_bytes(*b"BIN\0");

/// Files that people mistake for glTF, by their first bytes.
const IMPOSTORS: [(&[u8], &str); 6] = [
    (b"version https://git-lfs", "this is a Git LFS pointer, not the model; run `git lfs pull`"),
    (b"Kaydara FBX Binary", "this is an FBX file; export it as glTF first"),
    (b"; FBX", "this is an FBX file; export it as glTF first"),
    (b"BLENDER", "this is a Blender file; export it as glTF first"),
    (b"PK\x03\x04", "this is a ZIP archive; unpack it first"),
    (b"\x1f\x8b", "this is a gzip file; unpack it first"),
];

/// The text and, in a GLB, the binary chunk.
pub(super) fn open(source: Source, warnings: &mut Warnings) -> Result<(Bytes, Option<Source>)> {
    let start = read(&source, 0, source.size().min(32))?;
    if let Some((_, advice)) = IMPOSTORS.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(Error::new(advice));
    }
    let (text, binary) = if start.starts_with(b"glTF") { split_glb(&source, warnings)? } else { (source, None) };
    Ok((text.read().map_err(Error::new)?, binary))
}

fn read(source: &Source, offset: u64, len: u64) -> Result<Bytes> {
    part(source, offset, len)?.read().map_err(Error::new)
}

fn part(source: &Source, offset: u64, len: u64) -> Result<Source> {
    let truncated = || format!("the file is truncated: it has {} bytes and needs {}", source.size(), offset + len);
    source.slice(offset, len).ok_or_else(|| Error::at(format!("byte {offset}"), truncated()))
}

fn words<const N: usize>(source: &Source, offset: u64) -> Result<[u32; N]> {
    let bytes = read(source, offset, 4 * N as u64)?;
    Ok(std::array::from_fn(|index| u32::from_le_bytes(bytes.as_chunks().0[index])))
}

fn split_glb(source: &Source, warnings: &mut Warnings) -> Result<(Source, Option<Source>)> {
    let [_, version, length] = words(source, 0)?;
    ensure(version == 2, "byte 4", || format!("this is a GLB of version {version}; only glTF 2.0 is supported"))?;
    let end = part(source, 0, length.into())?.size();
    let (mut json, mut binary) = (None, None);
    let mut offset = HEADER_SIZE;
    while offset + CHUNK_HEADER_SIZE <= end {
        let [length, kind] = words(source, offset)?;
        let chunk = part(source, offset + CHUNK_HEADER_SIZE, length.into())?;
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

pub(super) fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

pub(super) fn parse_json(text: &str) -> Result<schema::Root> {
    let text = text.trim_end_matches('\0');
    if !is_json(text) {
        return Err(Error::new(if text.is_empty() {
            "the file is empty"
        } else {
            "this is not a glTF, GLB or OBJ file"
        }));
    }
    let root: schema::Root = serde_json::from_str(text).map_err(|error| explain(text, error))?;
    check_version(&root.asset)?;
    Ok(root)
}

fn check_version(asset: &schema::Asset) -> Result<()> {
    let version = asset.min_version.as_ref().unwrap_or(&asset.version);
    let supported = if asset.min_version.is_some() { version == "2.0" } else { version.split('.').next() == Some("2") };
    ensure(supported, "/asset/version", || format!("this is glTF {version}; only glTF 2.0 is supported"))
}

/// Parses again, slowly, to say where the error is.
fn explain(text: &str, error: serde_json::Error) -> Error {
    #[derive(serde::Deserialize)]
    struct Nodes {
        #[serde(rename = "nodes")]
        _one_by_one: Vec<schema::Node>,
    }
    #[derive(serde::Deserialize)]
    struct Header {
        asset: schema::Asset,
    }
    if let Ok(Err(wrong_version)) = serde_json::from_str(text).map(|header: Header| check_version(&header.asset)) {
        return wrong_version;
    }
    let traced = trace::<schema::Root>(text).filter(|(place, _)| place != "/nodes").or_else(|| trace::<Nodes>(text));
    let (place, error) = traced.unwrap_or((String::new(), error));
    let problem = if error.is_data() { error.to_string() } else { format!("invalid JSON: {error}") };
    if place.is_empty() { Error::new(problem) } else { Error::at(place, problem) }
}

/// The JSON pointer at which parsing fails, and why.
fn trace<T: serde::de::DeserializeOwned>(text: &str) -> Option<(String, serde_json::Error)> {
    let traced = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text)).err()?;
    let step = |segment: &Segment| match segment {
        Segment::Seq { index } => format!("/{index}"),
        Segment::Map { key } => format!("/{key}"),
        Segment::Enum { .. } | Segment::Unknown => String::new(),
    };
    Some((traced.path().iter().map(step).collect(), traced.into_inner()))
}
