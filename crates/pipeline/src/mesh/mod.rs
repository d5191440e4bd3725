//! Passes over the vertices and indices of primitives.

mod attributes;
mod influences;
mod join;
mod lists;
mod morphs;
mod optimize;
mod rules;
mod shading;
mod snap;

pub(crate) use attributes::drop_unused_attributes;
pub(crate) use influences::Influences;
pub(crate) use join::{Piece, join};
pub(crate) use lists::{as_list, has_non_finite, make_lists};
pub(crate) use morphs::shrink_morph_targets;
pub(crate) use optimize::{free_corners, optimize, order_vertices};
pub use rules::MeshRule;
pub(crate) use rules::{Ruling, Rulings};
pub(crate) use shading::generate_shading;
pub(crate) use snap::snap_positions;

use gltfpack_document::{AlphaMode, Attribute, Document, Geometry, Mesh, Mode, Primitive, Stream};

/// Whether the order in which a primitive's elements are drawn is part of the picture.
pub(crate) fn is_blended(document: &Document, primitive: &Primitive) -> bool {
    primitive.materials().into_iter().any(|material| document.materials[material].alpha_mode() == AlphaMode::Blend)
}

pub(crate) fn has_lines_or_points(mesh: &Mesh) -> bool {
    mesh.primitives.iter().any(|primitive| primitive.geometry.mode < Mode::Triangles)
}

/// The streams that decide where a vertex is drawn, with its position first.
pub(crate) fn placing_streams(geometry: &Geometry) -> impl Iterator<Item = &Stream> {
    let places =
        |attribute: &Attribute| matches!(attribute, Attribute::Position | Attribute::Joints(_) | Attribute::Weights(_));
    geometry.streams().filter(move |(attribute, _)| places(attribute)).map(|(_, stream)| stream)
}
