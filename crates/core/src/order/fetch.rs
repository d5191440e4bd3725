//! The order of vertices in memory.

use crate::{Remap, mesh, warm};

/// Renumbers the vertices in the order that `indices` first uses them, and drops those that it does not use.
///
/// This suits any primitive mode. `indices` is already renumbered on return; apply the result to the attributes only.
///
/// # Panics
/// If an index is not below `vertex_count`.
pub fn for_vertex_fetch(indices: &mut [u32], vertex_count: usize) -> Remap {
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
