//! Merges small groups that share no vertex, by distance.
//!
//! The groups in each cell of a k-d tree merge first. Those that are still small try again in the parent cell.

use glam::Vec3A;

use super::cells::{self, PointItem};
use super::grouping::Grouping;
use crate::Vectors;

/// A cell passes at most this many groups to its parent, which bounds the number of pairs to compare.
const MAX_UNMERGED: usize = 8;

#[derive(Clone, Copy)]
struct SmallGroup {
    group: u32,
    low: Vec3A,
    high: Vec3A,
    is_island: bool,
}

impl SmallGroup {
    fn diagonal(&self) -> f32 {
        self.low.distance(self.high)
    }

    fn union(&self, other: &Self) -> Self {
        let is_island = self.is_island && other.is_island;
        Self { group: self.group, low: self.low.min(other.low), high: self.high.max(other.high), is_island }
    }
}

pub(super) fn join(grouping: &mut Grouping, clusters: &[&[u32]], positions: Vectors<3>) {
    let measure = |group: u32| {
        let vertices = grouping.members[group as usize].iter().flat_map(|&cluster| clusters[cluster as usize]);
        let finite = vertices.map(|&vertex| Vec3A::from(positions.get(vertex))).filter(|position| position.is_finite());
        let boxes = finite.map(|position| (position, position));
        let (low, high) = boxes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        SmallGroup { group, low, high, is_island: grouping.is_island(group) }
    };
    let is_small = |&group: &u32| (1..grouping.target).contains(&grouping.size(group));
    let groups: Vec<SmallGroup> = (0..clusters.len() as u32).filter(is_small).map(measure).collect();
    let point_item =
        |(number, small): (u32, &SmallGroup)| PointItem::new(small.low.midpoint(small.high).into(), number);
    join_in_cell(grouping, &groups, &mut Vec::from_iter((0..).zip(&groups).map(point_item)));
}

/// Merges the groups in a cell, and returns some that are still small.
fn join_in_cell(grouping: &mut Grouping, groups: &[SmallGroup], items: &mut [PointItem]) -> Vec<SmallGroup> {
    let mut small: Vec<SmallGroup> = if items.len() <= MAX_UNMERGED {
        items.iter().map(|point_item| groups[point_item.item as usize]).collect()
    } else {
        let (low, high) = cells::split(items, items.len() / 2);
        [join_in_cell(grouping, groups, low), join_in_cell(grouping, groups, high)].concat()
    };
    while let Some([kept, merged]) = closest_pair(grouping, &small) {
        grouping.merge(small[merged].group, small[kept].group);
        small[kept] = small[kept].union(&small[merged]);
        small.retain(|small| (1..grouping.target).contains(&grouping.size(small.group)));
    }
    small.sort_by_key(|small| grouping.size(small.group));
    small.truncate(MAX_UNMERGED);
    small
}

/// Returns the pair with the smallest bounding box among those that may merge. A group that has neighbours merges only
/// with one nearby.
fn closest_pair(grouping: &Grouping, small: &[SmallGroup]) -> Option<[usize; 2]> {
    let pairs = (0..small.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let cost = |pair: [usize; 2]| {
        let [a, b] = pair.map(|i| &small[i]);
        if grouping.size(a.group) + grouping.size(b.group) > grouping.max_size {
            return None;
        }
        let both = a.union(b);
        (both.is_island || both.diagonal() <= a.diagonal() + b.diagonal()).then(|| (both.diagonal().to_bits(), pair))
    };
    pairs.filter_map(cost).min().map(|(_, pair)| pair)
}
