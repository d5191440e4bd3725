//! Repairing the containers of images whose pixels are sound.

use gltfpack_document::Document;
use gltfpack_texture::{with_end_marker, with_key_value_data};

use super::TextureOptions;
use crate::Report;
use crate::analysis::subject;

/// Gives a PNG or a JPEG its missing end marker, and a KTX2 its missing key/value data. No pixel changes.
pub(super) fn containers(document: &mut Document, options: &TextureOptions, report: &mut Report) {
    for id in document.images.ids() {
        let image = &document.images[id];
        let Some((bytes, format)) = image.bytes().zip(image.format()) else { continue };
        // A file that is only linked to is not ours to write.
        let is_linked = options.link_files && image.is_on_disk;
        let repaired = if let Some(whole) = with_end_marker(bytes) {
            let message = format_args!("{} had no end marker, and now has one", subject(document, id, None));
            report.warnings.add("image-end-marker", message);
            whole
        } else if let Some(named) = with_key_value_data(bytes).filter(|_| !is_linked) {
            let subject = subject(document, id, None);
            report.notes.add("ktx2-writer", format_args!("{subject} got the key/value data that PlayCanvas needs"));
            named
        } else {
            continue;
        };
        document.images[id].replace(repaired[..].into(), format.file_extension());
    }
}
