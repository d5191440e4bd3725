//! From a file to a checked [`Document`].

mod accessors;
mod buffers;
mod check;
mod clusters;
mod container;
mod draco;
mod encoding;
mod extras;
mod folder;
mod images;
mod inventory;
mod limits;
mod named_files;
mod obj;
mod objects;
mod opaque;
mod repairs;
mod skim;
mod source;
mod uri;
mod version;

use std::path::Path;

pub use folder::{Folder, Located, References};
pub use inventory::Inventory;
pub use limits::Limits;
pub use source::{Resolver, Source};

use crate::{Document, Error, Result, Warnings, json, schema};
use accessors::Accessors;
use buffers::Views;

/// A document and what reading it turned up.
#[derive(Debug)]
#[non_exhaustive]
pub struct Input {
    /// Every link and range in it is valid.
    pub document: Document,
    /// Flaws that were repaired.
    pub warnings: Warnings,
}

/// Reads a `.gltf`, `.glb`, `.vrm` or `.obj` file and the files beside it that it names, within the default
/// [`Limits`].
pub fn read_file(path: &Path) -> Result<Input> {
    let source = Source::open(path).map_err(Error::input);
    let input = source.and_then(|source| read(source, &Folder::beside(path), &Limits::default()));
    input.map_err(|error| error.in_file(path.display()))
}

/// Reads a glTF, a GLB or an OBJ, whichever `source` holds. Other files that it names come from `resolver`.
pub fn read(source: Source, resolver: &dyn Resolver, limits: &Limits) -> Result<Input> {
    let mut warnings = Warnings::default();
    let (bytes, binary_chunk) = container::open(source, &mut warnings)?;
    let guess = encoding::guess(&bytes);
    let (text, encoding, _) = guess.decode(&bytes);
    let document = if !container::is_json(&text) && obj::is_obj(&text) {
        obj::read(&text, encoding, resolver, limits, &mut warnings)?
    } else {
        let root = container::parse_and_repair(&text, limits, &mut warnings)?;
        version::check_properties(&root.asset, &text)?;
        if encoding == guess && guess != encoding_rs::UTF_8 {
            warnings.add("text-encoding", format_args!("the JSON is not UTF-8; it was read as {}", guess.name()));
        }
        drop(text);
        drop(bytes);
        read_gltf(root, binary_chunk, resolver, limits, &mut warnings)?
    };
    Ok(Input { document, warnings })
}

fn read_gltf(
    mut root: schema::Root,
    binary_chunk: Option<Source>,
    resolver: &dyn Resolver,
    limits: &Limits,
    warnings: &mut Warnings,
) -> Result<Document> {
    let views = Views::open(&mut root, binary_chunk, resolver, limits)?;
    let images = images::load(std::mem::take(&mut root.images), &views, resolver, warnings)?;
    let mut accessors = Accessors::load(&mut root, &views)?;
    draco::unpack(&mut root.meshes, &mut accessors, &views)?;
    repairs::split_at_restarts(&mut root, &mut accessors, warnings);
    let mut document = objects::convert(root, images, &accessors)?;
    accessors.packed_views.extend(clusters::load(&mut document, &views, warnings));
    let taken = extras::load(&mut document, &accessors, &views, warnings);
    accessors.packed_views.extend(taken);
    repairs::properties(&mut document, warnings)?;
    opaque::load(&mut document, &accessors, &views)?;
    check::links(&mut document, warnings)?;
    named_files::embed(&mut document, resolver, limits, warnings)?;
    let hierarchy = check::hierarchy(&document)?;
    repairs::structure(&mut document, &hierarchy, warnings)?;
    check::joints(&document)?;
    Ok(document)
}

/// Removes an extension that the reader turns into part of the model. One that is `null` is absent.
fn take_extension(all: &mut crate::JsonMap, name: &str) -> Option<serde_json::Value> {
    all.shift_remove(name).filter(|json| !json.is_null())
}

/// Parses the JSON of an extension that the reader turns into part of the model.
fn parse_extension<T: serde::de::DeserializeOwned>(value: &serde_json::Value, place: &str) -> Result<T> {
    json::parse(&value.to_string()).map_err(|error| Error::at(place, error))
}

/// The item that a link points to, or an error that names the link.
fn lookup<'a, T>(items: &'a [T], index: schema::Whole, list: &str, place: impl std::fmt::Display) -> Result<&'a T> {
    let missing = || Error::at(place, format!("{list}/{} does not exist; the file has {}", index.0, items.len()));
    items.get(index.get()).ok_or_else(missing)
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
