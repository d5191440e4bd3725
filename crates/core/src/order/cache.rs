//! Orders for the GPU's post-transform vertex cache.

use super::surface::{Surface, next, previous};
use crate::fifo::{DEFAULT_FIFO_SIZE, Fifo};
use crate::mesh;

/// Orders triangles so that a GPU transforms few vertices twice, whatever its cache is like.
///
/// # Panics
/// If `indices` is not a triangle list over `vertex_count` vertices.
pub fn for_vertex_cache(indices: &mut [u32], vertex_count: usize) {
    for_fifo(indices, vertex_count, DEFAULT_FIFO_SIZE);
}

/// Orders triangles for a first-in, first-out cache that is known to hold `cache_size` vertices.
///
/// # Panics
/// If `indices` is not a triangle list over `vertex_count` vertices, or `cache_size` is below 3.
pub fn for_fifo(indices: &mut [u32], vertex_count: usize, cache_size: usize) {
    let triangles = mesh::triangles_mut(indices);
    let mut surface = Surface::new(triangles, vertex_count);
    let mut cache = Fifo::new(vertex_count, cache_size);
    let mut open: Vec<u64> = (0..vertex_count as u32).map(|vertex| surface.corners(vertex).len() as u64).collect();
    let (mut drawn, mut trail, mut unseen) = (0, Vec::new(), 0..vertex_count as u32);
    let mut fan = 0;
    loop {
        let fits = |&vertex: &u32| cache.age(vertex) + 2 * open[vertex as usize] <= cache_size as u64;
        let is_open = |&vertex: &u32| open[vertex as usize] > 0;
        let best = trail[fan..].iter().copied().filter(is_open).filter(fits).max_by_key(|&vertex| cache.age(vertex));
        let fallback = || std::iter::from_fn(|| trail.pop()).find(is_open).or_else(|| unseen.find(is_open));
        let Some(hub) = best.or_else(fallback) else { return };
        fan = trail.len();
        for slot in 0..surface.corners(hub).len() {
            let start = surface.corners(hub)[slot];
            if !surface.is_open(start) {
                continue;
            }
            let mut first = start;
            while let Some(before) = surface.across(first).map(next).filter(|&corner| corner != start) {
                first = before;
            }
            let mut corner = Some(first);
            while let Some(at) = corner {
                triangles[drawn] = surface.draw(at);
                cache.draw(triangles[drawn]);
                trail.extend(triangles[drawn]);
                triangles[drawn].iter().for_each(|&vertex| open[vertex as usize] -= 1);
                drawn += 1;
                corner = surface.across(previous(at));
            }
        }
    }
}
