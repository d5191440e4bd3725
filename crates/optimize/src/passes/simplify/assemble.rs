//! Putting the levels of a primitive into one geometry.

use gltfpack_document::{Geometry, Primitive, Stream};

use crate::passes::mesh;
use crate::passes::mesh::Piece;

/// Over one set of vertices, without those that no list uses.
pub(super) fn with_levels(mut geometry: Geometry, lists: impl IntoIterator<Item = Vec<u32>>) -> Geometry {
    let mut lists = lists.into_iter().map(Stream::from_indices);
    geometry.indices.iter_mut().zip(lists.next()).for_each(|(indices, finest)| indices.set(finest));
    geometry.levels = lists.collect();
    mesh::order_vertices(&mut geometry);
    geometry
}

/// Each level over vertices of its own.
pub(super) fn side_by_side(levels: impl Iterator<Item = (Geometry, Vec<u32>)>) -> Geometry {
    let alone = |(geometry, list): (Geometry, Vec<u32>)| Primitive {
        geometry: with_levels(geometry, [list]),
        ..Primitive::default()
    };
    let levels: Vec<Primitive> = levels.map(alone).collect();
    let joined = mesh::join(&Vec::from_iter(levels.iter().map(|primitive| Piece { primitive, matrix: None }))).geometry;
    let mut rest = joined.index_list();
    let list = |level: &Primitive| rest.split_off(..level.geometry.element_count() * 3).unwrap_or_default().to_vec();
    let lists: Vec<Vec<u32>> = levels.iter().map(list).collect();
    with_levels(joined, lists)
}
