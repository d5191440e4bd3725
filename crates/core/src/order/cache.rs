//! Optimizes the triangle order for a post-transform vertex cache of unknown size.
//!
//! The method follows Sander, Nehab and Barczak, "Fast Triangle Reordering for Vertex Locality and Reduced Overdraw"
//! (2007). It emits all triangles around one vertex, and then moves to an old neighbour that will stay in the cache
//! throughout its own fan.

use std::hint::select_unpredictable;

use super::fans::Fans;
use super::patches;
use crate::fifo::Fifo;
use crate::mesh::{self, NONE, Triangle};
use crate::{Index, index};

/// An order for a small cache loses little in a larger one, while the reverse is costly. Planning for 14 vertices
/// rather than 16 adds 1% to the misses in a FIFO of 16, and saves 2% on hardware that reuses fewer.
const ASSUMED_CACHE_SIZE: usize = 14;

/// This much age in the cache outweighs one more triangle in a fan. Closing small fans first leaves fewer isolated
/// triangles to come back for, which saves misses and shortens the encoded indices.
const AGE_PER_TRIANGLE: i64 = 3;

/// Reorders triangles so that a GPU transforms few vertices twice, without knowing the size of its vertex cache.
///
/// ```
/// let mut indices: [u16; 9] = [0, 1, 2, 4, 5, 6, 0, 2, 3];
/// gltfpack_core::order::for_vertex_cache(&mut indices, 7);
/// assert_eq!(indices, [0, 1, 2, 0, 2, 3, 4, 5, 6]);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `vertex_count` vertices.
pub fn for_vertex_cache(indices: &mut [impl Index], vertex_count: usize) {
    index::edit(indices, |indices| order_patches(indices, vertex_count));
}

fn order_patches(indices: &mut [u32], vertex_count: usize) {
    mesh::check_count(vertex_count);
    let points = Vec::from_iter(0..vertex_count as u32);
    patches::order_each(mesh::triangles_mut(indices), &points, |patch, points| {
        order_fans(patch, points.len());
    });
}

fn order_fans(triangles: &mut [Triangle], vertex_count: usize) {
    let mut fans = Fans::new(triangles, vertex_count);
    let mut cache = Fifo::new(vertex_count, ASSUMED_CACHE_SIZE);
    // At a dead end, the search continues from the most recently emitted vertices, and then from any vertex.
    let mut dead_end_stack = Vec::with_capacity(triangles.len() * 2);
    let mut unvisited = 0..vertex_count as u32;
    let mut fan = 0..0;
    loop {
        let is_live = |&vertex: &u32| fans.live_triangles(vertex) > 0;
        let fan_vertex = best_fan_vertex(&triangles[fan.clone()], &fans, &cache)
            .or_else(|| std::iter::from_fn(|| dead_end_stack.pop()).find(is_live))
            .or_else(|| unvisited.find(is_live));
        let Some(fan_vertex) = fan_vertex else { return };
        fan.start = fan.end;
        fans.emit(fan_vertex, |triangle| {
            triangles[fan.end] = triangle;
            fan.end += 1;
            cache.draw(triangle);
            dead_end_stack.extend([triangle[1], triangle[2]]);
        });
    }
}

/// Returns the best vertex of the last fan to emit the next fan around, if any would stay in the cache throughout it.
fn best_fan_vertex(fan: &[Triangle], fans: &Fans, cache: &Fifo) -> Option<u32> {
    let mut best = (i64::MIN, NONE);
    let mut consider = |vertex: u32| {
        let age = cache.age(vertex);
        let live = u64::from(fans.live_triangles(vertex));
        // A triangle loads at most two vertices, and one of those in the first triangle is already cached.
        let stays_cached = age + 2 * live <= cache.size() + 1;
        let score = age as i64 - AGE_PER_TRIANGLE * live as i64;
        best = select_unpredictable((live > 0) & stays_cached & (score > best.0), (score, vertex), best);
    };
    // The other outer vertices of the fan are the last corners of its triangles.
    consider(fan.first()?[1]);
    fan.iter().for_each(|triangle| consider(triangle[2]));
    (best.1 != NONE).then_some(best.1)
}
