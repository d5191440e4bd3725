//! Generates patches that hold each triangle and its neighbours. Neighbours are found by position, so seams do not hide
//! them.

use super::opposite;
use crate::mesh::{self, NONE, Triangle};
use crate::{Index, Vectors, index, weld};

/// Returns six indices per triangle, for a geometry shader's triangle list with adjacency. Each corner is followed by
/// the vertex opposite the edge that starts at it. On a border, the corner is repeated instead.
///
/// Where more than two triangles share an edge, the neighbour is the earliest one that uses it in the other direction.
///
/// ```
/// use gltfpack_core::indices;
///
/// let square = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
/// assert_eq!(indices::adjacency(&[0u16, 1, 2, 2, 1, 3], &square)[..6], [0, 0, 1, 3, 2, 2]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`.
pub fn adjacency<'a, I: Index>(indices: &[I], positions: impl Into<Vectors<'a, 3>>) -> Vec<I> {
    index::narrow(adjacency_patches(mesh::triangles(&index::widen(indices)), positions.into()))
}

fn adjacency_patches(triangles: &[Triangle], positions: Vectors<3>) -> Vec<u32> {
    let opposite = opposite::edges(triangles, &weld::leaders_by_position(positions));
    let pair = |(&vertex, &neighbour): (&u32, &u32)| {
        [vertex, if neighbour == NONE { vertex } else { vertex_after(triangles, neighbour, 2) }]
    };
    triangles.as_flattened().iter().zip(&opposite).map(pair).collect::<Vec<_>>().into_flattened()
}

/// Returns twelve indices per triangle for crack-free tessellation, after McDonald and Kilgard, "Crack-Free
/// Point-Normal Triangles using Adjacent Edge Normals" (2010).
///
/// | Indices | Vertices |
/// | --- | --- |
/// | 0 to 2 | The corners |
/// | 3 to 8 | The ends of the edges 0–1, 1–2 and 2–0, as the neighbour has them. At a border, the triangle's own |
/// | 9 to 11 | The dominant vertex of each corner: the first that has its position |
///
/// ```
/// use gltfpack_core::indices;
///
/// // A square with a seam along its diagonal.
/// let positions = [[0., 0., 0.], [1., 0., 0.], [0., 1., 0.], [0., 1., 0.], [1., 0., 0.], [1., 1., 0.]];
/// let patches = indices::tessellation(&[0u32, 1, 2, 3, 4, 5], &positions);
/// assert_eq!(patches[12..], [3, 4, 5, 2, 1, 4, 5, 5, 3, 2, 1, 5]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`.
pub fn tessellation<'a, I: Index>(indices: &[I], positions: impl Into<Vectors<'a, 3>>) -> Vec<I> {
    index::narrow(tessellation_patches(mesh::triangles(&index::widen(indices)), positions.into()))
}

fn tessellation_patches(triangles: &[Triangle], positions: Vectors<3>) -> Vec<u32> {
    let points = weld::leaders_by_position(positions);
    let opposite = opposite::edges(triangles, &points);
    let edge = |ends: [u32; 2], neighbour: u32| match neighbour {
        NONE => ends,
        _ => [vertex_after(triangles, neighbour, 1), vertex_after(triangles, neighbour, 0)],
    };
    let patch = |(&[a, b, c], neighbour): (&Triangle, &[u32; 3])| {
        let [[d, e], [f, g], [h, i]] =
            [edge([a, b], neighbour[0]), edge([b, c], neighbour[1]), edge([c, a], neighbour[2])];
        [a, b, c, d, e, f, g, h, i, points[a as usize], points[b as usize], points[c as usize]]
    };
    triangles.iter().zip(mesh::triangles(&opposite)).map(patch).collect::<Vec<_>>().into_flattened()
}

/// Returns the vertex that is `steps` corners after `corner` in its triangle.
#[inline]
fn vertex_after(triangles: &[Triangle], corner: u32, steps: u32) -> u32 {
    triangles[corner as usize / 3][(corner % 3 + steps) as usize % 3]
}
