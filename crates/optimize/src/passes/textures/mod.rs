//! The passes over images and textures.
//!
//! The source's images are planned first, while the names that rules and errors need still exist. The [`Plan`] tags
//! each texture and holds the bytes that it needs, so it can be encoded while other passes renumber and merge textures.
//! The results are then installed by tag.

mod decoded;
mod describe;
mod fold;
mod inspect;
mod install;
mod islands;
mod job;
mod new_image;
mod palette;
mod plan;
mod repair;
mod schedule;
mod swatches;
mod tunable;
mod uses;
mod weights;

use gltfpack_document::Document;

pub(crate) use decoded::{DecodedTexture, decode_slots};
pub use inspect::check_image_sizes;
pub(crate) use install::Results;
pub use job::EncodedImage;
pub(crate) use new_image::to_texel;
pub(crate) use palette::merge_flat_materials;
pub(crate) use plan::Plan;
#[cfg(test)]
pub(crate) use plan::unplanned_tag;
pub use tunable::TunableImage;

use crate::{ImageReport, Report, TextureOptions, TextureSettings};

/// Describes the images of a document, except those that are remote or cannot be read.
pub fn describe_images(document: &Document) -> Vec<ImageReport> {
    describe::images(document, &Results::default())
}

/// Installs the encoded images, and describes the output's images if the options request it.
pub(crate) fn finish(document: &mut Document, results: Results, options: &TextureOptions, report: &mut Report) {
    results.install(document, report);
    if options.describe {
        report.images = describe::images(document, &results);
    }
}
