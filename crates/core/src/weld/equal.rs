//! Welding of vertices that are exactly equal.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::repeats::{self, Hash};
use crate::{Remap, VertexStream, runs};

/// Merges the vertices that have the same bits in every stream.
///
/// # Panics
/// If the streams differ in length.
pub fn exact(streams: &[VertexStream]) -> Remap {
    Remap::from_leaders(leaders(streams))
}

/// Merges the vertices that have the same position, with -0 equal to 0.
pub fn by_position(positions: &[[f32; 3]]) -> Remap {
    Remap::from_leaders(leaders_by_position(positions))
}

/// For each vertex, the first one that has the same position.
pub(crate) fn leaders_by_position(positions: &[[f32; 3]]) -> Vec<u32> {
    let bits = |vertex: u32| positions[vertex as usize].map(|value| if value == 0.0 { 0 } else { value.to_bits() });
    leaders_by(positions.len(), |hash, vertex| hash.triple(bits(vertex)), |a, b| bits(a) == bits(b))
}

/// For each vertex, the first one that has the same bits in every stream.
pub(crate) fn leaders(streams: &[VertexStream]) -> Vec<u32> {
    let count = streams.first().map_or(0, VertexStream::len);
    assert!(streams.iter().all(|stream| stream.len() == count), "the streams must have the same length");
    leaders_by(
        count,
        |hash, vertex| streams.iter().fold(hash, |hash, stream| hash.bytes(stream.get(vertex))),
        |a, b| streams.iter().all(|stream| stream.same(a, b)),
    )
}

fn leaders_by(
    count: usize,
    hash: impl Fn(Hash, u32) -> Hash + Sync,
    equal: impl Fn(u32, u32) -> bool + Sync,
) -> Vec<u32> {
    let leaders = runs::shared_cells(count, |vertex| vertex);
    repeats::find(count, hash, equal, |vertex, first| leaders[vertex as usize].store(first, Relaxed));
    leaders.into_iter().map(AtomicU32::into_inner).collect()
}
