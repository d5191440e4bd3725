//! From a file to a checked [`Document`].

mod accessors;
mod buffers;
mod check;
mod clusters;
mod container;
mod draco;
mod extension_buffers;
mod extension_files;
mod images;
mod inventory;
mod limits;
mod objects;
mod prescan;
mod repairs;
pub(crate) mod source;
mod triangle_data;
pub(crate) mod uri;
mod version;

pub use container::is_gltf;
pub use images::{PixelBudget, convert_to_png};
pub use inventory::Inventory;
pub use limits::Limits;
pub use source::{GIT_LFS_SIGNATURE, ReadAt, Resolver, Source, SourceKey, open_referenced};

use crate::text::decode_text;
use crate::{Bytes, Document, Error, Result, Warnings, json, schema};
use accessors::Accessors;
use buffers::Views;

/// An input is a document together with the warnings from reading it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Input {
    /// Every link and range in the document is valid.
    pub document: Document,
    /// The warnings describe the problems that the reader repaired or ignored.
    pub warnings: Warnings,
    /// The notes say what the reader assumed where the format states nothing.
    pub notes: Warnings,
}

impl Input {
    /// Wraps a document that an importer has built. Every index and range in it must be valid.
    pub fn new(document: Document, warnings: Warnings) -> Self {
        Self { document, warnings, notes: Warnings::default() }
    }

    /// Checks a document that an importer has built from untrusted values, and repairs it as if it came from glTF.
    ///
    /// # Errors
    /// Fails if a link, the hierarchy or a skin is invalid beyond repair.
    pub fn repaired(mut document: Document, mut warnings: Warnings) -> Result<Self> {
        repairs::properties(&mut document, &mut warnings)?;
        check::links(&mut document, &mut warnings)?;
        check_structure(&mut document, &mut warnings)?;
        Ok(Self::new(document, warnings))
    }
}

/// Reads a glTF or GLB file, which includes VRM. The files that it references come from `resolver`.
///
/// # Errors
/// Fails if the file is invalid beyond repair or exceeds `limits`, or if a required file cannot be read.
pub fn read(source: Source, resolver: &dyn Resolver, limits: &Limits) -> Result<Input> {
    let mut warnings = Warnings::default();
    let (json, binary_chunk) = container::open(source, &mut warnings)?;
    let root = parse_root(json, limits, &mut warnings)?;
    let document = build_document(root, binary_chunk, resolver, limits, &mut warnings)?;
    Ok(Input::new(document, warnings))
}

/// Takes the JSON by value, so that it is freed before the buffers are read.
fn parse_root(json: Bytes, limits: &Limits, warnings: &mut Warnings) -> Result<schema::Root> {
    let (text, legacy_encoding) = decode_text(&json, None);
    let root = container::parse_and_repair(&text, limits, warnings)?;
    version::check_properties(&root.asset, &text)?;
    if let Some(encoding) = legacy_encoding {
        warnings.add("text-encoding", format_args!("the JSON is not UTF-8; it was read as {}", encoding.name()));
    }
    Ok(root)
}

fn build_document(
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
    accessors.consumed_views.extend(clusters::load(&mut document, &views, warnings));
    let taken = triangle_data::load(&mut document, &accessors, &views, warnings);
    accessors.consumed_views.extend(taken);
    repairs::properties(&mut document, warnings)?;
    extension_buffers::load(&mut document, &accessors, &views)?;
    check::links(&mut document, warnings)?;
    extension_files::embed(&mut document, resolver, limits, warnings)?;
    check_structure(&mut document, warnings)?;
    Ok(document)
}

fn check_structure(document: &mut Document, warnings: &mut Warnings) -> Result<()> {
    let hierarchy = check::hierarchy(document)?;
    repairs::structure(document, &hierarchy, warnings)?;
    check::joints(document)
}

/// Removes an extension that the reader turns into part of the model. One that is `null` is absent.
fn take_extension(all: &mut crate::JsonMap, name: &str) -> Option<serde_json::Value> {
    all.shift_remove(name).filter(|json| !json.is_null())
}

/// Parses the JSON of an extension that the reader turns into part of the model.
fn parse_extension<T: serde::de::DeserializeOwned>(value: &serde_json::Value, place: &str) -> Result<T> {
    json::parse(&value.to_string()).map_err(|error| Error::at(place, &error).with_source(error))
}

/// Returns the item at `index`, or an error at `place` if there is none.
fn lookup<'a, T>(items: &'a [T], index: schema::Uint, list: &str, place: impl std::fmt::Display) -> Result<&'a T> {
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
