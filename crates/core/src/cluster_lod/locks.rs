//! Which vertices a group must keep, so that it still meets the others.
//!
//! All is by *point*: the first vertex at a position stands for the others, so borders hold across seams. The tables
//! are made once, and a level touches only the points that it has.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::level::TASK;
use crate::mesh::{NONE, Triangle};
use crate::parallel::*;
use crate::simplify::{VertexFlags, Vertices};
use crate::{runs, weld};

/// The owner of a point that several groups have.
const SHARED: u32 = NONE;

pub(super) struct Locks {
    /// For each vertex.
    points: Vec<u32>,
    /// For each point, the caller's flags for any vertex there, and a lock once a stuck group has it.
    flags: Vec<VertexFlags>,
    /// For each point of the current level, its group.
    owners: Vec<AtomicU32>,
}

impl Locks {
    pub(super) fn new(vertices: &Vertices) -> Self {
        let points = weld::leaders_by_position(vertices.positions);
        let mut flags = vec![VertexFlags::NONE; points.len()];
        for (&point, &own) in points.iter().zip(vertices.flags) {
            flags[point as usize] = flags[point as usize] | own;
        }
        Self { owners: runs::shared_cells(points.len(), |_| SHARED), points, flags }
    }

    /// Locks both ends of each edge that more triangles run along one way than the other.
    pub(super) fn hold_border(&mut self, triangles: &[Triangle]) {
        // The marks of the edges that leave a point cancel those that come in, or else do so by a negligible chance.
        let mark = |point: u32| {
            let spread = (u64::from(point) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (spread ^ spread >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9)
        };
        let mut balances = vec![0u64; self.points.len()];
        for [a, b, c] in triangles.iter().map(|triangle| triangle.map(|vertex| self.points[vertex as usize])) {
            for [point, next, previous] in [[a, b, c], [b, c, a], [c, a, b]] {
                let balance = &mut balances[point as usize];
                *balance = balance.wrapping_add(mark(next)).wrapping_sub(mark(previous));
            }
        }
        let open = (0..).zip(balances).filter(|&(_, balance)| balance != 0);
        self.hold(&Vec::from_iter(open.map(|(point, _)| point)));
    }

    /// The point of each vertex.
    pub(super) fn points(&self, vertices: &[u32]) -> Vec<u32> {
        runs::map_runs(vertices, |vertices, points| {
            points.iter_mut().zip(vertices).for_each(|(point, &vertex)| *point = self.points[vertex as usize]);
        })
    }

    /// Finds the borders of a level, given the points of each cluster and its group.
    pub(super) fn trace(&self, clusters: &[&[u32]], groups: &[u32]) {
        let for_each = |visit: &(dyn Fn(&[u32], u32) + Sync)| {
            clusters.par_iter().zip(groups).with_min_len(TASK).for_each(|(points, &group)| visit(points, group));
        };
        // It does not matter which group's claim stands: every other then finds a stranger there.
        for_each(&|points, group| points.iter().for_each(|&point| self.owners[point as usize].store(group, Relaxed)));
        for_each(&|points, group| {
            let owners = points.iter().map(|&point| &self.owners[point as usize]);
            owners.filter(|owner| owner.load(Relaxed) != group).for_each(|owner| owner.store(SHARED, Relaxed));
        });
    }

    /// For a vertex of the current level.
    #[inline]
    pub(super) fn flags(&self, vertex: u32) -> VertexFlags {
        let point = self.points[vertex as usize] as usize;
        let is_shared = self.owners[point].load(Relaxed) == SHARED;
        self.flags[point] | if is_shared { VertexFlags::LOCK } else { VertexFlags::NONE }
    }

    /// Locks points for good. A stuck group is in no later level, but is drawn beside all of them.
    pub(super) fn hold(&mut self, points: &[u32]) {
        for &point in points {
            self.flags[point as usize] = self.flags[point as usize] | VertexFlags::LOCK;
        }
    }
}
