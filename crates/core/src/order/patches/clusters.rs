//! Gathers vertices into round clusters of about seven, without building the mesh's adjacency.
//!
//! Each vertex gets a random height and drains into its lowest neighbour; a cluster is a basin. The passes over the
//! triangles wait on memory, so they are free of branches and the processor can have many loads in flight.

use crate::groups::Groups;
use crate::mesh::Triangle;
use crate::parallel::*;
use crate::runs::{self, RUN};
use crate::warm;

/// Nearly every vertex reaches the bottom of its basin in this many steps. The rest form clusters on the way.
const STEPS: usize = 3;

/// The most copies of the table of heights that are filled at once.
const MAX_COPIES: usize = 4;

/// How many recent links are remembered, so that most are listed once.
const RECENT_LINKS: usize = 1 << 10;

pub(super) struct Clusters {
    pub(super) of_vertex: Vec<u32>,
    /// The vertices in each cluster, at least one.
    pub(super) sizes: Vec<u32>,
}

impl Clusters {
    /// Vertices that have the same place get the same cluster.
    pub(super) fn new(triangles: &[Triangle], places: &[u32]) -> Self {
        let mut lowest = lowest_neighbours(triangles, places.len());
        for (vertex, &place) in places.iter().enumerate() {
            lowest[place as usize] = lowest[place as usize].min(lowest[vertex]);
        }
        runs::for_each_run(&mut lowest, |_, run| {
            run.iter_mut().for_each(|low| *low = places[vertex_at(*low) as usize])
        });
        let drain = |&place: &u32| (0..STEPS).fold(place, |place, _| lowest[place as usize]);
        let mut of_vertex: Vec<u32> = places.par_iter().with_min_len(RUN).map(drain).collect();

        // The same table first counts the vertices of each basin, then holds its number.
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
        runs::for_each_run(&mut of_vertex, |_, run| {
            run.iter_mut().for_each(|bottom| *bottom = basins[*bottom as usize])
        });
        Self { of_vertex, sizes }
    }

    /// The clusters that each one touches, some of them more than once.
    pub(super) fn neighbours(&self, triangles: &[Triangle]) -> Groups {
        let links: Vec<Vec<[u32; 2]>> = triangles.par_chunks(RUN).map(|run| self.links(run)).collect();
        Groups::new(links.iter().flatten().flat_map(|&[a, b]| [(a, b), (b, a)]), self.sizes.len())
    }

    fn links(&self, triangles: &[Triangle]) -> Vec<[u32; 2]> {
        let cluster = |vertex: u32| self.of_vertex[vertex as usize];
        // One link for each triangle is enough, since two clusters that touch share several triangles.
        let link = |&[a, b, c]: &Triangle| {
            let a = cluster(a);
            let b = cluster(b);
            let c = cluster(c);
            [a.min(b).min(c), a.max(b).max(c)]
        };
        let mut links = Vec::with_capacity(triangles.len());
        warm::batches(triangles, &self.of_vertex).for_each(|batch| links.extend(batch.iter().map(link)));
        let mut recent = [[0; 2]; RECENT_LINKS];
        let mut count = 0;
        for at in 0..links.len() {
            let [low, high] = links[at];
            let slot = &mut recent[(height(low) ^ high) as usize % RECENT_LINKS];
            links[count] = [low, high];
            count += usize::from((low != high) & (std::mem::replace(slot, [low, high]) != [low, high]));
        }
        links[..count].to_vec()
    }
}

/// For each vertex, the least height among itself and its neighbours.
fn lowest_neighbours(triangles: &[Triangle], vertex_count: usize) -> Vec<u32> {
    let survey = |share: &[Triangle]| {
        let mut lowest: Vec<u32> = (0..vertex_count as u32).map(height).collect();
        for batch in share.chunks(warm::BATCH) {
            warm::sample(batch.as_flattened(), |vertex| lowest[vertex as usize]);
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
    // Copies are several times faster than atomics. A minimum is the same however its terms are shared out.
    let copies = current_num_threads().min(MAX_COPIES);
    triangles.par_chunks(triangles.len().div_ceil(copies)).map(survey).reduce_with(merge).unwrap_or_default()
}

/// A permutation of the numbers that looks random enough, and that [`vertex_at`] undoes.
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
