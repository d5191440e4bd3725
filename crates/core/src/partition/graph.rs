//! Which clusters share vertices, and how many.

use bytemuck::Zeroable;

use crate::groups::Groups;
use crate::mesh::NONE;
use crate::numbering::Numbering;

/// At a vertex that many clusters share, each is linked to only so many before it.
const MOST_AT_VERTEX: usize = 6;
/// Vertices are renumbered if a table of them all would be this many times as long as the clusters' lists.
const SPARSE: usize = 16;

/// The way to a neighbour.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Link {
    pub(super) to: u32,
    pub(super) shared: u32,
}

pub(super) struct Graph {
    /// For each cluster.
    pub(super) links: Groups<Link>,
    pub(super) cluster_count: usize,
}

/// Sums for a few keys out of many.
pub(super) struct Tally {
    sums: Vec<u32>,
    keys: Vec<u32>,
}

impl Tally {
    pub(super) fn new(key_count: usize) -> Self {
        Self { sums: vec![0; key_count], keys: Vec::new() }
    }

    /// The amount must not be zero.
    #[inline]
    pub(super) fn add(&mut self, key: u32, amount: u32) {
        let sum = &mut self.sums[key as usize];
        if *sum == 0 {
            self.keys.push(key);
        }
        *sum = sum.saturating_add(amount);
    }

    /// Moves the sums to `links`, in the order in which their keys first came.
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

/// An entry in the list of the clusters at a vertex.
#[derive(Clone, Copy)]
struct Visit {
    cluster: u32,
    earlier: u32,
}

/// The links from each cluster to those before it. `number` gives each vertex a number below `bound`.
fn pairs(clusters: &[&[u32]], bound: usize, mut number: impl FnMut(u32) -> u32) -> Vec<(u32, Link)> {
    // Every list ends at the first entry.
    let mut visits = vec![Visit { cluster: NONE, earlier: 0 }];
    let mut latest = vec![0u32; bound];
    let mut tally = Tally::new(clusters.len());
    let mut links = Vec::new();
    let mut pairs = Vec::new();
    let mut shared = Vec::new();
    for (cluster, vertices) in (0..).zip(clusters) {
        // The vertices that no earlier cluster has all get one entry.
        let alone = visits.len() as u32;
        visits.push(Visit { cluster, earlier: 0 });
        shared.resize(shared.len().max(vertices.len()), (0, 0));
        let mut count = 0;
        for &vertex in *vertices {
            let vertex = number(vertex) as usize;
            let earlier = std::mem::replace(&mut latest[vertex], alone);
            shared[count] = (vertex, earlier);
            count += usize::from((earlier != 0) & (earlier != alone));
        }
        for &(vertex, mut earlier) in &shared[..count] {
            latest[vertex] = visits.len() as u32;
            visits.push(Visit { cluster, earlier });
            for _ in 0..MOST_AT_VERTEX {
                let visit = visits[earlier as usize];
                tally.add(visit.cluster, 1);
                earlier = visit.earlier;
                if earlier == 0 {
                    break;
                }
            }
        }
        tally.flush(&mut links);
        pairs.extend(links.iter().map(|&link| (cluster, link)));
    }
    pairs
}
