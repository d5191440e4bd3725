//! From a file to a checked [`Document`].

mod accessors;
mod buffers;
mod check;
mod clusters;
mod container;
mod draco;
mod extras;
mod images;
mod inventory;
mod obj;
mod objects;
mod opaque;
mod roots;
mod source;
mod uri;

use std::path::Path;

pub use inventory::Inventory;
pub use source::{Folder, Resolver, Source};

use crate::{Document, Error, Result, Warnings, schema};
use accessors::Accessors;
use buffers::Views;

/// The most that the accessors or the views of one file may claim to decode to.
const MAX_DECODED_BYTES: u64 = 8 << 30;

/// A document and what reading it turned up.
#[derive(Debug)]
#[non_exhaustive]
pub struct Input {
    /// Every link and range in it is valid.
    pub document: Document,
    /// Flaws that were repaired.
    pub warnings: Warnings,
}

/// Reads a `.gltf`, `.glb`, `.vrm` or `.obj` file and the files beside it that it names.
pub fn read_file(path: &Path) -> Result<Input> {
    let source = Source::open(path).map_err(Error::new);
    source.and_then(|source| read(source, &Folder::beside(path))).map_err(|error| error.in_file(path.display()))
}

/// Reads a glTF, a GLB or an OBJ, whichever `source` holds. Other files that it names come from `resolver`.
pub fn read(source: Source, resolver: &dyn Resolver) -> Result<Input> {
    let mut warnings = Warnings::default();
    let (bytes, binary_chunk) = container::open(source, &mut warnings)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let document = if !container::is_json(&text) && obj::is_obj(&text) {
        obj::read(&text, resolver, &mut warnings)?
    } else {
        let root = container::parse_json(&text)?;
        if malformed {
            warnings.add("text-encoding", "the JSON is not valid UTF-8; the bad characters became U+FFFD");
        }
        drop(text);
        drop(bytes);
        read_gltf(root, binary_chunk, resolver, &mut warnings)?
    };
    Ok(Input { document, warnings })
}

fn read_gltf(
    mut root: schema::Root,
    binary_chunk: Option<Source>,
    resolver: &dyn Resolver,
    warnings: &mut Warnings,
) -> Result<Document> {
    let views = Views::open(&mut root, binary_chunk, resolver)?;
    let images = images::load(std::mem::take(&mut root.images), &views, resolver, warnings)?;
    let mut accessors = Accessors::load(&mut root, &views)?;
    draco::unpack(&mut root.meshes, &mut accessors, &views)?;
    let mut document = objects::convert(root, &accessors)?;
    document.images = images;
    accessors.packed_views.extend(clusters::load(&mut document, &views, warnings));
    let taken = extras::load(&mut document, &accessors, &views, warnings);
    accessors.packed_views.extend(taken);
    opaque::load(&mut document, &accessors, &views)?;
    check::links(&mut document)?;
    let hierarchy = check::hierarchy(&document)?;
    roots::repair(&mut document, &hierarchy, warnings)?;
    check::joints(&document)?;
    Ok(document)
}

/// Parses the JSON of an extension that the reader turns into part of the model.
fn parse_extension<T: serde::de::DeserializeOwned>(value: &serde_json::Value, place: &str) -> Result<T> {
    serde_json::from_str(&value.to_string()).map_err(|error| Error::at(place, error))
}

/// The item that a link points to, or an error that names the link.
fn lookup<'a, T>(items: &'a [T], index: schema::Whole, list: &str, place: impl std::fmt::Display) -> Result<&'a T> {
    let missing = || Error::at(place, format!("{list}/{} does not exist; the file has {}", index.0, items.len()));
    items.get(index.get()).ok_or_else(missing)
}

/// Refuses sizes that the file only claims, before anything is allocated for them.
fn check_claim(what: &str, sizes: impl Iterator<Item = u64>) -> Result<()> {
    let total = sizes.fold(0, u64::saturating_add);
    let limit = MAX_DECODED_BYTES >> 30;
    ensure(total <= MAX_DECODED_BYTES, what, || format!("they claim {total} bytes, more than the limit of {limit} GiB"))
}

fn ensure<P: std::fmt::Display>(holds: bool, place: impl std::fmt::Display, problem: impl FnOnce() -> P) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::at(place, problem())) }
}

/// Runs `work` on all cores, and fails with the first error in list order, so that scheduling cannot choose it.
fn try_each<T: Send, R: Send>(items: Vec<T>, work: impl Fn(usize, T) -> Result<R> + Sync) -> Result<Vec<R>> {
    use rayon::prelude::*;
    let results: Vec<_> = items.into_par_iter().enumerate().map(|(index, item)| work(index, item)).collect();
    results.into_iter().collect()
}
