//! Removal of triangles that draw nothing, or nothing new.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::mesh::{self, Triangle};
use crate::{VertexStream, repeats, runs};

/// Removes the triangles that have two corners with the same index or, if there are `keys`, with the same bits in all
/// of them. The others keep their order.
///
/// Pass as keys whatever decides where a vertex is drawn: its position, and any morph offsets, joints and weights.
///
/// # Panics
/// If `indices` is not a triangle list over the vertices of `keys`.
pub fn remove_degenerate_triangles(indices: &mut Vec<u32>, keys: &[VertexStream]) {
    let triangles = mesh::triangles_mut(indices);
    let kept = match keys {
        [] => runs::retain(triangles, |_, triangle| all_differ(triangle)),
        &[first, ..] => runs::retain(triangles, move |_, triangle| {
            let [a, b, c] = triangle;
            all_differ([first.head(a), first.head(b), first.head(c)]) || !has_equal_corners(triangle, keys)
        }),
    };
    indices.truncate(kept * 3);
}

#[inline]
fn all_differ<T: Eq>([a, b, c]: [T; 3]) -> bool {
    a != b && b != c && c != a
}

#[cold]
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
    let triangles = mesh::triangles_mut(indices);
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
    if repeated.iter().any(|bits| bits.load(Relaxed) != 0) {
        let kept =
            runs::retain(triangles, |triangle, _| repeated[triangle / 64].load(Relaxed) >> (triangle % 64) & 1 == 0);
        indices.truncate(kept * 3);
    }
}

/// The least edge of a triangle and the sum of its vertices, which together name it in any rotation.
#[inline]
fn least_rotation([a, b, c]: Triangle) -> (u64, u32) {
    let edge = |from: u32, to: u32| u64::from(from) << 32 | u64::from(to);
    (edge(a, b).min(edge(b, c)).min(edge(c, a)), a.wrapping_add(b).wrapping_add(c))
}
