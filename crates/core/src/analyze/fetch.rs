//! Measures how much memory is read for vertices.

use super::ratio;
use crate::{Index, index};

const LINE_SIZE: usize = 64;
const CACHE_LINES: usize = 2048;

/// The vertex fetch statistics that [`vertex_fetch`] returns.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FetchStatistics {
    /// The number of bytes read from memory.
    pub bytes_fetched: usize,
    /// The ratio of bytes read to the bytes of the referenced vertices. The best value is 1.
    pub overfetch: f32,
}

/// Counts the bytes that are read for vertices of `vertex_size` bytes, through a direct-mapped cache of 128 KiB with
/// 64-byte lines.
///
/// ```
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// assert_eq!(gltfpack_core::analyze::vertex_fetch(&indices, 4, 32).bytes_fetched, 128);
/// ```
///
/// # Panics
/// Panics if an index is not below `vertex_count`, or `vertex_size` is zero.
pub fn vertex_fetch(indices: &[impl Index], vertex_count: usize, vertex_size: usize) -> FetchStatistics {
    simulate(&index::widen(indices), vertex_count, vertex_size)
}

fn simulate(indices: &[u32], vertex_count: usize, vertex_size: usize) -> FetchStatistics {
    let mut cache = bytemuck::zeroed_box::<[usize; CACHE_LINES]>();
    let mut is_used = vec![false; vertex_count];
    assert!(vertex_size > 0, "a vertex must have a size");
    let mut misses = 0;
    for &vertex in indices {
        is_used[vertex as usize] = true;
        // Lines are numbered from one, so that an empty cache holds none.
        let start = vertex as usize * vertex_size + LINE_SIZE;
        let mut load =
            |line: usize| misses += usize::from(std::mem::replace(&mut cache[line % CACHE_LINES], line) != line);
        load(start / LINE_SIZE);
        if start % LINE_SIZE + vertex_size > LINE_SIZE {
            (start / LINE_SIZE + 1..(start + vertex_size).div_ceil(LINE_SIZE)).for_each(load);
        }
    }
    let bytes_used = is_used.iter().map(|&is_used| u32::from(is_used)).sum::<u32>() as usize * vertex_size;
    FetchStatistics { bytes_fetched: misses * LINE_SIZE, overfetch: ratio(misses * LINE_SIZE, bytes_used) }
}
