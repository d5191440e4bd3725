//! Measures how often vertices are transformed.

use super::ratio;
use crate::fifo::{DEFAULT_FIFO_SIZE, Fifo};
use crate::{Index, index, mesh};

/// A model of how a GPU reuses transformed vertices: a first-in, first-out cache that is flushed after each batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheModel {
    /// The number of vertices that the cache holds.
    pub cache_size: usize,
    /// The largest number of vertices that one batch transforms, or `None` for no limit.
    pub warp_size: Option<usize>,
    /// The largest number of triangles in one batch, or `None` for no limit.
    pub primitive_group_size: Option<usize>,
}

impl CacheModel {
    /// Creates a model of a cache that holds `cache_size` vertices and is never flushed.
    pub fn fifo(cache_size: usize) -> Self {
        Self { cache_size, warp_size: None, primitive_group_size: None }
    }
}

impl Default for CacheModel {
    fn default() -> Self {
        Self::fifo(DEFAULT_FIFO_SIZE)
    }
}

/// The vertex cache statistics that [`vertex_cache`] returns.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CacheStatistics {
    /// The number of vertex shader invocations.
    pub vertices_transformed: usize,
    /// The number of batches in which the triangles were drawn.
    pub batches: usize,
    /// The average cache miss ratio, which is transformed vertices per triangle. It ranges from about 0.5 to 3.
    pub acmr: f32,
    /// The average transformed vertex ratio, which is transformed vertices per referenced vertex. The best value is 1.
    pub atvr: f32,
}

/// Counts the vertices that a GPU like `model` transforms to draw a triangle list.
///
/// ```
/// use gltfpack_core::analyze::{self, CacheModel};
///
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// assert_eq!(analyze::vertex_cache(&indices, 4, &CacheModel::default()).acmr, 2.0);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `vertex_count` vertices, or the cache holds fewer than 3 vertices.
pub fn vertex_cache(indices: &[impl Index], vertex_count: usize, model: &CacheModel) -> CacheStatistics {
    simulate(&index::widen(indices), vertex_count, model)
}

fn simulate(indices: &[u32], vertex_count: usize, model: &CacheModel) -> CacheStatistics {
    let triangles = mesh::triangles(indices);
    let mut cache = Fifo::new(vertex_count, model.cache_size);
    let (vertices_transformed, batches) = match (model.warp_size, model.primitive_group_size) {
        (None, None) => (triangles.iter().map(|&triangle| cache.draw(triangle)).sum(), triangles.len().min(1)),
        _ => draw_batches(triangles, &mut cache, model),
    };
    CacheStatistics {
        vertices_transformed,
        batches,
        acmr: ratio(vertices_transformed, triangles.len()),
        atvr: ratio(vertices_transformed, cache.seen()),
    }
}

/// Returns the number of cache misses and the number of batches.
fn draw_batches(triangles: &[mesh::Triangle], cache: &mut Fifo, model: &CacheModel) -> (usize, usize) {
    let mut vertices_transformed = 0;
    let mut batches = 0;
    let mut batch_vertices = 0;
    let mut batch_triangles = 0;
    for &triangle in triangles {
        let missing = || triangle.iter().filter(|&&vertex| !cache.holds(vertex)).count();
        if model.warp_size.is_some_and(|size| batch_vertices + missing() > size)
            || model.primitive_group_size.is_some_and(|size| batch_triangles >= size)
        {
            cache.flush();
            batch_vertices = 0;
            batch_triangles = 0;
        }
        let misses = cache.draw(triangle);
        batches += usize::from(batch_triangles == 0);
        batch_triangles += 1;
        batch_vertices += misses;
        vertices_transformed += misses;
    }
    (vertices_transformed, batches)
}
