//! Builds meshlets in the order of the index buffer.

use super::local::LocalVertices;
use super::{Limits, Meshlets};
use crate::mesh::{self, Triangle};
use crate::parallel::*;
use crate::{Index, index};

/// One parallel task scans about this many triangles. Each chunk ends in a meshlet that is not full.
const CHUNK: usize = 1 << 18;

/// Fills each meshlet with consecutive triangles, which keeps their order. The mesh should already be optimized for the
/// vertex cache.
///
/// ```
/// use gltfpack_core::meshlet::{self, Limits};
///
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// assert_eq!(meshlet::scan(&indices, Limits { vertices: 3, triangles: 8 }).len(), 2);
/// ```
///
/// # Panics
/// Panics if `indices` is not a whole number of triangles, or the limits are out of range.
pub fn scan(indices: &[impl Index], limits: Limits) -> Meshlets {
    scan_all(mesh::triangles(&index::widen(indices)), limits)
}

fn scan_all(triangles: &[Triangle], limits: Limits) -> Meshlets {
    limits.check();
    // A chunk holds a whole number of the smallest meshlets, so that the bound on the meshlet count holds.
    let length = CHUNK.next_multiple_of(limits.guaranteed_triangles());
    if triangles.len() <= length {
        return scan_chunk(triangles, limits);
    }
    Meshlets::concat(triangles.par_chunks(length).map(|chunk| scan_chunk(chunk, limits)).collect())
}

fn scan_chunk(mut triangles: &[Triangle], limits: Limits) -> Meshlets {
    let mut meshlets = Meshlets::with_capacity(triangles.len());
    let mut local = LocalVertices::new();
    while !triangles.is_empty() {
        let taken = local.fill(&triangles[..triangles.len().min(limits.triangles)], limits.vertices, &mut meshlets);
        triangles = &triangles[taken..];
    }
    meshlets
}
