//! Removes degenerate and duplicate triangles.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::bits::set_bits;
use crate::mesh::{self, Triangle, all_distinct};
use crate::{Index, VertexStream, chunks, duplicates, index, prefetch};

/// Removes the triangles that have two corners with the same index or, if there are `keys`, with the same bits in all
/// keys. The other triangles keep their order.
///
/// Pass as keys everything that decides where a vertex is drawn: its position, and any morph deltas, joints and
/// weights.
///
/// ```
/// let mut indices: Vec<u16> = vec![0, 1, 1, 0, 1, 2];
/// gltfpack_core::weld::remove_degenerate_triangles(&mut indices, &[]);
/// assert_eq!(indices, [0, 1, 2]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over the vertices of `keys`.
pub fn remove_degenerate_triangles(indices: &mut Vec<impl Index>, keys: &[VertexStream]) {
    let unwanted = degenerate(mesh::triangles(&index::widen(indices)), keys);
    remove(indices, unwanted);
}

fn degenerate(triangles: &[Triangle], keys: &[VertexStream]) -> Vec<u32> {
    let mut degenerate = match keys {
        [] => with_equal_heads(triangles, u64::from),
        &[first, ..] => with_equal_heads(triangles, move |vertex| first.head(vertex)),
    };
    degenerate.retain(|&triangle| has_equal_corners(triangles[triangle as usize], keys));
    degenerate
}

/// Returns the indices of the triangles in which two corners have the same `head`.
fn with_equal_heads(triangles: &[Triangle], head: impl Fn(u32) -> u64 + Copy + Sync) -> Vec<u32> {
    chunks::find_in_chunks(triangles, |start, chunk| {
        // A local copy lets the compiler keep what the closure captures in registers.
        let head_of = head;
        let mut matches = Vec::new();
        for (first, batch) in (start as u32..).step_by(prefetch::BATCH).zip(chunk.chunks(prefetch::BATCH)) {
            prefetch::sample(batch.as_flattened(), head_of);
            for (number, &[a, b, c]) in (first..).zip(batch) {
                if !all_distinct([head_of(a), head_of(b), head_of(c)]) {
                    matches.push(number);
                }
            }
        }
        matches
    })
}

fn has_equal_corners([a, b, c]: Triangle, keys: &[VertexStream]) -> bool {
    let same = |a, b| keys.iter().all(|key| key.same(a, b));
    same(a, b) || same(b, c) || same(c, a)
}

/// Removes the triangles that have the same three indices as an earlier one, up to rotation. The other triangles keep
/// their order. A triangle with the opposite winding is the other side of a surface, and is kept.
///
/// ```
/// let mut indices: Vec<u32> = vec![0, 1, 2, 1, 2, 0, 2, 1, 0];
/// gltfpack_core::weld::remove_duplicate_triangles(&mut indices, 3);
/// assert_eq!(indices, [0, 1, 2, 2, 1, 0]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `vertex_count` vertices.
pub fn remove_duplicate_triangles(indices: &mut Vec<impl Index>, vertex_count: usize) {
    let unwanted = duplicate_bits(mesh::triangles(&index::widen(indices)), vertex_count);
    remove(indices, set_bits(unwanted.into_iter()));
}

/// Removes both degenerate and duplicate triangles, where vertices count as equal if they have the same bits in all
/// `keys`. The other triangles keep their order and their indices.
///
/// ```
/// use gltfpack_core::{VertexStream, weld};
///
/// let mut indices: Vec<u32> = vec![0, 1, 2, 3, 1, 2, 0, 3, 1];
/// weld::remove_redundant_triangles(&mut indices, &[VertexStream::new(&[5u32, 6, 7, 5])]);
/// assert_eq!(indices, [0, 1, 2]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over the vertices of `keys`, or those differ in length.
pub fn remove_redundant_triangles(indices: &mut Vec<impl Index>, keys: &[VertexStream]) {
    let unwanted = redundant(&index::widen(indices), keys);
    remove(indices, set_bits(unwanted.into_iter()));
}

fn redundant(indices: &[u32], keys: &[VertexStream]) -> Vec<u64> {
    let representatives = super::representatives(keys);
    let welded: Vec<u32> = indices.iter().map(|&vertex| representatives[vertex as usize]).collect();
    let triangles = mesh::triangles(&welded);
    let mut unwanted = duplicate_bits(triangles, representatives.len());
    for (word, chunk) in unwanted.iter_mut().zip(triangles.chunks(64)) {
        *word |= chunk.iter().rfold(0, |bits, &triangle| bits << 1 | u64::from(!all_distinct(triangle)));
    }
    unwanted
}

/// Returns a bit set of the duplicate triangles.
fn duplicate_bits(triangles: &[Triangle], vertex_count: usize) -> Vec<u64> {
    let key = |triangle: u32| {
        let triangle = triangles[triangle as usize];
        assert!(triangle.iter().all(|&vertex| (vertex as usize) < vertex_count), "an index is out of range");
        rotation_key(triangle)
    };
    let repeated: Vec<AtomicU64> = (0..triangles.len().div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
    duplicates::find(
        triangles.len(),
        duplicates::one_by_one(|hash, triangle| hash.word(key(triangle).0).word(key(triangle).1.into())),
        |a, b| key(a) == key(b),
        |triangle, _| _ = repeated[triangle as usize / 64].fetch_or(1 << (triangle % 64), Relaxed),
    );
    repeated.into_iter().map(AtomicU64::into_inner).collect()
}

/// Removes the triangles with the given indices, which must be in ascending order.
fn remove(indices: &mut Vec<impl Index>, unwanted: impl IntoIterator<Item = u32>) {
    let mut starts = unwanted.into_iter().map(|triangle| triangle as usize * 3).chain([indices.len()]);
    let Some(mut gap) = starts.next() else { return };
    let mut kept = gap;
    for next_gap in starts {
        indices.copy_within(gap + 3..next_gap, kept);
        kept += next_gap - gap - 3;
        gap = next_gap;
    }
    indices.truncate(kept);
}

/// Returns a triangle's smallest edge and the sum of its vertices, which together identify it in any rotation.
#[inline]
fn rotation_key([a, b, c]: Triangle) -> (u64, u32) {
    let edge = |from: u32, to: u32| u64::from(from) << 32 | u64::from(to);
    (edge(a, b).min(edge(b, c)).min(edge(c, a)), a.wrapping_add(b).wrapping_add(c))
}
