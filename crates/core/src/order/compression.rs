//! Optimizes the triangle order for compression.
//!
//! Triangles are visited in a spiral over shared edges, as in Rossignac, "Edgebreaker: Connectivity Compression for
//! Triangle Meshes" (1999). Each triangle then shares an edge with the previous one, and its third vertex is either new
//! or the next one of the previous turn. The index codec has short codes for all of those. New vertices follow each
//! other along the turn, which keeps their deltas small and similar.

use super::patches;
use super::seams::Seams;
use crate::corners::{CornerTable, next, previous};
use crate::mesh::{self, Triangle};
use crate::opposite_edges::OppositeEdges;
use crate::{Index, VertexStream, index, weld};

/// Reorders triangles so that both the indices and the vertices, once in fetch order, compress well. It costs more
/// cache misses than [`for_vertex_cache`](super::for_vertex_cache), up to one per triangle on a smooth surface.
///
/// `positions` are only compared for equal bits, so they may be in any format.
///
/// ```
/// use gltfpack_core::{VertexStream, order};
///
/// let positions: [[u16; 2]; 7] = [[0, 0], [1, 0], [1, 1], [0, 1], [5, 5], [6, 5], [6, 6]];
/// let mut indices: [u16; 9] = [0, 1, 2, 4, 5, 6, 0, 2, 3];
/// order::for_compression(&mut indices, VertexStream::new(&positions));
/// assert_eq!(indices[6..], [4, 5, 6]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`.
pub fn for_compression(indices: &mut [impl Index], positions: VertexStream) {
    index::edit(indices, |indices| order_patches(indices, positions));
}

fn order_patches(indices: &mut [u32], positions: VertexStream) {
    patches::order_each(mesh::triangles_mut(indices), &weld::representatives(&[positions]), order_islands);
}

/// Emits one island of connected triangles after another.
fn order_islands(triangles: &mut [Triangle], points: &[u32]) {
    let mut corners = CornerTable::new(triangles);
    let opposites = OppositeEdges::new(&corners, points.len());
    let mut seams = None;
    let mut unvisited = corners.first_corners();
    let mut entries = Vec::new();
    let mut island = 0..0;
    while island.end < triangles.len() {
        // The seams are built lazily, so a mesh with one island never pays for them.
        let nearby = (!island.is_empty()).then(|| {
            let seams = seams.get_or_insert_with(|| Seams::new(&corners, &opposites, points));
            seams.start_after(&triangles[island.clone()], &corners)
        });
        let start = nearby.flatten().or_else(|| unvisited.find(|&corner| corners.is_live(corner)));
        let start = start.expect("a triangle is left");
        entries.extend([opposites.opposite(start), start]);
        island = island.end..island.end + spiral(&mut corners, &opposites, &mut entries, &mut triangles[island.end..]);
    }
}

/// Emits all triangles that can be reached from a stack of edges, and returns how many that is.
///
/// The traversal always turns the same way, which keeps it next to the emitted triangles. Where it could go both ways,
/// the other edge is pushed for when it runs into itself or a border.
fn spiral(
    corners: &mut CornerTable,
    opposites: &OppositeEdges,
    entries: &mut Vec<u32>,
    output: &mut [Triangle],
) -> usize {
    let mut emitted = 0;
    while let Some(mut entry) = entries.pop() {
        while corners.is_live(entry) {
            output[emitted] = corners.emit(entry);
            emitted += 1;
            let left = opposites.opposite(previous(entry));
            let right = opposites.opposite(next(entry));
            if corners.is_live(left) {
                entries.push(right);
                entry = left;
            } else {
                entry = right;
            }
        }
    }
    emitted
}
