//! Generates indices that give each triangle a unique provoking vertex.
//!
//! The method follows Hable, "Variable Rate Shading with Visibility Buffer Rendering" (2024).

use std::hint::select_unpredictable;

use crate::mesh::{self, Triangle};
use crate::{Index, index};

/// The index buffer and the vertex table that [`provoking`] returns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Provoking<I = u32> {
    /// A triangle list that indexes `reorder`, in which triangle `t` starts with index `t`. It may need 32 bits even if
    /// the source did not.
    pub indices: Vec<u32>,
    /// The source vertex for each index in `indices`. There is one entry per triangle, followed by the vertices that
    /// provoke no triangle.
    pub reorder: Vec<I>,
}

/// Generates indices for a visibility buffer. The vertex shader reads the vertex `reorder[id]` and outputs `id` without
/// interpolation, which gives the pixel shader the index of its triangle.
///
/// Triangles keep their order and winding. The first vertex is the provoking one, so for OpenGL rotate each triangle
/// from `a b c` to `b c a`. Compress the result as a [sequence](crate::codec::sequence), because the triangle codec
/// rotates triangles.
///
/// ```
/// let provoking = gltfpack_core::indices::provoking(&[0u16, 1, 2, 2, 1, 3], 4);
/// assert_eq!((provoking.indices[0], provoking.indices[3]), (0, 1));
/// assert_eq!(provoking.reorder.len(), 4);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `vertex_count` vertices.
pub fn provoking<I: Index>(indices: &[I], vertex_count: usize) -> Provoking<I> {
    let Provoking { indices, reorder } = assign(mesh::triangles(&index::widen(indices)), vertex_count);
    Provoking { indices, reorder: index::narrow(reorder) }
}

/// This bit marks the state of a vertex that has a new index.
const NUMBERED: u32 = 1 << 31;

fn assign(triangles: &[Triangle], vertex_count: usize) -> Provoking {
    assert!(vertex_count.max(triangles.len() * 3) < NUMBERED as usize, "the mesh is too large to number in 31 bits");
    // A vertex's state is its last triangle until it provokes one, and from then on the latest triangle that it
    // provoked. The vertex with the lowest state is chosen. That is the one whose last chance comes first, or else the
    // one that provoked a triangle longest ago and has most likely left the cache anyway.
    let mut states = vec![0u32; vertex_count];
    for (number, &[a, b, c]) in triangles.iter().enumerate() {
        [states[a as usize], states[b as usize], states[c as usize]] = [number as u32; 3];
    }
    let mut reorder = Vec::with_capacity(triangles.len() + vertex_count.min(triangles.len() * 2));
    let rotate = |(number, &[a, b, c]): (usize, &Triangle)| {
        let [of_a, of_b, of_c] = [a, b, c].map(|vertex| states[vertex as usize]);
        // A corner takes the latest new index of its vertex. Until there is one, it keeps the source vertex.
        let corner = |vertex: u32, state: u32| select_unpredictable(state < NUMBERED, vertex, state);
        let to_a = corner(a, of_a);
        let to_b = corner(b, of_b);
        let to_c = corner(c, of_c);
        let [first, second, third] = match (of_a <= of_b.min(of_c), of_b <= of_c) {
            (true, _) => [a, to_b, to_c],
            (_, true) => [b, to_c, to_a],
            _ => [c, to_a, to_b],
        };
        states[first as usize] = NUMBERED | number as u32;
        [first, second, third]
    };
    let mut rotated: Vec<Triangle> = triangles.iter().enumerate().map(rotate).collect();

    // Corners that kept a source vertex take its last new index, or a fresh one.
    let mut unnumbered = Vec::new();
    let mut resolve = |corner: u32| {
        let Some(state) = states.get_mut(corner as usize) else { return corner - NUMBERED };
        if *state < NUMBERED {
            *state = NUMBERED | (triangles.len() + unnumbered.len()) as u32;
            unnumbered.push(corner);
        }
        *state - NUMBERED
    };
    reorder.extend(rotated.iter_mut().enumerate().map(|(number, triangle)| {
        std::mem::replace(triangle, [number as u32, resolve(triangle[1]), resolve(triangle[2])])[0]
    }));
    reorder.extend(unnumbered);
    Provoking { indices: rotated.into_flattened(), reorder }
}
