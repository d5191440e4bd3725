//! Splits a large mesh into compact patches, which are ordered in parallel and each within a processor's cache.
//!
//! The split uses connectivity alone, so it does not matter how the input is ordered. Two parallel passes over the
//! triangles gather the vertices into small clusters and find which of those touch; patches then grow breadth first
//! over that graph.

mod clusters;
mod numbering;

use std::collections::VecDeque;

use self::clusters::Clusters;
use self::numbering::Numbering;
use crate::buckets::{Buckets, parts};
use crate::mesh::Triangle;
use crate::parallel::*;
use crate::{runs, warm};

/// The triangles that a patch aims at. The vertices on a border are loaded twice, so smaller patches cost more.
const PATCH_SIZE: usize = 1 << 17;

/// Meshes up to this size stay whole.
const LARGEST_WHOLE: usize = 1 << 18;

/// Calls `order` on patches that together are the whole mesh, with a local numbering of each one's vertices.
///
/// The place of a vertex is the first vertex that it is to be kept together with, as if they were connected. `order`
/// gets the triangles of a patch, and the place of each of its vertices.
pub(super) fn order_each(triangles: &mut [Triangle], places: &[u32], order: impl Fn(&mut [Triangle], &[u32]) + Sync) {
    if triangles.len() <= LARGEST_WHOLE {
        return order(triangles, places);
    }
    let patch_count = triangles.len().div_ceil(PATCH_SIZE);
    let Buckets { mut items, sizes } =
        Buckets::new(&label(triangles, places, patch_count), patch_count, |at| triangles[at]);
    let patches = parts(&mut items, &sizes).into_par_iter().zip(parts(triangles, &sizes));
    patches.with_max_len(1).for_each(|(patch, output)| {
        let numbering = Numbering::of(patch.as_flattened(), places);
        let vertices: Vec<u32> = numbering.vertices().collect();
        let places: Vec<u32> = vertices.iter().map(|&vertex| numbering.local(places[vertex as usize])).collect();
        patch.as_flattened_mut().iter_mut().for_each(|index| *index = numbering.local(*index));
        order(patch, &places);
        output.iter_mut().zip(patch).for_each(|(output, local)| *output = local.map(|index| vertices[index as usize]));
    });
}

/// The patch of each triangle.
fn label(triangles: &[Triangle], places: &[u32], patch_count: usize) -> Vec<u16> {
    let clusters = Clusters::new(triangles, places);
    let of_cluster = grow(&clusters, triangles, places.len().div_ceil(patch_count));
    let of_vertex: Vec<u16> = clusters.of_vertex.into_iter().map(|cluster| of_cluster[cluster as usize]).collect();
    // Any one corner would do, but would leave a saw-tooth border.
    let patch = |vertex: u32| of_vertex[vertex as usize];
    runs::map_runs(triangles, |run, labels| {
        for (batch, labels) in warm::batches(run, &of_vertex).zip(labels.chunks_mut(warm::BATCH)) {
            labels.iter_mut().zip(batch).for_each(|(label, &[a, b, c])| *label = patch(a).min(patch(b)).min(patch(c)));
        }
    })
}

/// The patch of each cluster, when all but the last have at least `patch_vertices`.
fn grow(clusters: &Clusters, triangles: &[Triangle], patch_vertices: usize) -> Vec<u16> {
    const UNCLAIMED: u16 = u16::MAX;
    let neighbours = clusters.neighbours(triangles);
    let count = clusters.sizes.len();
    let mut patches = vec![UNCLAIMED; count];
    let mut patch = 0;
    let mut size = 0;
    // The clusters in the order they are claimed. `front` is those of this patch whose neighbours are yet to be.
    let mut claimed = vec![0; count + 1];
    let mut front = 0..0;
    // A patch starts on the border of the earliest ones, which leaves few gaps between them.
    let mut borders = VecDeque::new();
    let mut rest = 0..count as u32;
    loop {
        let seed;
        let candidates = match front.next().or_else(|| borders.pop_front()) {
            Some(at) => &neighbours[claimed[at]],
            None => {
                seed = rest.find(|&cluster| patches[cluster as usize] == UNCLAIMED);
                let Some(seed) = &seed else { return patches };
                std::slice::from_ref(seed)
            }
        };
        for &cluster in candidates {
            let owner = &mut patches[cluster as usize];
            let is_free = usize::from(*owner == UNCLAIMED);
            *owner = patch.min(*owner);
            claimed[front.end] = cluster;
            front.end += is_free;
            size += is_free * clusters.sizes[cluster as usize] as usize;
        }
        if size >= patch_vertices {
            patch = patch + 1;
            size = 0;
            borders.extend(&mut front);
        }
    }
}
