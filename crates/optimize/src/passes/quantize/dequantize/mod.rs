//! Undoing the quantization of a source that was packed before, by any tool.
//!
//! A file does not say which part of a transform is its author's and which undoes a grid. So the vertices take the part
//! that leaves the simplest transforms, and the scene stays as it is drawn.

mod lengths;
mod positions;
mod uvs;

use gltfpack_document::Document;

use crate::Options;

/// Gives positions and UVs their real values if the output is not quantized, and skinned positions if it keeps them as
/// floats.
pub(crate) fn dequantize(document: &mut Document, options: &Options) {
    // An unknown extension may set any transform.
    if document.stable_indices {
        return;
    }
    if !options.quantization.enabled {
        positions::dequantize(document, |_| true);
        uvs::dequantize(document);
    } else if options.has_floats_in_skins() {
        positions::dequantize(document, |node| node.skin.is_some());
    }
}
