//! How much memory is read for vertices.

use super::{count_used, ratio};

const LINE_SIZE: usize = 64;
const CACHE_LINES: usize = 2048;

/// What [`vertex_fetch`] found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FetchStatistics {
    /// Bytes read from memory.
    pub bytes_fetched: usize,
    /// Bytes read for each byte of the vertices in use, 1 at best.
    pub overfetch: f32,
}

/// Counts the bytes read for vertices of `vertex_size` bytes, through a direct-mapped cache of 128 KiB in lines of 64.
///
/// # Panics
/// If an index is not below `vertex_count`.
pub fn vertex_fetch(indices: &[u32], vertex_count: usize, vertex_size: usize) -> FetchStatistics {
    let bytes_used = count_used(indices, vertex_count) * vertex_size;
    let mut cache = vec![usize::MAX; CACHE_LINES];
    let lines = indices.iter().flat_map(|&vertex| {
        let start = vertex as usize * vertex_size;
        start / LINE_SIZE..(start + vertex_size).div_ceil(LINE_SIZE)
    });
    let misses = lines.filter(|&line| std::mem::replace(&mut cache[line % CACHE_LINES], line) != line).count();
    FetchStatistics { bytes_fetched: misses * LINE_SIZE, overfetch: ratio(misses * LINE_SIZE, bytes_used) }
}
