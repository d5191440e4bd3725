//! The order for a cache of known size.
//!
//! This is Tipsify as Sander, Nehab and Barczak give it: draw the triangles around one vertex, then move to the oldest
//! neighbour that will stay in the cache through its own.

use std::hint::select_unpredictable;

use crate::mesh::{self, NONE, Triangle};
use crate::{Index, index};

/// Orders triangles for a first-in, first-out cache that is known to hold `cache_size` vertices.
///
/// It takes less time than [`for_vertex_cache`](super::for_vertex_cache), on one thread, and compresses a little worse.
///
/// ```
/// let mut indices: [u16; 9] = [0, 1, 2, 4, 5, 6, 0, 2, 3];
/// gltfpack_core::order::for_fifo(&mut indices, 7, 16);
/// assert_eq!(indices, [0, 1, 2, 0, 2, 3, 4, 5, 6]);
/// ```
///
/// # Panics
/// If `indices` is not a triangle list over `vertex_count` vertices, or `cache_size` is below 3.
pub fn for_fifo(indices: &mut [impl Index], vertex_count: usize, cache_size: usize) {
    index::edit(indices, |indices| tipsify(mesh::triangles_mut(indices), vertex_count, cache_size));
}

#[derive(Clone, Copy, Default)]
struct Vertex {
    /// Where its triangles are in the list of those around each vertex. They end where the next one's start.
    start: u32,
    /// Its corners that are still to be drawn.
    left: u32,
    /// The count of misses when it last entered the cache.
    entered: u32,
}

/// With one more vertex, where the list ends.
fn link(triangles: &[Triangle], vertex_count: usize) -> (Vec<Vertex>, Vec<u32>) {
    let mut vertices = vec![Vertex::default(); vertex_count + 1];
    let mut around = vec![0; triangles.len() * 3];
    let real = &mut vertices[..vertex_count];
    triangles.as_flattened().iter().for_each(|&vertex| real[vertex as usize].left += 1);
    vertices.iter_mut().fold(0, |end, vertex| {
        vertex.start = end + vertex.left;
        vertex.start
    });
    for (number, triangle) in triangles.iter().enumerate().rev() {
        for &vertex in triangle {
            let start = &mut vertices[vertex as usize].start;
            *start -= 1;
            around[*start as usize] = number as u32;
        }
    }
    (vertices, around)
}

fn tipsify(output: &mut [Triangle], vertex_count: usize, cache_size: usize) {
    mesh::check_count(vertex_count);
    assert!(cache_size >= 3, "a cache of {cache_size} vertices cannot hold a triangle");
    let mut triangles = output.to_vec();
    let size = cache_size.min(1 << 24) as u32;
    let (mut vertices, around) = link(&triangles, vertex_count);
    // The vertices of the output from the latest back, and after those any vertex, are the way out of a dead end.
    let mut trail = Vec::<u32>::with_capacity(triangles.len() * 2);
    let mut rest = 0..vertex_count as u32;
    let mut output = output.iter_mut();
    let mut fan = 0;
    let mut clock = size;
    loop {
        let best = trail[fan..].iter().fold(0, |best, &vertex| {
            let Vertex { left, entered, .. } = vertices[vertex as usize];
            let age = clock.wrapping_sub(entered);
            let merit =
                select_unpredictable(u64::from(age) + 2 * u64::from(left) <= size.into(), u64::from(age) + 2, 1);
            best.max(select_unpredictable(left > 0, merit << 32 | u64::from(!vertex), 0))
        });
        let has_more = |&vertex: &u32| vertices[vertex as usize].left > 0;
        let hub = (best > 0).then_some(!(best as u32)).or_else(|| std::iter::from_fn(|| trail.pop()).find(has_more));
        let Some(hub) = hub.or_else(|| rest.find(has_more)) else { return };
        fan = trail.len();
        for &number in &around[vertices[hub as usize].start as usize..vertices[hub as usize + 1].start as usize] {
            let triangle @ [a, b, c] = triangles[number as usize];
            if a == NONE {
                continue;
            }
            triangles[number as usize][0] = NONE;
            for vertex in triangle {
                let Vertex { left, entered, .. } = &mut vertices[vertex as usize];
                let misses = clock.wrapping_sub(*entered) >= size;
                clock = clock.wrapping_add(misses.into());
                *left = *left - 1;
                *entered = select_unpredictable(misses, clock, *entered);
            }
            trail.extend([select_unpredictable(a == hub, c, a), select_unpredictable(b == hub, c, b)]);
            *output.next().expect("each triangle is drawn once") = triangle;
        }
    }
}
