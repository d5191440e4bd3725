//! Grows groups over the graph of clusters, and then refines their borders.
//!
//! Growth is heavy-edge matching and refinement is greedy, as in Karypis and Kumar, "Multilevel k-way Partitioning
//! Scheme for Irregular Graphs" (1998).

use smallvec::{SmallVec, smallvec};

use super::Partition;
use super::graph::{Graph, Link, SparseSums};
use crate::mesh::NONE;

/// Single clusters are moved in this many rounds. Further rounds find almost nothing.
const ROUNDS: usize = 3;
/// Larger groups are not dissolved, because that takes time quadratic in their size.
const MAX_DISSOLVED: usize = 32;

/// A partition in progress. A group has the index of the cluster that it started from.
pub(super) struct Grouping<'a> {
    graph: &'a Graph,
    pub(super) target: usize,
    pub(super) max_size: usize,
    group_of: Vec<u32>,
    pub(super) members: Vec<SmallVec<[u32; 4]>>,
    sums: SparseSums,
    /// This holds the vertices that the last examined cluster or group shares with each group.
    neighbours: Vec<Link>,
}

impl<'a> Grouping<'a> {
    /// Starts with each cluster in a group of its own.
    pub(super) fn new(graph: &'a Graph, target: usize) -> Self {
        let clusters = 0..graph.cluster_count as u32;
        Self {
            graph,
            target,
            max_size: target + target / 3,
            group_of: clusters.clone().collect(),
            members: clusters.map(|cluster| smallvec![cluster]).collect(),
            sums: SparseSums::new(graph.cluster_count),
            neighbours: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn size(&self, group: u32) -> usize {
        self.members[group as usize].len()
    }

    /// Returns whether a group shares no vertex with any other group.
    pub(super) fn is_island(&self, group: u32) -> bool {
        let mut links = self.members[group as usize].iter().flat_map(|&cluster| &self.graph.links[cluster]);
        links.all(|link| self.group_of[link.to as usize] == group)
    }

    pub(super) fn merge(&mut self, group: u32, into: u32) {
        let members = std::mem::take(&mut self.members[group as usize]);
        members.iter().for_each(|&cluster| self.group_of[cluster as usize] = into);
        self.members[into as usize].extend_from_slice(&members);
    }

    /// Repeatedly merges the smallest group into its most strongly connected neighbour, until all groups have the
    /// target size or no room.
    pub(super) fn grow(&mut self) {
        let border = |cluster: u32| self.graph.links[cluster].iter().map(|link| link.shared as f32).sum();
        let mut borders: Vec<f32> = (0..self.group_of.len() as u32).map(border).collect();
        let mut by_size = vec![Vec::new(); self.max_size + 2];
        by_size[1] = self.group_of.clone();
        for size in 1..self.target {
            for group in std::mem::take(&mut by_size[size]) {
                if self.size(group) != size {
                    continue;
                }
                self.find_neighbours(group);
                let fits = |link: &&Link| link.to != group && size + self.size(link.to) <= self.max_size;
                let strength = |link: &&Link| (link.shared as f32 / borders[link.to as usize].sqrt()).to_bits();
                if let Some(&Link { to, shared }) = self.neighbours.iter().filter(fits).max_by_key(strength) {
                    self.merge(group, to);
                    borders[to as usize] += borders[group as usize] - 2.0 * shared as f32;
                    by_size[self.size(to)].push(to);
                }
            }
        }
    }

    /// Moves clusters to the groups that they share most vertices with, and dissolves small groups.
    pub(super) fn refine(&mut self) {
        let ids = 0..self.group_of.len() as u32;
        for _ in 0..ROUNDS {
            ids.clone().for_each(|group| self.dissolve(group));
            if ids.clone().filter(|&cluster| self.improve(cluster)).count() == 0 {
                break;
            }
        }
    }

    /// Moves a cluster to a better group, if there is one. In a tie it takes the smaller group, which makes room for
    /// other moves.
    fn improve(&mut self, cluster: u32) -> bool {
        let group = self.group_of[cluster as usize];
        let links = &self.graph.links[cluster];
        let side = |link: &Link| if self.group_of[link.to as usize] == group { 1 } else { -1 };
        if links.iter().map(|link| side(link) * i64::from(link.shared)).sum::<i64>() > 0 {
            return false;
        }
        let Some(best) = self.best_other(cluster) else { return false };
        let current = self.neighbours.iter().find(|link| link.to == group).map_or(0, |link| link.shared);
        let is_better = best.shared > current || best.shared == current && self.size(best.to) + 1 < self.size(group);
        if is_better {
            self.transfer(cluster, best.to);
        }
        is_better
    }

    /// Moves all clusters of a small group to its neighbours, or none of them if one does not fit.
    fn dissolve(&mut self, group: u32) {
        if !(1..=(self.target * 3 / 4).min(MAX_DISSOLVED)).contains(&self.size(group)) {
            return;
        }
        let members = self.members[group as usize].clone();
        while self.size(group) > 0 {
            let remaining = self.members[group as usize].clone();
            let moves = remaining.into_iter().filter_map(|cluster| Some((cluster, self.best_other(cluster)?)));
            let Some((cluster, link)) = moves.max_by_key(|(_, link)| link.shared) else {
                return members.into_iter().for_each(|cluster| self.transfer(cluster, group));
            };
            self.transfer(cluster, link.to);
        }
    }

    /// Returns the group that a cluster shares most vertices with, among the other groups that have room.
    fn best_other(&mut self, cluster: u32) -> Option<Link> {
        self.graph.links[cluster].iter().for_each(|link| self.sums.add(self.group_of[link.to as usize], link.shared));
        self.sums.flush(&mut self.neighbours);
        let has_room = |link: &Link| link.to != self.group_of[cluster as usize] && self.size(link.to) < self.max_size;
        self.neighbours.iter().copied().filter(has_room).max_by_key(|link| link.shared)
    }

    fn find_neighbours(&mut self, group: u32) {
        for &cluster in &self.members[group as usize] {
            for link in &self.graph.links[cluster] {
                self.sums.add(self.group_of[link.to as usize], link.shared);
            }
        }
        self.sums.flush(&mut self.neighbours);
    }

    fn transfer(&mut self, cluster: u32, to: u32) {
        let from = std::mem::replace(&mut self.group_of[cluster as usize], to);
        self.members[from as usize].retain(|member| *member != cluster);
        self.members[to as usize].push(cluster);
    }

    pub(super) fn finish(self) -> Partition {
        let mut groups = self.group_of;
        let mut group_count = 0;
        let mut numbers = vec![NONE; groups.len()];
        for group in &mut groups {
            if numbers[*group as usize] == NONE {
                numbers[*group as usize] = group_count as u32;
                group_count += 1;
            }
            *group = numbers[*group as usize];
        }
        Partition { groups, group_count }
    }
}
