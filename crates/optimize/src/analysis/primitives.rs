//! Facts about single primitives.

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

/// The same vertices under an indexed list, for a primitive that has to stay as it is. The joins of a strip go.
pub(crate) fn as_list(geometry: &Geometry) -> Geometry {
    let mut list = geometry.clone();
    unroll(&mut list);
    if let Some(indices) = list.indices.as_mut().filter(|_| geometry.mode == Mode::TriangleStrip) {
        indices.edit_indices(|indices| gltfpack_core::weld::remove_degenerate_triangles(indices, &[]));
    }
    list
}

pub(crate) fn corners_per_element(mode: Mode) -> usize {
    match mode {
        Mode::Points => 1,
        Mode::Lines | Mode::LineLoop | Mode::LineStrip => 2,
        Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => 3,
    }
}

/// Turns any mode into an indexed list. Returns whether indices were left over.
pub(crate) fn unroll(geometry: &mut Geometry) -> bool {
    let mode = geometry.mode;
    let elements = geometry.element_count();
    let vertex_count = geometry.vertex_count();
    let corners = corners_per_element(mode);
    geometry.mode = [Mode::Points, Mode::Lines, Mode::Triangles][corners - 1];
    let stream = geometry.indices.get_or_insert_with(|| Stream::from_indices((0..vertex_count as u32).collect()));
    if mode == geometry.mode && stream.count() == elements * corners {
        return false;
    }
    let source = stream.indices();
    let corner = |element: usize, corner: usize| match mode {
        Mode::Points | Mode::Lines | Mode::Triangles => element * corners + corner,
        Mode::LineStrip | Mode::LineLoop => (element + corner) % source.len(),
        Mode::TriangleStrip => element + [[0, 1, 2], [0, 2, 1]][element % 2][corner],
        Mode::TriangleFan => [element + 1, element + 2, 0][corner],
    };
    let list = (0..elements * corners).map(|slot| source[corner(slot / corners, slot % corners)]).collect();
    stream.set(Stream::from_indices(list));
    mode == geometry.mode
}
