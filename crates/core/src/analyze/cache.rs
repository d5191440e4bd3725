//! How often vertices are transformed.

use super::ratio;
use crate::fifo::{DEFAULT_FIFO_SIZE, Fifo};
use crate::{Index, index, mesh};

/// A GPU's reuse of transformed vertices: a first-in, first-out cache that is emptied after each batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheModel {
    /// The vertices that the cache holds.
    pub cache_size: usize,
    /// The most vertices that a batch transforms.
    pub warp_size: Option<usize>,
    /// The most triangles in a batch.
    pub primitive_group_size: Option<usize>,
}

impl CacheModel {
    /// A cache of `cache_size` vertices that is never emptied.
    pub fn fifo(cache_size: usize) -> Self {
        Self { cache_size, warp_size: None, primitive_group_size: None }
    }
}

impl Default for CacheModel {
    fn default() -> Self {
        Self::fifo(DEFAULT_FIFO_SIZE)
    }
}

/// What [`vertex_cache`] found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CacheStatistics {
    /// Runs of the vertex shader.
    pub vertices_transformed: usize,
    /// Batches that the triangles were drawn in.
    pub batches: usize,
    /// Average cache miss ratio: transforms for each triangle, from about 0.5 to 3.
    pub acmr: f32,
    /// Average transformed vertex ratio: transforms for each vertex in use, 1 at best.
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
/// If `indices` is not a triangle list over `vertex_count` vertices, or the cache holds fewer than 3.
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

/// Returns the misses and the batches.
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
