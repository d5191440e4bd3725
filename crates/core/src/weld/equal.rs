//! Welds vertices that are exactly equal.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::duplicates::{self, Hash};
use crate::{Remap, Vectors, VertexStream, chunks};

/// Merges the vertices that have the same bits in every stream.
///
/// ```
/// use gltfpack_core::{VertexStream, weld};
///
/// let places = [5u32, 6, 5, 5];
/// let colors = [1u8, 1, 1, 2];
/// let remap = weld::exact(&[VertexStream::new(&places), VertexStream::new(&colors)]);
/// assert_eq!((remap.table(), remap.vertex_count()), (&[0, 1, 0, 2][..], 3));
/// ```
///
/// # Panics
/// Panics if the streams differ in length.
pub fn exact(streams: &[VertexStream]) -> Remap {
    Remap::from_representatives(representatives(streams))
}

/// Merges the vertices that have the same position, with -0 equal to 0.
///
/// ```
/// let positions = [1.0, 1.0, 0.0, -0.0].map(|x| [x, 0.0, 0.0]);
/// assert_eq!(gltfpack_core::weld::by_position(&positions).table(), [0, 0, 1, 1]);
/// ```
pub fn by_position<'a>(positions: impl Into<Vectors<'a, 3>>) -> Remap {
    Remap::from_representatives(leaders_by_position(positions))
}

/// Returns, for each vertex, the first vertex that has the same position, with -0 equal to 0. Nothing is renumbered.
/// This is meshoptimizer's position remap.
///
/// ```
/// let positions = [1.0, 1.0, 0.0, -0.0].map(|x| [x, 0.0, 0.0]);
/// assert_eq!(gltfpack_core::weld::leaders_by_position(&positions), [0, 0, 2, 2]);
/// ```
pub fn leaders_by_position<'a>(positions: impl Into<Vectors<'a, 3>>) -> Vec<u32> {
    position_representatives(&positions.into().packed())
}

fn position_representatives(positions: &[[f32; 3]]) -> Vec<u32> {
    representatives_by_key(positions.len(), |vertex| {
        let [x, y, z] =
            positions[vertex as usize].map(|value| if value == 0.0 { 0 } else { u64::from(value.to_bits()) });
        [x << 32 | y, z]
    })
}

/// Returns, for each of `count` items, the first item that has the same `words`.
pub(crate) fn representatives_by_key<const N: usize>(count: usize, words: impl Fn(u32) -> [u64; N] + Sync) -> Vec<u32> {
    representatives_by(
        count,
        duplicates::one_by_one(|hash, item| words(item).into_iter().fold(hash, Hash::word)),
        |a, b| words(a) == words(b),
    )
}

/// Returns, for each vertex, the first vertex that has the same bits in every stream.
pub(crate) fn representatives(streams: &[VertexStream]) -> Vec<u32> {
    let count = streams.first().map_or(0, VertexStream::len);
    assert!(streams.iter().all(|stream| stream.len() == count), "the streams must have the same length");
    if let &[stream] = streams
        && stream.size() == size_of::<[u32; 3]>()
    {
        return representatives_by_key(count, |vertex| {
            let [x, y, z] = stream.read::<[u32; 3]>(vertex).map(u64::from);
            [x << 32 | y, z]
        });
    }
    representatives_by(
        count,
        |first, hashes| streams.iter().for_each(|stream| hash_stream(hashes, stream, first)),
        |a, b| streams.iter().all(|stream| stream.same(a, b)),
    )
}

/// Hashes one stream at a time, so that the common value sizes get a loop of their own.
fn hash_stream(hashes: &mut [Hash], stream: &VertexStream, first: u32) {
    let hashes = hashes.iter_mut().zip(first..);
    match stream.size() {
        4 => hashes.for_each(|(hash, vertex)| *hash = hash.word(stream.read::<u32>(vertex).into())),
        8 => hashes.for_each(|(hash, vertex)| *hash = hash.word(stream.read(vertex))),
        _ => hashes.for_each(|(hash, vertex)| *hash = hash.bytes(stream.get(vertex))),
    }
}

/// Returns, for each of `count` items, the first item that is `equal` to it.
fn representatives_by(
    count: usize,
    hash: impl Fn(u32, &mut [Hash]) + Sync,
    equal: impl Fn(u32, u32) -> bool + Sync,
) -> Vec<u32> {
    let representatives = chunks::atomic_array(count, |vertex| vertex);
    duplicates::find(count, hash, equal, |vertex, first| representatives[vertex as usize].store(first, Relaxed));
    representatives.into_iter().map(AtomicU32::into_inner).collect()
}
