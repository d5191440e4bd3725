//! Combining the levels of detail of a primitive into one geometry.

use gltfpack_document::{Geometry, Primitive, Stream};

use crate::passes::mesh;
use crate::passes::mesh::Piece;

/// Stores index lists, finest first, over one set of vertices, and drops the vertices that no list uses.
pub(super) fn with_levels(mut geometry: Geometry, lists: impl IntoIterator<Item = Vec<u32>>) -> Geometry {
    let mut lists = lists.into_iter().map(Stream::from_indices);
    geometry.indices.iter_mut().zip(lists.next()).for_each(|(indices, finest)| indices.set(finest));
    geometry.levels = lists.collect();
    mesh::order_vertices(&mut geometry);
    geometry
}

/// Concatenates levels that each have vertices of their own.
pub(super) fn concatenate_levels(levels: impl Iterator<Item = (Geometry, Vec<u32>)>) -> Geometry {
    let to_primitive = |(geometry, list): (Geometry, Vec<u32>)| Primitive {
        geometry: with_levels(geometry, [list]),
        ..Primitive::default()
    };
    let levels: Vec<Primitive> = levels.map(to_primitive).collect();
    let joined = mesh::join(&Vec::from_iter(levels.iter().map(|primitive| Piece { primitive, matrix: None }))).geometry;
    let mut remaining = joined.index_list();
    let list =
        |level: &Primitive| remaining.split_off(..level.geometry.element_count() * 3).unwrap_or_default().to_vec();
    let lists: Vec<Vec<u32>> = levels.iter().map(list).collect();
    with_levels(joined, lists)
}
