//! Other forms of the finished triangles: strips, further index lists and opacity maps.

mod indices;
mod opacity;
mod opacity_settings;
mod source;
mod strips;

use gltfpack_document::{Document, Result};

pub(crate) use source::{drop_outdated, inherit_settings};

use crate::{ExtraIndices, Options, Report};

/// Nothing may change the geometry or the images afterwards.
pub(crate) fn build(document: &mut Document, options: &Options, report: &mut Report) -> Result<()> {
    // Maps keep a primitive from becoming a strip, and a strip decides the order of the triangles in further lists.
    if let Some(wanted) = &options.opacity_maps {
        opacity::build(document, wanted, report)?;
    }
    if options.mesh.strips {
        strips::build(document, report);
    }
    if options.extra_indices != ExtraIndices::default() {
        indices::build(document, options.extra_indices);
    }
    Ok(())
}
