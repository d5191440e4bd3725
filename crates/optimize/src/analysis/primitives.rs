//! Facts about single primitives.

use gltfpack_document::{Attribute, Geometry, Mesh, Mode, Stream};

/// Returns whether any primitive of a mesh draws lines or points.
pub(crate) fn has_lines_or_points(mesh: &Mesh) -> bool {
    mesh.primitives.iter().any(|primitive| primitive.geometry.mode < Mode::Triangles)
}

/// Returns the streams that determine where a vertex is drawn: its positions first, then its joints, weights and morph
/// deltas.
pub(crate) fn placing_streams(geometry: &Geometry) -> impl Iterator<Item = &Stream> {
    let affects_position =
        |attribute: &Attribute| matches!(attribute, Attribute::Position | Attribute::Joints(_) | Attribute::Weights(_));
    geometry.streams().filter(move |(attribute, _)| affects_position(attribute)).map(|(_, stream)| stream)
}

/// Returns a copy of a geometry as an indexed list over the same vertices, without the degenerate triangles that join
/// strips.
pub(crate) fn as_list(geometry: &Geometry) -> Geometry {
    let mut list = geometry.clone();
    unroll(&mut list);
    if let Some(indices) = list.indices.as_mut().filter(|_| geometry.mode == Mode::TriangleStrip) {
        indices.edit_indices(|indices| gltfpack_core::weld::remove_degenerate_triangles(indices, &[]));
    }
    list
}

/// Returns the number of vertices in one point, line or triangle of a mode.
pub(crate) fn corners_per_element(mode: Mode) -> usize {
    match mode {
        Mode::Points => 1,
        Mode::Lines | Mode::LineLoop | Mode::LineStrip => 2,
        Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => 3,
    }
}

/// Converts a geometry of any mode to an indexed list. Returns whether it dropped indices that formed no whole element.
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

/// Returns the names of a mesh's morph targets, if its extras have one for each.
pub(crate) fn target_names(mesh: &Mesh) -> Option<Vec<&str>> {
    let first = mesh.primitives.first()?;
    let names =
        [&mesh.meta, &first.meta].into_iter().find_map(|meta| meta.extras.as_ref()?["targetNames"].as_array())?;
    let names: Vec<&str> = names.iter().map(|name| name.as_str()).collect::<Option<_>>()?;
    (names.len() == first.geometry.targets.len()).then_some(names)
}
