//! Partitions clusters into groups, and points into clusters.
//!
//! ```
//! use gltfpack_core::partition;
//!
//! let clusters: [&[u32]; 4] = [&[0, 1, 2], &[4, 5, 6], &[2, 1, 3], &[6, 5, 7]];
//! let pairs = partition::clusters(&clusters, None, 2);
//! assert_eq!((pairs.groups, pairs.group_count), (vec![0, 1, 0, 1], 2));
//! ```

pub(crate) mod cells;
mod graph;
mod grouping;
mod nearby;

use crate::chunks::CHUNK;
use crate::parallel::*;
use crate::{Index, Remap, Vectors, index, mesh};
use cells::PointItem;
use graph::Graph;
use grouping::Grouping;

/// An assignment of clusters to groups.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Partition {
    /// The group of each cluster. Groups are numbered in the order of their first clusters.
    pub groups: Vec<u32>,
    /// The number of groups, none of which is empty.
    pub group_count: usize,
}

/// Partitions clusters into groups of about `target_size` clusters, and at most a third more, so that groups share few
/// vertices.
///
/// A cluster is a list of vertex indices that may repeat, such as a meshlet's vertices or its index buffer. Only equal
/// indices count as shared, so index the vertices by position if groups should extend across seams.
///
/// Without `positions`, only connected clusters share a group. With them, groups that remain small are merged with
/// others nearby.
///
/// ```
/// let clusters: [&[u16]; 3] = [&[0, 1, 2], &[4, 5, 6], &[2, 1, 3]];
/// assert_eq!(gltfpack_core::partition::clusters(&clusters, None, 2).groups, [0, 1, 0]);
/// ```
///
/// # Panics
/// Panics if `target_size` is zero, or if `positions` is given and an index is out of its range.
pub fn clusters<I: Index>(clusters: &[&[I]], positions: Option<Vectors<3>>, target_size: usize) -> Partition {
    let wide: Vec<_> = clusters.iter().map(|cluster| index::widen(cluster)).collect();
    gather(&Vec::from_iter(wide.iter().map(|cluster| &**cluster)), positions, target_size)
}

fn gather(clusters: &[&[u32]], positions: Option<Vectors<3>>, target_size: usize) -> Partition {
    assert!(target_size > 0, "a group needs room for a cluster");
    mesh::check_count(clusters.len() + clusters.iter().map(|cluster| cluster.len()).sum::<usize>());
    let graph = Graph::of(clusters);
    let mut grouping = Grouping::new(&graph, target_size.min(clusters.len()));
    grouping.grow();
    grouping.refine();
    if let Some(positions) = positions {
        nearby::join(&mut grouping, clusters, positions);
    }
    grouping.finish()
}

/// Orders points so that each run of `size` points is a compact cluster. Only the last cluster may be smaller.
///
/// ```
/// let positions = [0.0, 9.0, 1.0, 8.0].map(|x| [x, 0.0, 0.0]);
/// let remap = gltfpack_core::partition::points(&positions, 2);
/// assert_eq!(remap.table()[0] / 2, remap.table()[2] / 2);
/// ```
///
/// # Panics
/// Panics if `size` is zero.
pub fn points<'a>(positions: impl Into<Vectors<'a, 3>>, size: usize) -> Remap {
    arrange(&positions.into().packed(), size)
}

fn arrange(positions: &[[f32; 3]], size: usize) -> Remap {
    assert!(size > 0, "a cluster needs room for a point");
    mesh::check_count(positions.len());
    let point_item = |(point, &position): (usize, &[f32; 3])| PointItem::new(position, point as u32);
    let mut items: Vec<PointItem> = positions.par_iter().enumerate().with_min_len(CHUNK).map(point_item).collect();
    cells::arrange(&mut items, size);
    Remap::from_order(items.iter().map(|point_item| point_item.item).collect(), items.len())
}
