//! Finds the cheapest split of a node by branch and bound.
//!
//! The triangles along each axis are divided into blocks. The triangles before and after a block give a lower bound for
//! every split inside it, so only a few blocks have to be swept one triangle at a time.

use std::mem::replace;
use std::ops::RangeInclusive;

use super::Spatial;
use super::aabb::Aabb;
use super::cost::{Costs, Side};
use super::vertex_counter::VertexCounter;
use crate::meshlet::submeshes::Submesh;

/// Each side of a split gets at least one in this many triangles, which bounds the depth of the tree.
const MAX_IMBALANCE: usize = 32;
/// Vertices are counted only in nodes that fill at most this many meshlets.
const MAX_COUNTED_MESHLETS: usize = 6;
/// At most this many blocks are swept. Where the bounds rule out few blocks, the blocks differ little.
const MAX_SWEEPS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Split {
    pub(super) axis: usize,
    /// This many triangles go below the split.
    pub(super) count: usize,
    cost: f32,
}

/// A range of splits along one axis, with the boxes of the triangles that are on the same side for all of them.
struct Block {
    axis: usize,
    first: usize,
    last: usize,
    below: Aabb,
    above: Aabb,
    lower_bound: f32,
}

pub(super) struct Sweep<'a> {
    options: &'a Spatial,
    /// Splits are at multiples of this many triangles.
    granularity: usize,
    pub(super) boxes: Vec<Aabb>,
    vertex_counter: VertexCounter<'a>,
    blocks: Vec<Block>,
    /// This holds the vertex counts below and above each split along each axis. It stays empty until it is needed.
    vertices: [Vec<[u32; 2]>; 3],
    costs_below: Vec<f32>,
}

impl<'a> Sweep<'a> {
    pub(super) fn new(submesh: &'a Submesh, options: &'a Spatial, granularity: usize) -> Self {
        Self {
            options,
            granularity,
            boxes: submesh.triangles.iter().map(|&triangle| Aabb::around(submesh.corners(triangle))).collect(),
            vertex_counter: VertexCounter::new(submesh),
            blocks: Vec::new(),
            vertices: Default::default(),
            costs_below: Vec::new(),
        }
    }

    /// Returns the best split of a node, given its triangles along each axis, or `None` if they fit one meshlet.
    pub(super) fn best_split(&mut self, orders: [&[u32]; 3]) -> Option<Split> {
        let limits = self.options.limits;
        let count = orders[0].len();
        let vertices = if count <= MAX_COUNTED_MESHLETS * limits.triangles {
            self.vertex_counter.total(orders[0]) as usize
        } else {
            0
        };
        if count <= limits.triangles && vertices <= limits.vertices {
            return None;
        }
        let is_vertex_limited = 4 * vertices * limits.triangles > 3 * count * limits.vertices;
        let counts_vertices = is_vertex_limited && vertices <= MAX_COUNTED_MESHLETS * limits.vertices;

        let splits = self.allowed_splits(count);
        self.blocks.clear();
        self.vertices.iter_mut().for_each(Vec::clear);
        let [aabb, ..] = [0, 1, 2].map(|axis| self.add_blocks(axis, orders[axis], splits.clone()));
        let node = Side { area: aabb.area(), triangles: count, vertices: vertices as u32 };
        let costs = Costs::new(node, self.options);
        let min_meshlet_cost = costs.of_meshlets(if counts_vertices { node } else { Side { vertices: 0, ..node } });
        self.blocks.iter_mut().for_each(|block| block.bound(count, &costs, min_meshlet_cost));

        let mut best = Split { axis: 0, count: *splits.start(), cost: f32::INFINITY };
        for _ in 0..MAX_SWEEPS {
            let cheapest = (0..self.blocks.len()).min_by_key(|&i| self.blocks[i].lower_bound.to_bits());
            let Some(i) = cheapest.filter(|&i| self.blocks[i].lower_bound < best.cost) else { break };
            let block = self.blocks.swap_remove(i);
            if counts_vertices && self.vertices[block.axis].is_empty() {
                self.vertex_counter.count_at_splits(orders[block.axis], &mut self.vertices[block.axis]);
            }
            self.sweep(&block, orders[block.axis], &costs, &mut best);
        }
        Some(best)
    }

    fn allowed_splits(&self, count: usize) -> RangeInclusive<usize> {
        let min_count = self.options.min_triangles.min(self.options.limits.guaranteed_triangles());
        let min_count = min_count.max(count / MAX_IMBALANCE).min(count / 2);
        let first = min_count.next_multiple_of(self.granularity);
        first..=first.max(count - min_count)
    }

    /// Adds the blocks along one axis, and returns the box of all triangles.
    fn add_blocks(&mut self, axis: usize, order: &[u32], splits: RangeInclusive<usize>) -> Aabb {
        let around = |order: &[u32]| order.iter().fold(Aabb::EMPTY, |aabb, &i| aabb.union(self.boxes[i as usize]));
        let start = self.blocks.len();
        let length = (2 * order.len()).isqrt().max(self.granularity);
        let (first, end) = splits.into_inner();
        let mut below = around(&order[..first]);
        for first in (first..end.max(first + 1)).step_by(length) {
            let last = end.min(first + length);
            // For now, `above` is only the box of the block itself.
            let inside = around(&order[first..last]);
            self.blocks.push(Block { axis, first, last, below, above: inside, lower_bound: 0.0 });
            below = below.union(inside);
        }
        let mut above = around(&order[end..]);
        for block in self.blocks[start..].iter_mut().rev() {
            above = above.union(replace(&mut block.above, above));
        }
        above.union(below)
    }

    fn sweep(&mut self, block: &Block, order: &[u32], costs: &Costs, best: &mut Split) {
        let Block { axis, first, last, mut below, mut above, .. } = *block;
        let vertices = |split: usize| self.vertices[axis].get(split).copied().unwrap_or_default();
        self.costs_below.clear();
        self.costs_below.extend((first..last + 1).map(|split| {
            let side = Side { area: below.area(), triangles: split, vertices: vertices(split)[0] };
            below = below.union(self.boxes[order[split] as usize]);
            costs.of(side)
        }));
        for (split, cost_below) in (first..last + 1).zip(&self.costs_below).rev() {
            above = above.union(self.boxes[order[split] as usize]);
            let side = Side { area: above.area(), triangles: order.len() - split, vertices: vertices(split)[1] };
            let cost = cost_below + costs.of(side);
            if cost < best.cost && (self.granularity == 1 || split.is_multiple_of(self.granularity)) {
                *best = Split { axis, count: split, cost };
            }
        }
    }
}

impl Block {
    /// Computes the lower bound. At best, the block's triangles go to the side with the smaller box and do not enlarge
    /// it.
    fn bound(&mut self, count: usize, costs: &Costs, min_meshlet_cost: f32) {
        let below = Side { area: self.below.area(), triangles: self.first, vertices: 0 };
        let above = Side { area: self.above.area(), triangles: count - self.last, vertices: 0 };
        let for_inside = below.area.min(above.area) * (self.last - self.first) as f32;
        let for_meshlets = min_meshlet_cost.max(costs.of_meshlets(below) + costs.of_meshlets(above));
        self.lower_bound = costs.of_area(below) + costs.of_area(above) + for_inside + for_meshlets;
    }
}
