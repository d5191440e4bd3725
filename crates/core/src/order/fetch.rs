//! Optimizes the order of vertices in memory.

use crate::parallel::*;
use crate::{Index, Remap, index, mesh, prefetch};

/// The number of parts is limited, because each part needs a bit for every vertex.
const MAX_PARTS: usize = 16;

/// Renumbers the vertices in the order in which `indices` first uses them, and drops the unused ones.
///
/// The function works for any primitive mode. `indices` is already renumbered on return, so apply the result only to
/// the attributes.
///
/// ```
/// let mut indices: [u32; 3] = [3, 0, 2];
/// let remap = gltfpack_core::order::for_vertex_fetch(&mut indices, 4);
/// assert_eq!(indices, [0, 1, 2]);
/// assert_eq!(remap.apply_to_vertices(&[10, 11, 12, 13]), [13, 10, 12]);
/// ```
///
/// # Panics
/// Panics if an index is not below `vertex_count`.
pub fn for_vertex_fetch(indices: &mut [impl Index], vertex_count: usize) -> Remap {
    index::edit(indices, |indices| number_by_use(indices, vertex_count))
}

fn number_by_use(indices: &mut [u32], vertex_count: usize) -> Remap {
    mesh::check_count(vertex_count);
    if vertex_count > prefetch::MIN_TABLE_LEN {
        let remap = Remap::from_order(in_order_of_use(indices, vertex_count), vertex_count);
        remap.apply_to_indices(indices);
        return remap;
    }
    let mut table = vec![Remap::UNUSED; vertex_count];
    let mut sources = Vec::with_capacity(vertex_count.min(indices.len()));
    for index in indices {
        let new = &mut table[*index as usize];
        if *new == Remap::UNUSED {
            *new = sources.len() as u32;
            sources.push(*index);
        }
        *index = *new;
    }
    Remap::new(table, sources)
}

/// Lists the vertices by first use. Each thread drops the repeats within its part, which leaves about a sixth to merge.
fn in_order_of_use(indices: &[u32], vertex_count: usize) -> Vec<u32> {
    let part_len = indices.len().div_ceil(current_num_threads().min(MAX_PARTS)).max(1);
    let parts: Vec<Vec<u32>> = indices.par_chunks(part_len).map(|part| first_uses(&[part], vertex_count)).collect();
    first_uses(&parts, vertex_count)
}

/// Lists the first use of each vertex. It uses bits, which stay in the cache, and is branchless, because they are
/// unpredictable.
fn first_uses(lists: &[impl AsRef<[u32]>], vertex_count: usize) -> Vec<u32> {
    let max_count = lists.iter().map(|list| list.as_ref().len()).sum::<usize>().min(vertex_count);
    let mut seen = vec![0u64; vertex_count.div_ceil(64)];
    let mut vertices = vec![0; max_count + 1];
    let mut count = 0;
    for list in lists {
        for &vertex in list.as_ref() {
            let word = &mut seen[vertex as usize / 64];
            let bit = 1 << (vertex % 64);
            vertices[count] = vertex;
            count += usize::from(*word & bit == 0);
            *word |= bit;
        }
    }
    vertices.truncate(count);
    vertices
}
