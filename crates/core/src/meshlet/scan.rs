//! Meshlets in the order of the indices.

use rayon::prelude::*;

use super::local::LocalVertices;
use super::{Limits, Meshlets};
use crate::mesh::{self, Triangle};

/// About so many triangles are scanned on one core. Each such run ends in a meshlet that is not full.
const RUN: usize = 1 << 18;

/// Fills each meshlet with the next triangles, so their order stays. The mesh should be in an order for the vertex
/// cache.
pub fn scan(indices: &[u32], limits: Limits) -> Meshlets {
    limits.check();
    let triangles = mesh::triangles(indices);
    // A whole number of the smallest meshlets, so that the bound on the count holds.
    let length = RUN.next_multiple_of(limits.sure_triangles());
    if triangles.len() <= length {
        return scan_run(triangles, limits);
    }
    Meshlets::concat(triangles.par_chunks(length).map(|run| scan_run(run, limits)).collect())
}

fn scan_run(triangles: &[Triangle], limits: Limits) -> Meshlets {
    let mut meshlets = Meshlets::default();
    meshlets.triangles.reserve_exact(triangles.len());
    meshlets.vertices.reserve(triangles.len());
    let (mut local, mut rest) = (LocalVertices::new(), triangles);
    while !rest.is_empty() {
        let (mut vertex_count, mut triangle_count) = (0, 0);
        for &triangle in rest.iter().take(limits.triangles) {
            let corners = local.add(triangle);
            if local.len() > limits.vertices {
                break;
            }
            meshlets.triangles.push(corners);
            (vertex_count, triangle_count) = (local.len(), triangle_count + 1);
        }
        meshlets.vertices.extend_from_slice(&local.vertices()[..vertex_count]);
        meshlets.close(vertex_count, triangle_count);
        local.clear();
        rest = &rest[triangle_count..];
    }
    meshlets
}
