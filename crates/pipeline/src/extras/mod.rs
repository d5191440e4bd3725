//! Other forms of the finished triangles: strips, further index lists and opacity maps.

mod derived;
mod indices;
mod opacity;
mod opacity_settings;
mod strips;

use gltfpack_document::{Document, Error, Result};

pub(crate) use derived::{drop_outdated, inherit_settings};
pub use indices::ExtraIndices;

use crate::{Options, Report};

pub(crate) fn check_options(options: &Options) -> Result<()> {
    if options.opacity_maps.as_ref().is_some_and(|wanted| !wanted.is_valid()) {
        return Err(Error::input("an opacity map has at most 12 levels, and an edge of 0 or more texels"));
    }
    if options.opacity_maps.is_some() && options.textures.may_flip_colors() {
        let problem = "opacity maps cannot tell whether an engine will undo a flipped texture";
        let remedy = "leave out -tfy and any rule that flips, or leave out --opacity-maps and add --drop-derived";
        return Err(Error::input(format_args!("{problem}; {remedy}")));
    }
    Ok(())
}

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
