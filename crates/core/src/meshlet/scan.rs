//! Meshlets in the order of the indices.

use super::local::LocalVertices;
use super::{Limits, Meshlets};
use crate::mesh::{self, Triangle};
use crate::parallel::*;
use crate::{Index, index};

/// About so many triangles are scanned on one core. Each such run ends in a meshlet that is not full.
const RUN: usize = 1 << 18;

/// Fills each meshlet with the next triangles, so their order stays. The mesh should be in an order for the vertex
/// cache.
///
/// ```
/// use gltfpack_core::meshlet::{self, Limits};
///
/// let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// assert_eq!(meshlet::scan(&indices, Limits { vertices: 3, triangles: 8 }).len(), 2);
/// ```
///
/// # Panics
/// If `indices` is not whole triangles, or the limits are out of range.
pub fn scan(indices: &[impl Index], limits: Limits) -> Meshlets {
    scan_all(mesh::triangles(&index::widen(indices)), limits)
}

fn scan_all(triangles: &[Triangle], limits: Limits) -> Meshlets {
    limits.check();
    // A whole number of the smallest meshlets, so that the bound on the count holds.
    let length = RUN.next_multiple_of(limits.sure_triangles());
    if triangles.len() <= length {
        return scan_run(triangles, limits);
    }
    Meshlets::concat(triangles.par_chunks(length).map(|run| scan_run(run, limits)).collect())
}

fn scan_run(mut triangles: &[Triangle], limits: Limits) -> Meshlets {
    let mut meshlets = Meshlets::with_capacity(triangles.len());
    let mut local = LocalVertices::new();
    while !triangles.is_empty() {
        let taken = local.fill(&triangles[..triangles.len().min(limits.triangles)], limits.vertices, &mut meshlets);
        triangles = &triangles[taken..];
    }
    meshlets
}
