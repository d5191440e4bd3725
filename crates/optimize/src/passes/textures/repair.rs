//! Repairing image files whose pixel data is intact.

use gltfpack_document::Document;
use gltfpack_texture::{with_end_marker, with_key_value_data};

use super::TextureOptions;
use crate::Report;
use crate::analysis::describe_image;

/// Adds a missing end marker to a PNG or a JPEG, and missing key/value data to a KTX2. No pixel changes.
pub(super) fn containers(document: &mut Document, options: &TextureOptions, report: &mut Report) {
    for id in document.images.ids() {
        let image = &document.images[id];
        let Some((bytes, format)) = image.bytes().zip(image.format()) else { continue };
        // A file that the output only links to must not be rewritten.
        let is_linked = options.link_files && image.is_on_disk;
        let repaired = if let Some(terminated) = with_end_marker(bytes) {
            let message = format_args!("{} had no end marker, and now has one", describe_image(document, id, None));
            report.warnings.add("image-end-marker", message);
            terminated
        } else if let Some(annotated) = with_key_value_data(bytes).filter(|_| !is_linked) {
            let description = describe_image(document, id, None);
            report.notes.add("ktx2-writer", format_args!("{description} got the key/value data that PlayCanvas needs"));
            annotated
        } else {
            continue;
        };
        document.images[id].replace(repaired[..].into(), format.file_extension());
    }
}
