//! Indices that ignore the seams of attributes that a pass does not read.

use crate::mesh::NONE;
use crate::{Index, VertexStream, index, weld};

/// Indices for a depth or shadow pass, which then transforms fewer vertices. Those that have the same bits in all
/// `streams` give way to the one that `indices` names first.
///
/// Pass whatever the pass reads: positions, and any joints, weights, morph offsets and UVs for an alpha test. This
/// suits any primitive mode.
///
/// ```
/// use gltfpack_core::{VertexStream, indices};
///
/// let positions = [[0u16, 0], [1, 0], [0, 1], [0, 1], [1, 0], [1, 1]];
/// assert_eq!(indices::shadow(&[0u32, 1, 2, 3, 4, 5], &[VertexStream::new(&positions)]), [0, 1, 2, 2, 1, 5]);
/// ```
///
/// # Panics
/// If an index is out of range, or the streams differ in length.
pub fn shadow<I: Index>(indices: &[I], streams: &[VertexStream]) -> Vec<I> {
    index::narrow(first_alike(&index::widen(indices), streams))
}

fn first_alike(indices: &[u32], streams: &[VertexStream]) -> Vec<u32> {
    let leaders = weld::leaders(streams);
    let mut firsts = vec![NONE; leaders.len()];
    indices.iter().rev().for_each(|&vertex| firsts[leaders[vertex as usize] as usize] = vertex);
    indices.iter().map(|&vertex| firsts[leaders[vertex as usize] as usize]).collect()
}
