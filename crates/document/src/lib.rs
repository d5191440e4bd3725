//! A glTF 2.0 document that loses nothing between reading and writing. It optimizes nothing either.
//!
//! [`read`] checks every index, range, count and cycle once, so code that works on a [`Document`] indexes freely.
//! [`Document::visit_links`] is the one place that knows where links are, and [`extensions`] describes the known
//! extensions as rows of data. [`write()`] lays the streams out in new accessors and views.

mod arena;
mod bytes;
mod clusters;
mod compact;
mod download;
mod error;
pub mod extensions;
mod format;
mod hierarchy;
mod json;
mod links;
mod model;
mod read;
mod schema;
mod stream;
mod walk;
mod warnings;
mod write;

pub use arena::{Arena, Handle, Id, Kind, Object, PerObject};
pub use bytes::Bytes;
pub use clusters::{Clusters, LodBuffers, MeshletBuffers};
pub use download::brotli_size;
pub use error::{Error, ErrorKind, Result};
pub use format::{AccessorType, Component, Filter, Format};
pub use hierarchy::Hierarchy;
pub use json::{JsonMap, number, shortest_single};
pub use links::Link;
pub use model::*;
pub use read::{Folder, Input, Inventory, Limits, Located, References, Resolver, Source, read, read_file};
pub use stream::Stream;
pub use walk::Owner;
pub use warnings::{Warning, Warnings};
pub use write::{
    Compression, Container, Content, Meshopt, Output, Sidecar, Size, SizeTarget, Sizes, WriteOptions, write,
};
