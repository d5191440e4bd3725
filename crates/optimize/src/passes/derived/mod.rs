//! Data that is derived from the final triangles: strips, extra index lists and opacity micromaps.

mod indices;
mod opacity;
mod opacity_settings;
mod source;
mod strips;

use gltfpack_document::{Document, Result};

pub(crate) use source::{drop_outdated, inherit_settings};

use crate::{ExtraIndices, Options, Report};

/// Builds the derived data that the options request. No pass may change the geometry or the images afterwards.
pub(crate) fn build(document: &mut Document, options: &Options, report: &mut Report) -> Result<()> {
    // A primitive with opacity maps cannot become a strip, and a strip decides the triangle order of the extra lists.
    if let Some(requested) = &options.opacity_maps {
        opacity::build(document, requested, report)?;
    }
    if options.mesh.strips {
        strips::build(document, report);
    }
    if options.extra_indices != ExtraIndices::default() {
        indices::build(document, options.extra_indices);
    }
    Ok(())
}
