//! Joining small groups that share no vertex, by distance.
//!
//! The groups in each cell of a k-d tree join first. Those that are still small try again in the cell above.

use glam::Vec3A;

use super::cells::{self, Site};
use super::grouping::Grouping;
use crate::Vectors;

/// The most groups that a cell hands up, which bounds the pairs to compare.
const HANDED_UP: usize = 8;

#[derive(Clone, Copy)]
struct Small {
    group: u32,
    low: Vec3A,
    high: Vec3A,
    is_island: bool,
}

impl Small {
    fn width(&self) -> f32 {
        self.low.distance(self.high)
    }

    fn with(&self, other: &Self) -> Self {
        let is_island = self.is_island && other.is_island;
        Self { group: self.group, low: self.low.min(other.low), high: self.high.max(other.high), is_island }
    }
}

pub(super) fn join(grouping: &mut Grouping, clusters: &[&[u32]], positions: Vectors<3>) {
    let measure = |group: u32| {
        let vertices = grouping.members[group as usize].iter().flat_map(|&cluster| clusters[cluster as usize]);
        let finite = vertices.map(|&vertex| Vec3A::from(positions.get(vertex))).filter(|at| at.is_finite());
        let boxes = finite.map(|at| (at, at));
        let (low, high) = boxes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        Small { group, low, high, is_island: grouping.is_island(group) }
    };
    let is_small = |&group: &u32| (1..grouping.target).contains(&grouping.size(group));
    let all: Vec<Small> = (0..clusters.len() as u32).filter(is_small).map(measure).collect();
    let site = |(number, small): (u32, &Small)| Site::new(small.low.midpoint(small.high).into(), number);
    join_in_cell(grouping, &all, &mut Vec::from_iter((0..).zip(&all).map(site)));
}

/// Returns groups that are still small.
fn join_in_cell(grouping: &mut Grouping, all: &[Small], sites: &mut [Site]) -> Vec<Small> {
    let mut small: Vec<Small> = if sites.len() <= HANDED_UP {
        sites.iter().map(|site| all[site.item as usize]).collect()
    } else {
        let (low, high) = cells::split(sites, sites.len() / 2);
        [join_in_cell(grouping, all, low), join_in_cell(grouping, all, high)].concat()
    };
    while let Some([kept, gone]) = closest_pair(grouping, &small) {
        grouping.merge(small[gone].group, small[kept].group);
        small[kept] = small[kept].with(&small[gone]);
        small.retain(|small| (1..grouping.target).contains(&grouping.size(small.group)));
    }
    small.sort_by_key(|small| grouping.size(small.group));
    small.truncate(HANDED_UP);
    small
}

/// Of the pairs that may join, the one with the smallest box. A group that has neighbours joins only what is near.
fn closest_pair(grouping: &Grouping, small: &[Small]) -> Option<[usize; 2]> {
    let pairs = (0..small.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let price = |pair: [usize; 2]| {
        let [a, b] = pair.map(|at| &small[at]);
        if grouping.size(a.group) + grouping.size(b.group) > grouping.most {
            return None;
        }
        let both = a.with(b);
        (both.is_island || both.width() <= a.width() + b.width()).then(|| (both.width().to_bits(), pair))
    };
    pairs.filter_map(price).min().map(|(_, pair)| pair)
}
