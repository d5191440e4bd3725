//! The order of vertices in memory.

use crate::parallel::*;
use crate::{Index, Remap, index, mesh, warm};

/// Each share of a list has a bit for every vertex.
const MAX_SHARES: usize = 16;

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
    if vertex_count > warm::LARGE {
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

/// Each core drops the repeats within its share, which leaves about a sixth to be joined.
fn in_order_of_use(indices: &[u32], vertex_count: usize) -> Vec<u32> {
    let share = indices.len().div_ceil(current_num_threads().min(MAX_SHARES)).max(1);
    let shares: Vec<Vec<u32>> = indices.par_chunks(share).map(|share| first_uses(&[share], vertex_count)).collect();
    first_uses(&shares, vertex_count)
}

/// Bits stay in the cache where numbers would not, and whether one is set is too hard to predict for a branch.
fn first_uses(lists: &[impl AsRef<[u32]>], vertex_count: usize) -> Vec<u32> {
    let most = lists.iter().map(|list| list.as_ref().len()).sum::<usize>().min(vertex_count);
    let mut seen = vec![0u64; vertex_count.div_ceil(64)];
    let mut firsts = vec![0; most + 1];
    let mut count = 0;
    for list in lists {
        for &vertex in list.as_ref() {
            let word = &mut seen[vertex as usize / 64];
            let bit = 1 << (vertex % 64);
            firsts[count] = vertex;
            count += usize::from(*word & bit == 0);
            *word |= bit;
        }
    }
    firsts.truncate(count);
    firsts
}
