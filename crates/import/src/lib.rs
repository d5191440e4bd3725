#![doc = include_str!("../README.md")]

mod formats;
mod obj;

pub use formats::{FORMATS, Format};
pub use gltfpack_document::{Error, ErrorKind, Input, Limits, Resolver, Result, Source};

/// Reads a model in any readable format of [`FORMATS`]. The files that the model references come from `resolver`.
///
/// The format is recognized from the first bytes of `source`, and never from a file name.
///
/// # Errors
/// Fails if the format has no reader, the model is invalid or exceeds `limits`, or a required file cannot be read.
pub fn read(source: Source, resolver: &dyn Resolver, limits: &Limits) -> Result<Input> {
    Format::recognize(&source)?.read(source, resolver, limits)
}

/// Returns the file extensions of the formats that [`read`] can read, in lower case and without the dot.
pub fn file_extensions() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().filter(|format| format.is_readable()).flat_map(|format| format.file_extensions).copied()
}
