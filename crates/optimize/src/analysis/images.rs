//! Naming images in messages and errors.

use gltfpack_document::{Document, Error, ErrorKind, Id, Image};
use gltfpack_texture as texture;

use super::MaterialSlot;

/// Describes an image, and the slot that samples it, as the subject of a sentence.
pub(crate) fn describe_image(document: &Document, image: Id<Image>, slot: Option<MaterialSlot>) -> String {
    let quoted = |name: Option<&str>| name.map(|name| format!(" ({name:?})")).unwrap_or_default();
    let role = slot.map(|(material, slot)| {
        format!(", the {} of {material}{},", slot.name(), quoted(document.materials[material].meta.name.as_deref()))
    });
    format!("{image}{}{}", quoted(image_name(&document.images[image])), role.unwrap_or_default())
}

/// Returns the path or the name by which a user knows an image.
pub(crate) fn image_name(image: &Image) -> Option<&str> {
    image.path.as_deref().or(image.meta.name.as_deref())
}

/// Wraps a codec's error in a sentence whose subject is the image's `description`.
pub(crate) fn image_error(description: &str, error: texture::Error) -> Error {
    let kind =
        if matches!(error, texture::Error::TooLarge(_)) { ErrorKind::LimitExceeded } else { ErrorKind::BadInput };
    Error::new(kind, format_args!("{description} {error}")).with_source(error)
}
