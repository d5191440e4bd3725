//! The order that compresses best.
//!
//! Triangles are visited in a spiral over shared edges, as in Rossignac, "Edgebreaker: Connectivity Compression for
//! Triangle Meshes" (1999). Each one then shares an edge with the last, and its third vertex is either new or the next
//! of the previous turn, all of which the index codec has short codes for. New vertices follow each other along the
//! turn, which keeps their differences small and alike.

use super::patches;
use super::seams::Seams;
use crate::corners::{Corners, next, previous};
use crate::mesh::{self, Triangle};
use crate::twins::Twins;
use crate::{Index, VertexStream, index, weld};

/// Orders triangles so that both the indices and the vertices, once in fetch order, compress well. It costs more
/// cache misses than [`for_vertex_cache`](super::for_vertex_cache): up to one for each triangle of a smooth surface.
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
/// If `indices` is not a triangle list over `positions`.
pub fn for_compression(indices: &mut [impl Index], positions: VertexStream) {
    index::edit(indices, |indices| order_patches(indices, positions));
}

fn order_patches(indices: &mut [u32], positions: VertexStream) {
    patches::order_each(mesh::triangles_mut(indices), &weld::leaders(&[positions]), order_islands);
}

/// Draws one island of connected triangles after another.
fn order_islands(triangles: &mut [Triangle], places: &[u32]) {
    let mut corners = Corners::new(triangles);
    let twins = Twins::new(&corners, places.len());
    let mut seams = None;
    let mut rest = corners.firsts();
    let mut gates = Vec::new();
    let mut island = 0..0;
    while island.end < triangles.len() {
        // A mesh in one piece never pays for its seams.
        let nearby = (!island.is_empty()).then(|| {
            let seams = seams.get_or_insert_with(|| Seams::new(&corners, &twins, places));
            seams.start_after(&triangles[island.clone()], &corners)
        });
        let start = nearby.flatten().or_else(|| rest.find(|&corner| corners.is_open(corner)));
        let start = start.expect("a triangle is left");
        gates.extend([twins.across(start), start]);
        island = island.end..island.end + spiral(&mut corners, &twins, &mut gates, &mut triangles[island.end..]);
    }
}

/// Draws all that can be reached through a stack of edges, and returns how many triangles that is.
///
/// The walk always takes the same turn, which keeps it against what is already drawn. Where it could go both ways, the
/// other one is stacked for when it has run into itself or a border.
fn spiral(corners: &mut Corners, twins: &Twins, gates: &mut Vec<u32>, output: &mut [Triangle]) -> usize {
    let mut drawn = 0;
    while let Some(mut gate) = gates.pop() {
        while corners.is_open(gate) {
            output[drawn] = corners.draw(gate);
            drawn += 1;
            let left = twins.across(previous(gate));
            let right = twins.across(next(gate));
            if corners.is_open(left) {
                gates.push(right);
                gate = left;
            } else {
                gate = right;
            }
        }
    }
    drawn
}
