#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod append;
mod arithmetic;
mod bytes;
mod clusters;
mod compact;
mod compressed_size;
mod draco;
mod error;
pub mod extensions;
mod format;
#[cfg(feature = "fs")]
mod fs;
mod json;
mod links;
mod model;
mod read;
mod schema;
pub mod splats;
mod text;
mod unknown_links;
mod uri;
mod walk;
mod warnings;
mod write;

pub use arithmetic::{lerp, unit_quaternion};
pub use bytes::Bytes;
pub use clusters::{Clusters, LodBuffers, MeshletBuffers};
pub use compressed_size::{brotli_size, quick_brotli_size, rough_brotli_size};
pub use draco::{Draco, DracoStream, DracoUse};
pub use error::{Error, ErrorKind, Result};
pub use extensions::{TextureUse, UvTransform};
pub use format::{AccessorType, Component, Filter, Format};
#[cfg(feature = "fs")]
pub use fs::{Folder, Located, References, read_file};
pub use json::{JsonMap, number, shortest_single};
pub use links::Link;
pub use model::*;
pub use read::{Input, Inventory, Limits, ReadAt, Resolver, Source, is_gltf, read};
pub use warnings::{Warning, Warnings};
pub use write::{
    Compression, Container, Content, Meshopt, Output, Sidecar, Size, SizeTarget, Sizes, WriteOptions, write,
};

pub mod importer {
    //! This module exposes the parts of the glTF reader that readers of other formats need.

    pub use crate::read::{GIT_LFS_SIGNATURE, PixelBudget, SourceKey, convert_to_png, open_referenced};
    pub use crate::text::decode_text;
    pub use crate::uri::path_to_uri;
}
