//! Reads a model of any supported format into a document.

pub use gltfpack_document::read;
