//! Removal of triangles that draw nothing, or nothing new.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::bits::set_bits;
use crate::mesh::{self, Triangle};
use crate::{VertexStream, repeats, runs, warm};

/// Removes the triangles that have two corners with the same index or, if there are `keys`, with the same bits in all
/// of them. The others keep their order.
///
/// Pass as keys whatever decides where a vertex is drawn: its position, and any morph offsets, joints and weights.
///
/// # Panics
/// If `indices` is not a triangle list over the vertices of `keys`.
pub fn remove_degenerate_triangles(indices: &mut Vec<u32>, keys: &[VertexStream]) {
    let triangles = mesh::triangles(indices);
    let mut degenerate = match keys {
        [] => with_equal_heads(triangles, u64::from),
        &[first, ..] => with_equal_heads(triangles, move |vertex| first.head(vertex)),
    };
    degenerate.retain(|&triangle| has_equal_corners(triangles[triangle as usize], keys));
    remove(indices, degenerate);
}

/// The numbers of the triangles in which two corners have the same `head`.
fn with_equal_heads(triangles: &[Triangle], head: impl Fn(u32) -> u64 + Copy + Sync) -> Vec<u32> {
    runs::find_in_runs(triangles, |start, run| {
        let (head, mut found) = (head, Vec::new());
        for (first, batch) in (start as u32..).step_by(warm::BATCH).zip(run.chunks(warm::BATCH)) {
            warm::sample(batch.as_flattened(), head);
            for (number, &[a, b, c]) in (first..).zip(batch) {
                if !all_differ([head(a), head(b), head(c)]) {
                    found.push(number);
                }
            }
        }
        found
    })
}

#[inline]
fn all_differ<T: Eq>([a, b, c]: [T; 3]) -> bool {
    a != b && b != c && c != a
}

fn has_equal_corners([a, b, c]: Triangle, keys: &[VertexStream]) -> bool {
    let same = |a, b| keys.iter().all(|key| key.same(a, b));
    same(a, b) || same(b, c) || same(c, a)
}

/// Removes the triangles that have the same three indices as an earlier one, up to rotation. The others keep their
/// order. A triangle of the opposite winding is the other side of a surface, and stays.
///
/// # Panics
/// If `indices` is not a triangle list over `vertex_count` vertices.
pub fn remove_duplicate_triangles(indices: &mut Vec<u32>, vertex_count: usize) {
    let triangles = mesh::triangles(indices);
    let key = |triangle: u32| {
        let triangle = triangles[triangle as usize];
        assert!(triangle.iter().all(|&vertex| (vertex as usize) < vertex_count), "an index is out of range");
        least_rotation(triangle)
    };
    let repeated: Vec<AtomicU64> = (0..triangles.len().div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
    repeats::find(
        triangles.len(),
        |hash, triangle| hash.word(key(triangle).0).word(key(triangle).1.into()),
        |a, b| key(a) == key(b),
        |triangle, _| _ = repeated[triangle as usize / 64].fetch_or(1 << (triangle % 64), Relaxed),
    );
    remove(indices, set_bits(repeated.into_iter().map(AtomicU64::into_inner)));
}

/// Removes triangles by their numbers, which ascend.
fn remove(indices: &mut Vec<u32>, unwanted: impl IntoIterator<Item = u32>) {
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

/// The least edge of a triangle and the sum of its vertices, which together name it in any rotation.
#[inline]
fn least_rotation([a, b, c]: Triangle) -> (u64, u32) {
    let edge = |from: u32, to: u32| u64::from(from) << 32 | u64::from(to);
    (edge(a, b).min(edge(b, c)).min(edge(c, a)), a.wrapping_add(b).wrapping_add(c))
}
