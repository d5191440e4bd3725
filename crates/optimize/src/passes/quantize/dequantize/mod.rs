//! Dequantizes a source that this or another tool has already quantized.
//!
//! A file does not say which part of a transform is authored and which part is the dequantization transform. So the
//! part that leaves the simplest transforms is baked into the vertices, and the scene is drawn unchanged.

mod lengths;
mod positions;
mod uvs;

use gltfpack_document::Document;

use crate::Options;

/// Dequantizes positions and UVs if the output has no integer ones, or only skinned positions if the output stores those
/// as floats.
pub(crate) fn dequantize(document: &mut Document, options: &Options) {
    // An unknown extension may set any transform.
    if document.stable_indices {
        return;
    }
    if !options.allows_integer_attributes() {
        positions::dequantize(document, |_| true);
        uvs::dequantize(document);
    } else if options.has_floats_in_skins() {
        positions::dequantize(document, |node| node.skin.is_some());
    }
}
