//! The order of vertices in memory.

use crate::{Index, Remap, index, mesh, warm};

/// Renumbers the vertices in the order that `indices` first uses them, and drops those that it does not use.
///
/// This suits any primitive mode. `indices` is already renumbered on return; apply the result to the attributes only.
///
/// ```
/// let mut indices: [u32; 3] = [3, 0, 2];
/// let remap = gltfpack_core::order::for_vertex_fetch(&mut indices, 4);
/// assert_eq!(indices, [0, 1, 2]);
/// assert_eq!(remap.apply_to_vertices(&[10, 11, 12, 13]), [13, 10, 12]);
/// ```
///
/// # Panics
/// If an index is not below `vertex_count`.
pub fn for_vertex_fetch(indices: &mut [impl Index], vertex_count: usize) -> Remap {
    index::edit(indices, |indices| number_by_use(indices, vertex_count))
}

fn number_by_use(indices: &mut [u32], vertex_count: usize) -> Remap {
    mesh::check_count(vertex_count);
    let mut table = vec![Remap::UNUSED; vertex_count];
    let mut sources = Vec::with_capacity(vertex_count.min(indices.len()));
    for batch in indices.chunks_mut(3 * warm::BATCH) {
        warm::sample(batch, |old| table[old as usize]);
        for index in batch {
            let new = &mut table[*index as usize];
            if *new == Remap::UNUSED {
                *new = sources.len() as u32;
                sources.push(*index);
            }
            *index = *new;
        }
    }
    Remap::new(table, sources)
}
