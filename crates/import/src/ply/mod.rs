//! PLY, as text or in either byte order: meshes, point clouds and Gaussian splats.
//!
//! The header declares elements, each a table of records. The body is read in pieces, each as a small table of doubles.

mod ascii;
mod binary;
mod custom;
mod faces;
mod header;
mod mesh;
mod splats;
mod table;
mod vertices;

use gltfpack_document::{Error, Input, Resolver, Result, Source, Warnings};

use crate::{Settings, text};
use header::Header;
use table::Body;

pub(crate) fn is_ply(source: &Source) -> Result<bool> {
    Ok(text::lines(text::start_of(source)?.trim_start())
        .next()
        .is_some_and(|line| line.trim_end().eq_ignore_ascii_case("ply")))
}

pub(crate) fn read(source: Source, resolver: &dyn Resolver, Settings { limits, .. }: &Settings) -> Result<Input> {
    let (header, bytes) = Header::read(source)?;
    let mut warnings = Warnings::default();
    let body = Body::open(&header, &bytes, &mut warnings)?;
    let vertices = header.element("vertex").ok_or_else(|| Error::input("the PLY file has no vertices"))?;
    if vertices.find(&["packed_position"]).is_some() {
        return Err(Error::input(
            "these splats are in SuperSplat's compressed form; export them as a plain PLY or as SPZ",
        ));
    } else if vertices.count >= u32::MAX.into() {
        return Err(Error::limit("the file has more vertices than 32-bit indices can hold"));
    }
    let (document, converted) = match splats::Layout::of(vertices, &mut warnings) {
        Some(layout) => (layout.read(&body, vertices, &mut warnings)?, &["vertex"][..]),
        None => (mesh::read(&header, &body, vertices, resolver, limits, &mut warnings)?, &faces::ELEMENTS[..]),
    };
    let is_lost = |name: &str| name != "vertex" && !converted.contains(&name);
    for element in header.elements.iter().filter(|element| element.count > 0 && is_lost(&element.name)) {
        warnings.add("unconverted", format_args!("the element {:?} was not converted", element.name));
    }
    Ok(Input::new(document, warnings))
}
