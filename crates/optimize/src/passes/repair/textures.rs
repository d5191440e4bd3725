//! Repairs the links from textures to their images.

use gltfpack_document::{Document, ImageFormat};

use crate::Report;

/// Moves each image of a texture to the property that its format requires: the core `source` or an extension's.
pub(crate) fn image_sources(document: &mut Document, report: &mut Report) {
    for (id, texture) in document.textures.entries_mut() {
        let formats = texture.images().into_iter().map(|image| Some((image, document.images[image].format()?)));
        let Some(images) = formats.collect::<Option<Vec<_>>>() else { continue };
        // Viewers that do not know the ASTC extension load such an image through `KHR_texture_basisu`, so it is not
        // moved.
        if images.iter().any(|&(_, format)| format == ImageFormat::Astc) {
            continue;
        }
        let mut sorted = texture.clone();
        sorted.clear_images();
        images.iter().rev().for_each(|&(image, format)| sorted.add_image(image, format));
        let is_in_place = |name: &String| {
            sorted.meta.extensions.get(name).map(|json| &json["source"])
                == Some(&texture.meta.extensions[name]["source"])
        };
        if sorted.source != texture.source || !texture.meta.extensions.keys().all(is_in_place) {
            let needed = images.iter().filter(|_| sorted.source.is_none()).filter_map(|(_, format)| format.extension());
            document.required.extend(needed.take(1).map(str::to_owned));
            let places =
                Vec::from_iter(images.iter().map(|(_, format)| format.extension().unwrap_or("source"))).join(" and ");
            let message = format_args!("{id}: an image was moved, since its format requires {places}");
            report.warnings.add("image-extension", message);
            *texture = sorted;
        }
    }
}
