//! Optimizes the triangle order for a FIFO vertex cache of known size.
//!
//! This is Tipsify, from Sander, Nehab and Barczak, "Fast Triangle Reordering for Vertex Locality and Reduced Overdraw"
//! (2007). It emits the triangles around one vertex, and then moves to the oldest neighbour that will stay in the cache
//! throughout its own fan.

use std::hint::select_unpredictable;

use crate::mesh::{self, NONE, Triangle};
use crate::{Index, index};

/// Reorders triangles for a first-in, first-out cache that is known to hold `cache_size` vertices.
///
/// On one thread it is faster than [`for_vertex_cache`](super::for_vertex_cache), and the result compresses a little
/// worse.
///
/// ```
/// let mut indices: [u16; 9] = [0, 1, 2, 4, 5, 6, 0, 2, 3];
/// gltfpack_core::order::for_fifo(&mut indices, 7, 16);
/// assert_eq!(indices, [0, 1, 2, 0, 2, 3, 4, 5, 6]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `vertex_count` vertices, or `cache_size` is below 3.
pub fn for_fifo(indices: &mut [impl Index], vertex_count: usize, cache_size: usize) {
    index::edit(indices, |indices| tipsify(mesh::triangles_mut(indices), vertex_count, cache_size));
}

#[derive(Clone, Copy, Default)]
struct Vertex {
    /// The vertex's triangles start here in the adjacency list, and end where the next vertex's start.
    start: u32,
    /// This counts the corners that have not been emitted.
    live: u32,
    /// This is the number of misses at the time when the vertex last entered the cache.
    timestamp: u32,
}

/// Builds the vertex-triangle adjacency. An extra vertex at the end marks where the list ends.
fn build_adjacency(triangles: &[Triangle], vertex_count: usize) -> (Vec<Vertex>, Vec<u32>) {
    let mut vertices = vec![Vertex::default(); vertex_count + 1];
    let mut adjacency = vec![0; triangles.len() * 3];
    let real = &mut vertices[..vertex_count];
    triangles.as_flattened().iter().for_each(|&vertex| real[vertex as usize].live += 1);
    vertices.iter_mut().fold(0, |end, vertex| {
        vertex.start = end + vertex.live;
        vertex.start
    });
    for (number, triangle) in triangles.iter().enumerate().rev() {
        for &vertex in triangle {
            let start = &mut vertices[vertex as usize].start;
            *start -= 1;
            adjacency[*start as usize] = number as u32;
        }
    }
    (vertices, adjacency)
}

fn tipsify(output: &mut [Triangle], vertex_count: usize, cache_size: usize) {
    mesh::check_count(vertex_count);
    assert!(cache_size >= 3, "a cache of {cache_size} vertices cannot hold a triangle");
    let mut triangles = output.to_vec();
    let size = cache_size.min(1 << 24) as u32;
    let (mut vertices, adjacency) = build_adjacency(&triangles, vertex_count);
    // At a dead end, the search continues from the most recently emitted vertices, and then from any vertex.
    let mut dead_end_stack = Vec::<u32>::with_capacity(triangles.len() * 2);
    let mut unvisited = 0..vertex_count as u32;
    let mut output = output.iter_mut();
    let mut fan = 0;
    let mut clock = size;
    loop {
        let best = dead_end_stack[fan..].iter().fold(0, |best, &vertex| {
            let Vertex { live, timestamp, .. } = vertices[vertex as usize];
            let age = clock.wrapping_sub(timestamp);
            let score =
                select_unpredictable(u64::from(age) + 2 * u64::from(live) <= size.into(), u64::from(age) + 2, 1);
            best.max(select_unpredictable(live > 0, score << 32 | u64::from(!vertex), 0))
        });
        let is_live = |&vertex: &u32| vertices[vertex as usize].live > 0;
        let fan_vertex =
            (best > 0).then_some(!(best as u32)).or_else(|| std::iter::from_fn(|| dead_end_stack.pop()).find(is_live));
        let Some(fan_vertex) = fan_vertex.or_else(|| unvisited.find(is_live)) else { return };
        fan = dead_end_stack.len();
        for &number in
            &adjacency[vertices[fan_vertex as usize].start as usize..vertices[fan_vertex as usize + 1].start as usize]
        {
            let triangle @ [a, b, c] = triangles[number as usize];
            if a == NONE {
                continue;
            }
            triangles[number as usize][0] = NONE;
            for vertex in triangle {
                let Vertex { live, timestamp, .. } = &mut vertices[vertex as usize];
                let misses = clock.wrapping_sub(*timestamp) >= size;
                clock = clock.wrapping_add(misses.into());
                *live -= 1;
                *timestamp = select_unpredictable(misses, clock, *timestamp);
            }
            dead_end_stack
                .extend([select_unpredictable(a == fan_vertex, c, a), select_unpredictable(b == fan_vertex, c, b)]);
            *output.next().expect("each triangle is drawn once") = triangle;
        }
    }
}
