//! Finds the vertices that a group must keep, so that it still meets the other groups.
//!
//! Locks apply to *points*: the first vertex at a position represents the others, so borders hold across attribute
//! seams. The tables are built once, and a level touches only the points that it uses.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::level::MIN_TASK_LEN;
use crate::mesh::{NONE, Triangle};
use crate::parallel::*;
use crate::simplify::{VertexFlags, Vertices};
use crate::{chunks, weld};

/// This owner marks a point that several groups use.
const SHARED: u32 = NONE;

pub(super) struct Locks {
    /// This holds the point of each vertex.
    points: Vec<u32>,
    /// Each point has the caller's flags of all its vertices, and is locked once a stuck group uses it.
    flags: Vec<VertexFlags>,
    /// This holds the group of each point of the current level.
    owners: Vec<AtomicU32>,
}

impl Locks {
    pub(super) fn new(vertices: &Vertices) -> Self {
        let points = weld::leaders_by_position(vertices.positions);
        let mut flags = vec![VertexFlags::NONE; points.len()];
        for (&point, &vertex_flags) in points.iter().zip(vertices.flags) {
            flags[point as usize] = flags[point as usize] | vertex_flags;
        }
        Self { owners: chunks::atomic_array(points.len(), |_| SHARED), points, flags }
    }

    /// Locks both ends of each border edge, which is an edge that more triangles use in one direction than in the
    /// other.
    pub(super) fn lock_border(&mut self, triangles: &[Triangle]) {
        // At an interior point, the hashes of the outgoing and incoming edges cancel. At a border point the chance of
        // that is negligible.
        let hash = |point: u32| {
            let spread = (u64::from(point) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (spread ^ spread >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9)
        };
        let mut balances = vec![0u64; self.points.len()];
        for [a, b, c] in triangles.iter().map(|triangle| triangle.map(|vertex| self.points[vertex as usize])) {
            for [point, next, previous] in [[a, b, c], [b, c, a], [c, a, b]] {
                let balance = &mut balances[point as usize];
                *balance = balance.wrapping_add(hash(next)).wrapping_sub(hash(previous));
            }
        }
        let border = (0..).zip(balances).filter(|&(_, balance)| balance != 0);
        self.lock(&Vec::from_iter(border.map(|(point, _)| point)));
    }

    /// Returns the point of each vertex.
    pub(super) fn points(&self, vertices: &[u32]) -> Vec<u32> {
        chunks::map_chunks(vertices, |vertices, points| {
            points.iter_mut().zip(vertices).for_each(|(point, &vertex)| *point = self.points[vertex as usize]);
        })
    }

    /// Marks the points that several groups share, given the points and the group of each cluster.
    pub(super) fn find_group_borders(&self, clusters: &[&[u32]], groups: &[u32]) {
        let for_each = |visit: &(dyn Fn(&[u32], u32) + Sync)| {
            clusters
                .par_iter()
                .zip(groups)
                .with_min_len(MIN_TASK_LEN)
                .for_each(|(points, &group)| visit(points, group));
        };
        // It does not matter which group's store wins, because every other group then finds an owner that is not
        // itself.
        for_each(&|points, group| points.iter().for_each(|&point| self.owners[point as usize].store(group, Relaxed)));
        for_each(&|points, group| {
            let owners = points.iter().map(|&point| &self.owners[point as usize]);
            owners.filter(|owner| owner.load(Relaxed) != group).for_each(|owner| owner.store(SHARED, Relaxed));
        });
    }

    /// Returns the flags of a vertex of the current level.
    #[inline]
    pub(super) fn flags(&self, vertex: u32) -> VertexFlags {
        let point = self.points[vertex as usize] as usize;
        let is_shared = self.owners[point].load(Relaxed) == SHARED;
        self.flags[point] | if is_shared { VertexFlags::LOCK } else { VertexFlags::NONE }
    }

    /// Locks points permanently. A stuck group is in no later level, but is drawn next to all of them.
    pub(super) fn lock(&mut self, points: &[u32]) {
        for &point in points {
            self.flags[point as usize] = self.flags[point as usize] | VertexFlags::LOCK;
        }
    }
}
