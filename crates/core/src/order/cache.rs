//! The order for a post-transform vertex cache that is not known.
//!
//! After Sander, Nehab and Barczak, "Fast Triangle Reordering for Vertex Locality and Reduced Overdraw" (2007): draw
//! all the triangles around one vertex, then move to an old neighbour that will stay in the cache through its own fan.

use std::hint::select_unpredictable;

use super::fans::Fans;
use super::patches;
use crate::fifo::Fifo;
use crate::mesh::{self, NONE, Triangle};
use crate::{Index, index};

/// An order for a small cache loses little in a larger one, while the reverse is costly. Planning for 14 vertices
/// rather than 16 adds 1% to the misses in a FIFO of 16, and saves 2% on hardware that reuses fewer.
const CAUTIOUS_CACHE_SIZE: usize = 14;

/// The age in the cache that outweighs one more triangle in a fan. Closing small fans first leaves fewer stray
/// triangles to come back for, which saves misses and shortens the encoded indices.
const AGE_PER_TRIANGLE: i64 = 3;

/// Orders triangles so that a GPU transforms few vertices twice, when its cache is not known.
///
/// ```
/// let mut indices: [u16; 9] = [0, 1, 2, 4, 5, 6, 0, 2, 3];
/// gltfpack_core::order::for_vertex_cache(&mut indices, 7);
/// assert_eq!(indices, [0, 1, 2, 0, 2, 3, 4, 5, 6]);
/// ```
///
/// # Panics
/// If `indices` is not a triangle list over `vertex_count` vertices.
pub fn for_vertex_cache(indices: &mut [impl Index], vertex_count: usize) {
    index::edit(indices, |indices| order_patches(indices, vertex_count));
}

fn order_patches(indices: &mut [u32], vertex_count: usize) {
    mesh::check_count(vertex_count);
    let places = Vec::from_iter(0..vertex_count as u32);
    patches::order_each(mesh::triangles_mut(indices), &places, |patch, places| {
        order_fans(patch, places.len());
    });
}

fn order_fans(triangles: &mut [Triangle], vertex_count: usize) {
    let mut fans = Fans::new(triangles, vertex_count);
    let mut cache = Fifo::new(vertex_count, CAUTIOUS_CACHE_SIZE);
    // The vertices of the output from the latest back, and after those any vertex, are the way out of a dead end.
    let mut trail = Vec::with_capacity(triangles.len() * 2);
    let mut rest = 0..vertex_count as u32;
    let mut fan = 0..0;
    loop {
        let is_open = |&vertex: &u32| fans.left_around(vertex) > 0;
        let hub = best_hub(&triangles[fan.clone()], &fans, &cache)
            .or_else(|| std::iter::from_fn(|| trail.pop()).find(is_open))
            .or_else(|| rest.find(is_open));
        let Some(hub) = hub else { return };
        fan.start = fan.end;
        fans.draw(hub, |triangle| {
            triangles[fan.end] = triangle;
            fan.end += 1;
            cache.draw(triangle);
            trail.extend([triangle[1], triangle[2]]);
        });
    }
}

/// The vertex on the rim of the last fan to draw the next one around, if any would stay in the cache through it.
fn best_hub(fan: &[Triangle], fans: &Fans, cache: &Fifo) -> Option<u32> {
    let mut best = (i64::MIN, NONE);
    let mut weigh = |vertex: u32| {
        let age = cache.age(vertex);
        let left = u64::from(fans.left_around(vertex));
        // A triangle loads two vertices at most, and one of those in the first triangle is already there.
        let stays = age + 2 * left <= cache.size() + 1;
        let merit = age as i64 - AGE_PER_TRIANGLE * left as i64;
        best = select_unpredictable((left > 0) & stays & (merit > best.0), (merit, vertex), best);
    };
    // The rest of the rim is where each triangle ends.
    weigh(fan.first()?[1]);
    fan.iter().for_each(|triangle| weigh(triangle[2]));
    (best.1 != NONE).then_some(best.1)
}
