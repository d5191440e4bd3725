#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

#[cfg(feature = "ufbx")]
mod fbx;
mod files;
mod formats;
mod geometry;
mod material;
mod obj;
mod pieces;
mod ply;
mod splats;
mod spz;
mod stl;
mod text;

pub use formats::{FORMATS, Format};
pub use gltfpack_document::{Error, ErrorKind, Input, Limits, Resolver, Result, Source};

/// The settings say how a model is read.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// A model that exceeds these limits is refused.
    pub limits: Limits,
    /// An edge of an STL file is sharp if its faces meet at more than this many degrees. The default is 30.
    pub crease_angle: Option<f32>,
}

/// Reads a model in any readable format of [`FORMATS`]. The files that the model references come from `resolver`.
///
/// The format is recognized from the first bytes of `source`, and never from a file name.
///
/// # Errors
/// Fails if the format has no reader, the model is invalid or exceeds `limits`, or a required file cannot be read.
pub fn read(source: Source, resolver: &dyn Resolver, limits: &Limits) -> Result<Input> {
    read_with(source, resolver, &Settings { limits: *limits, ..Settings::default() })
}

/// Reads a model as [`read`] does, with further settings.
///
/// # Errors
/// Fails in the same cases as [`read`].
pub fn read_with(source: Source, resolver: &dyn Resolver, settings: &Settings) -> Result<Input> {
    Format::recognize(&source)?.read(source, resolver, settings)
}

/// Returns the file extensions of the formats that [`read`] can read, in lower case and without the dot.
pub fn file_extensions() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().filter(|format| format.is_readable()).flat_map(|format| format.file_extensions).copied()
}
