//! Gathers vertices into round clusters of about seven, without building the mesh's adjacency.
//!
//! Each vertex gets a random height and flows to its lowest neighbour, as in a watershed, and each basin is a cluster.
//! The passes over the triangles are bound by memory, so they are branchless and the processor can have many loads in
//! flight.

use crate::chunks::{self, CHUNK};
use crate::groups::Groups;
use crate::mesh::Triangle;
use crate::parallel::*;
use crate::prefetch;

/// Nearly every vertex reaches the bottom of its basin in this many steps. The rest form clusters on the way.
const STEPS: usize = 3;

/// At most this many copies of the table of heights are filled in parallel.
const MAX_COPIES: usize = 4;

/// This many recent links are remembered, so that most are listed only once.
const RECENT_LINKS: usize = 1 << 10;

pub(super) struct Clusters {
    pub(super) of_vertex: Vec<u32>,
    /// This holds the number of vertices in each cluster, which is at least one.
    pub(super) sizes: Vec<u32>,
}

impl Clusters {
    /// Builds the clusters. Vertices that have the same point get the same cluster.
    pub(super) fn new(triangles: &[Triangle], points: &[u32]) -> Self {
        let mut lowest = lowest_neighbours(triangles, points.len());
        for (vertex, &point) in points.iter().enumerate() {
            lowest[point as usize] = lowest[point as usize].min(lowest[vertex]);
        }
        chunks::for_each_chunk(&mut lowest, |_, chunk| {
            chunk.iter_mut().for_each(|low| *low = points[vertex_at(*low) as usize])
        });
        let descend = |&point: &u32| (0..STEPS).fold(point, |point, _| lowest[point as usize]);
        let mut of_vertex: Vec<u32> = points.par_iter().with_min_len(CHUNK).map(descend).collect();

        // The same table first counts the vertices of each basin, and then holds the basin's index.
        let mut basins = lowest;
        basins.fill(0);
        of_vertex.iter().for_each(|&bottom| basins[bottom as usize] += 1);
        let mut sizes = vec![0; basins.len() + 1];
        let mut count = 0;
        for basin in &mut basins {
            let size = std::mem::replace(basin, count as u32);
            sizes[count] = size;
            count += usize::from(size > 0);
        }
        sizes.truncate(count);
        chunks::for_each_chunk(&mut of_vertex, |_, chunk| {
            chunk.iter_mut().for_each(|bottom| *bottom = basins[*bottom as usize])
        });
        Self { of_vertex, sizes }
    }

    /// Returns the clusters that are adjacent to each cluster, some of them more than once.
    pub(super) fn neighbours(&self, triangles: &[Triangle]) -> Groups {
        let links: Vec<Vec<[u32; 2]>> = triangles.par_chunks(CHUNK).map(|chunk| self.links(chunk)).collect();
        Groups::new(links.iter().flatten().flat_map(|&[a, b]| [(a, b), (b, a)]), self.sizes.len())
    }

    fn links(&self, triangles: &[Triangle]) -> Vec<[u32; 2]> {
        let cluster = |vertex: u32| self.of_vertex[vertex as usize];
        // One link per triangle is enough, because adjacent clusters share several triangles.
        let link = |&[a, b, c]: &Triangle| {
            let a = cluster(a);
            let b = cluster(b);
            let c = cluster(c);
            [a.min(b).min(c), a.max(b).max(c)]
        };
        let mut links = Vec::with_capacity(triangles.len());
        prefetch::batches(triangles, &self.of_vertex).for_each(|batch| links.extend(batch.iter().map(link)));
        let mut recent = [[0; 2]; RECENT_LINKS];
        let mut count = 0;
        for i in 0..links.len() {
            let [low, high] = links[i];
            let slot = &mut recent[(height(low) ^ high) as usize % RECENT_LINKS];
            links[count] = [low, high];
            count += usize::from((low != high) & (std::mem::replace(slot, [low, high]) != [low, high]));
        }
        links[..count].to_vec()
    }
}

/// Returns, for each vertex, the lowest height among itself and its neighbours.
fn lowest_neighbours(triangles: &[Triangle], vertex_count: usize) -> Vec<u32> {
    let scan_part = |part: &[Triangle]| {
        let mut lowest: Vec<u32> = (0..vertex_count as u32).map(height).collect();
        for batch in part.chunks(prefetch::BATCH) {
            prefetch::sample(batch.as_flattened(), |vertex| lowest[vertex as usize]);
            for &[a, b, c] in batch {
                let low = height(a).min(height(b)).min(height(c));
                for vertex in [a, b, c] {
                    lowest[vertex as usize] = lowest[vertex as usize].min(low);
                }
            }
        }
        lowest
    };
    let merge = |mut lowest: Vec<u32>, other: Vec<u32>| {
        lowest.iter_mut().zip(other).for_each(|(low, other)| *low = other.min(*low));
        lowest
    };
    // Copies are several times faster than atomics, and a minimum does not depend on how the work is divided.
    let copies = current_num_threads().min(MAX_COPIES);
    triangles.par_chunks(triangles.len().div_ceil(copies)).map(scan_part).reduce_with(merge).unwrap_or_default()
}

/// Permutes the indices pseudorandomly. [`vertex_at`] is the inverse.
fn height(vertex: u32) -> u32 {
    let mixed = vertex.wrapping_mul(SCRAMBLE);
    (mixed ^ mixed >> 16).wrapping_mul(SCRAMBLE)
}

fn vertex_at(height: u32) -> u32 {
    let mixed = height.wrapping_mul(UNSCRAMBLE);
    (mixed ^ mixed >> 16).wrapping_mul(UNSCRAMBLE)
}

const SCRAMBLE: u32 = 0x9e37_79b9;
const UNSCRAMBLE: u32 = 0x144c_bc89;
const _: () = assert!(SCRAMBLE.wrapping_mul(UNSCRAMBLE) == 1);
