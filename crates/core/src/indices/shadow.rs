//! Generates indices that ignore the seams of attributes that a pass does not read.

use crate::mesh::NONE;
use crate::{Index, VertexStream, index, weld};

/// Returns indices for a depth or shadow pass, which then transforms fewer vertices. Vertices that have the same bits
/// in all `streams` are replaced by the one that `indices` uses first.
///
/// Pass every stream that the pass reads: positions, and any joints, weights, morph deltas and UVs for an alpha test.
/// The function works for any primitive mode.
///
/// ```
/// use gltfpack_core::{VertexStream, indices};
///
/// let positions = [[0u16, 0], [1, 0], [0, 1], [0, 1], [1, 0], [1, 1]];
/// assert_eq!(indices::shadow(&[0u32, 1, 2, 3, 4, 5], &[VertexStream::new(&positions)]), [0, 1, 2, 2, 1, 5]);
/// ```
///
/// # Panics
/// Panics if an index is out of range, or the streams differ in length.
pub fn shadow<I: Index>(indices: &[I], streams: &[VertexStream]) -> Vec<I> {
    index::narrow(first_equal(&index::widen(indices), streams))
}

fn first_equal(indices: &[u32], streams: &[VertexStream]) -> Vec<u32> {
    let representatives = weld::representatives(streams);
    let mut first_uses = vec![NONE; representatives.len()];
    indices.iter().rev().for_each(|&vertex| first_uses[representatives[vertex as usize] as usize] = vertex);
    indices.iter().map(|&vertex| first_uses[representatives[vertex as usize] as usize]).collect()
}
