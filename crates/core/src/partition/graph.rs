//! The adjacency graph of clusters, weighted by the number of shared vertices.

use bytemuck::Zeroable;

use crate::groups::Groups;
use crate::mesh::NONE;
use crate::numbering::Numbering;

/// At a vertex that many clusters share, each cluster is linked to at most this many earlier ones.
const MAX_LINKS_PER_VERTEX: usize = 6;
/// Vertices are renumbered if a table of all of them would be this many times as long as the clusters' lists.
const SPARSE: usize = 16;

/// An edge of the graph, with the number of vertices that its two clusters share.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Link {
    pub(super) to: u32,
    pub(super) shared: u32,
}

pub(super) struct Graph {
    /// This holds the links of each cluster.
    pub(super) links: Groups<Link>,
    pub(super) cluster_count: usize,
}

/// An accumulator for a few keys out of many.
pub(super) struct SparseSums {
    sums: Vec<u32>,
    keys: Vec<u32>,
}

impl SparseSums {
    pub(super) fn new(key_count: usize) -> Self {
        Self { sums: vec![0; key_count], keys: Vec::new() }
    }

    /// Adds to the sum of a key. The amount must not be zero.
    #[inline]
    pub(super) fn add(&mut self, key: u32, amount: u32) {
        let sum = &mut self.sums[key as usize];
        if *sum == 0 {
            self.keys.push(key);
        }
        *sum = sum.saturating_add(amount);
    }

    /// Moves the sums to `links`, in the order in which their keys were first added.
    #[inline]
    pub(super) fn flush(&mut self, links: &mut Vec<Link>) {
        links.clear();
        links.extend(self.keys.drain(..).map(|to| Link { to, shared: std::mem::take(&mut self.sums[to as usize]) }));
    }
}

impl Graph {
    pub(super) fn of(clusters: &[&[u32]]) -> Self {
        let total: usize = clusters.iter().map(|cluster| cluster.len()).sum();
        let highest = clusters.iter().map(|cluster| cluster.iter().copied().fold(0, u32::max)).max();
        let bound = highest.unwrap_or(0) as usize + 1;
        let pairs = if bound <= total * SPARSE {
            pairs(clusters, bound, |vertex| vertex)
        } else {
            let mut used = Numbering::new(total, bound);
            pairs(clusters, total, |vertex| used.add(vertex))
        };
        let both_ways = |&(from, link): &(u32, Link)| [(from, link), (link.to, Link { to: from, ..link })];
        Self { links: Groups::new(pairs.iter().flat_map(both_ways), clusters.len()), cluster_count: clusters.len() }
    }
}

/// An entry in the linked list of the clusters at a vertex.
#[derive(Clone, Copy)]
struct Visit {
    cluster: u32,
    earlier: u32,
}

/// Returns the links from each cluster to the earlier ones. `number` must map each vertex to an index below `bound`.
fn pairs(clusters: &[&[u32]], bound: usize, mut number: impl FnMut(u32) -> u32) -> Vec<(u32, Link)> {
    // Every list ends at the first entry.
    let mut visits = vec![Visit { cluster: NONE, earlier: 0 }];
    let mut latest = vec![0u32; bound];
    let mut sums = SparseSums::new(clusters.len());
    let mut links = Vec::new();
    let mut pairs = Vec::new();
    let mut shared = Vec::new();
    for (cluster, vertices) in (0..).zip(clusters) {
        // All vertices that no earlier cluster uses share one entry.
        let unshared = visits.len() as u32;
        visits.push(Visit { cluster, earlier: 0 });
        shared.resize(shared.len().max(vertices.len()), (0, 0));
        let mut count = 0;
        for &vertex in *vertices {
            let vertex = number(vertex) as usize;
            let earlier = std::mem::replace(&mut latest[vertex], unshared);
            shared[count] = (vertex, earlier);
            count += usize::from((earlier != 0) & (earlier != unshared));
        }
        for &(vertex, mut earlier) in &shared[..count] {
            latest[vertex] = visits.len() as u32;
            visits.push(Visit { cluster, earlier });
            for _ in 0..MAX_LINKS_PER_VERTEX {
                let visit = visits[earlier as usize];
                sums.add(visit.cluster, 1);
                earlier = visit.earlier;
                if earlier == 0 {
                    break;
                }
            }
        }
        sums.flush(&mut links);
        pairs.extend(links.iter().map(|&link| (cluster, link)));
    }
    pairs
}
