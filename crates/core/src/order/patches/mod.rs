//! Splits a large mesh into compact patches, which are ordered in parallel and each fit the CPU cache.
//!
//! The split uses only connectivity, so the input order does not matter. Two parallel passes over the triangles gather
//! the vertices into small clusters and find which of those are adjacent. Patches then grow breadth first over that
//! graph.

mod clusters;
mod numbering;

use std::collections::VecDeque;

use self::clusters::Clusters;
use self::numbering::Numbering;
use crate::buckets::{Buckets, split_by_sizes};
use crate::mesh::Triangle;
use crate::parallel::*;
use crate::{chunks, prefetch};

/// This is the target number of triangles in a patch. Border vertices are loaded twice, so smaller patches cost more.
const PATCH_SIZE: usize = 1 << 17;

/// Meshes with up to this many triangles are not split.
const MAX_UNSPLIT: usize = 1 << 18;

/// Calls `order` on patches that together make up the mesh, each with its own vertex numbering.
///
/// `points` maps each vertex to the first vertex that it must stay with, as if they were connected. `order` receives
/// the triangles of a patch and the point of each of its vertices.
pub(super) fn order_each(triangles: &mut [Triangle], points: &[u32], order: impl Fn(&mut [Triangle], &[u32]) + Sync) {
    if triangles.len() <= MAX_UNSPLIT {
        return order(triangles, points);
    }
    let patch_count = triangles.len().div_ceil(PATCH_SIZE);
    let Buckets { mut items, sizes } =
        Buckets::new(&label(triangles, points, patch_count), patch_count, |i| triangles[i]);
    let patches = split_by_sizes(&mut items, &sizes).into_par_iter().zip(split_by_sizes(triangles, &sizes));
    patches.with_max_len(1).for_each(|(patch, output)| {
        let numbering = Numbering::of(patch.as_flattened(), points);
        let vertices: Vec<u32> = numbering.vertices().collect();
        let points: Vec<u32> = vertices.iter().map(|&vertex| numbering.local(points[vertex as usize])).collect();
        patch.as_flattened_mut().iter_mut().for_each(|index| *index = numbering.local(*index));
        order(patch, &points);
        output.iter_mut().zip(patch).for_each(|(output, local)| *output = local.map(|index| vertices[index as usize]));
    });
}

/// Returns the patch of each triangle.
fn label(triangles: &[Triangle], points: &[u32], patch_count: usize) -> Vec<u16> {
    let clusters = Clusters::new(triangles, points);
    let of_cluster = grow(&clusters, triangles, points.len().div_ceil(patch_count));
    let of_vertex: Vec<u16> = clusters.of_vertex.into_iter().map(|cluster| of_cluster[cluster as usize]).collect();
    // Using one fixed corner would work too, but would leave a jagged border.
    let patch = |vertex: u32| of_vertex[vertex as usize];
    chunks::map_chunks(triangles, |chunk, labels| {
        for (batch, labels) in prefetch::batches(chunk, &of_vertex).zip(labels.chunks_mut(prefetch::BATCH)) {
            labels.iter_mut().zip(batch).for_each(|(label, &[a, b, c])| *label = patch(a).min(patch(b)).min(patch(c)));
        }
    })
}

/// Returns the patch of each cluster. Every patch but the last has at least `patch_vertices` vertices.
fn grow(clusters: &Clusters, triangles: &[Triangle], patch_vertices: usize) -> Vec<u16> {
    const UNCLAIMED: u16 = u16::MAX;
    let neighbours = clusters.neighbours(triangles);
    let count = clusters.sizes.len();
    let mut patches = vec![UNCLAIMED; count];
    let mut patch = 0;
    let mut size = 0;
    // This lists the clusters in the order in which they are claimed. `frontier` is the range of those in the current
    // patch whose neighbours have not been visited.
    let mut claimed = vec![0; count + 1];
    let mut frontier = 0..0;
    // A patch starts on the border of the earliest ones, which leaves few gaps between them.
    let mut borders = VecDeque::new();
    let mut unvisited = 0..count as u32;
    loop {
        let seed;
        let candidates = match frontier.next().or_else(|| borders.pop_front()) {
            Some(i) => &neighbours[claimed[i]],
            None => {
                seed = unvisited.find(|&cluster| patches[cluster as usize] == UNCLAIMED);
                let Some(seed) = &seed else { return patches };
                std::slice::from_ref(seed)
            }
        };
        for &cluster in candidates {
            let owner = &mut patches[cluster as usize];
            let is_free = usize::from(*owner == UNCLAIMED);
            *owner = patch.min(*owner);
            claimed[frontier.end] = cluster;
            frontier.end += is_free;
            size += is_free * clusters.sizes[cluster as usize] as usize;
        }
        if size >= patch_vertices {
            patch += 1;
            size = 0;
            borders.extend(&mut frontier);
        }
    }
}
