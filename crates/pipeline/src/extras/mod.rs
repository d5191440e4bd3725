//! Other forms of the finished triangles: strips, further index lists and opacity maps.

mod indices;
mod opacity;
mod strips;

use gltfpack_document::{Document, Error, Result};

pub use indices::ExtraIndices;

use crate::{Options, Report};

/// Drops those of the source, which any pass could make wrong.
pub(crate) fn start_afresh(document: &mut Document, options: &Options, report: &mut Report) -> Result<()> {
    if options.opacity_maps.as_ref().is_some_and(|wanted| !wanted.is_valid()) {
        return Err(Error::new("an opacity map has at most 12 levels, and an edge of 0 or more texels"));
    }
    if options.opacity_maps.is_some() && options.textures.may_flip_colors() {
        let problem = "opacity maps cannot tell whether an engine will undo a flipped texture";
        return Err(Error::new(format_args!("{problem}; leave out --opacity-maps, or -tfy and any rule that flips")));
    }
    let (mut had_lists, mut had_maps) = (false, false);
    for primitive in document.primitives_mut() {
        had_lists |= primitive.geometry.extra_indices.take().is_some();
        had_maps |= primitive.geometry.opacity_maps.take().is_some();
    }
    if had_lists && options.extra_indices == ExtraIndices::default() {
        report
            .notes
            .add("extra-indices-dropped", "dropped the source's extra indices; --extra-indices builds them again");
    }
    if had_maps && options.opacity_maps.is_none() {
        report.notes.add("opacity-maps-dropped", "dropped the source's opacity maps; --opacity-maps builds them again");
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
