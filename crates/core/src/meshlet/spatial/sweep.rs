//! Finds the cheapest cut through a node, by branch and bound.
//!
//! The triangles along each axis are taken in blocks. What lies before and after a block bounds the cost of every cut
//! inside it, so only a few blocks have to be swept one triangle at a time.

use std::mem::replace;
use std::ops::RangeInclusive;

use super::Spatial;
use super::aabb::Aabb;
use super::census::Census;
use super::cost::{Prices, Side};
use crate::meshlet::pieces::Piece;

/// No side of a cut gets less than one part in so many, which bounds the depth.
const MAX_IMBALANCE: usize = 32;
/// Vertices count in nodes that fill up to so many meshlets.
const SMALL: usize = 6;
/// Where bounds rule out little, the blocks differ little.
const MAX_SWEEPS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) axis: usize,
    /// How many triangles go below.
    pub(super) count: usize,
    cost: f32,
}

/// Cuts along one axis, with the boxes of the triangles that are on the same side for all of them.
struct Block {
    axis: usize,
    first: usize,
    last: usize,
    below: Aabb,
    above: Aabb,
    least_cost: f32,
}

pub(super) struct Sweep<'a> {
    options: &'a Spatial,
    /// Cuts are at multiples of this.
    grain: usize,
    pub(super) boxes: Vec<Aabb>,
    census: Census<'a>,
    blocks: Vec<Block>,
    /// For each axis and each cut, the vertices below and above. Empty until they are needed.
    vertices: [Vec<[u32; 2]>; 3],
    costs_below: Vec<f32>,
}

impl<'a> Sweep<'a> {
    pub(super) fn new(piece: &'a Piece, options: &'a Spatial, grain: usize) -> Self {
        Self {
            options,
            grain,
            boxes: piece.triangles.iter().map(|&triangle| Aabb::around(piece.corners(triangle))).collect(),
            census: Census::new(piece),
            blocks: Vec::new(),
            vertices: Default::default(),
            costs_below: Vec::new(),
        }
    }

    /// Takes the triangles of a node along each axis. None if they fit into a meshlet.
    pub(super) fn best_cut(&mut self, rows: [&[u32]; 3]) -> Option<Cut> {
        let limits = self.options.limits;
        let count = rows[0].len();
        let vertices = if count <= SMALL * limits.triangles { self.census.total(rows[0]) as usize } else { 0 };
        if count <= limits.triangles && vertices <= limits.vertices {
            return None;
        }
        let may_run_out = 4 * vertices * limits.triangles > 3 * count * limits.vertices;
        let counts_vertices = may_run_out && vertices <= SMALL * limits.vertices;

        let cuts = self.allowed_cuts(count);
        self.blocks.clear();
        self.vertices.iter_mut().for_each(Vec::clear);
        let [aabb, ..] = [0, 1, 2].map(|axis| self.add_blocks(axis, rows[axis], cuts.clone()));
        let node = Side { area: aabb.area(), triangles: count, vertices: vertices as u32 };
        let prices = Prices::new(node, self.options);
        let least_for_meshlets = prices.of_meshlets(if counts_vertices { node } else { Side { vertices: 0, ..node } });
        self.blocks.iter_mut().for_each(|block| block.bound(count, &prices, least_for_meshlets));

        let mut best = Cut { axis: 0, count: *cuts.start(), cost: f32::INFINITY };
        for _ in 0..MAX_SWEEPS {
            let cheapest = (0..self.blocks.len()).min_by_key(|&at| self.blocks[at].least_cost.to_bits());
            let Some(at) = cheapest.filter(|&at| self.blocks[at].least_cost < best.cost) else { break };
            let block = self.blocks.swap_remove(at);
            if counts_vertices && self.vertices[block.axis].is_empty() {
                self.census.beside_cuts(rows[block.axis], &mut self.vertices[block.axis]);
            }
            self.sweep(&block, rows[block.axis], &prices, &mut best);
        }
        Some(best)
    }

    fn allowed_cuts(&self, count: usize) -> RangeInclusive<usize> {
        let least = self.options.min_triangles.min(self.options.limits.sure_triangles());
        let least = least.max(count / MAX_IMBALANCE).min(count / 2);
        let first = least.next_multiple_of(self.grain);
        first..=first.max(count - least)
    }

    /// Returns the box of the whole row.
    fn add_blocks(&mut self, axis: usize, row: &[u32], cuts: RangeInclusive<usize>) -> Aabb {
        let around = |row: &[u32]| row.iter().fold(Aabb::EMPTY, |aabb, &at| aabb.with(self.boxes[at as usize]));
        let start = self.blocks.len();
        let length = (2 * row.len()).isqrt().max(self.grain);
        let (first, end) = cuts.into_inner();
        let mut below = around(&row[..first]);
        for first in (first..end.max(first + 1)).step_by(length) {
            let last = end.min(first + length);
            // For now, `above` is only the block itself.
            let inside = around(&row[first..last]);
            self.blocks.push(Block { axis, first, last, below, above: inside, least_cost: 0.0 });
            below = below.with(inside);
        }
        let mut above = around(&row[end..]);
        for block in self.blocks[start..].iter_mut().rev() {
            above = above.with(replace(&mut block.above, above));
        }
        above.with(below)
    }

    fn sweep(&mut self, block: &Block, row: &[u32], prices: &Prices, best: &mut Cut) {
        let Block { axis, first, last, mut below, mut above, .. } = *block;
        let vertices = |cut: usize| self.vertices[axis].get(cut).copied().unwrap_or_default();
        self.costs_below.clear();
        self.costs_below.extend((first..last + 1).map(|cut| {
            let side = Side { area: below.area(), triangles: cut, vertices: vertices(cut)[0] };
            below = below.with(self.boxes[row[cut] as usize]);
            prices.of(side)
        }));
        for (cut, cost_below) in (first..last + 1).zip(&self.costs_below).rev() {
            above = above.with(self.boxes[row[cut] as usize]);
            let side = Side { area: above.area(), triangles: row.len() - cut, vertices: vertices(cut)[1] };
            let cost = cost_below + prices.of(side);
            if cost < best.cost && (self.grain == 1 || cut.is_multiple_of(self.grain)) {
                *best = Cut { axis, count: cut, cost };
            }
        }
    }
}

impl Block {
    /// At best, its own triangles go to the side with the smaller box and do not enlarge it.
    fn bound(&mut self, count: usize, prices: &Prices, least_for_meshlets: f32) {
        let below = Side { area: self.below.area(), triangles: self.first, vertices: 0 };
        let above = Side { area: self.above.area(), triangles: count - self.last, vertices: 0 };
        let for_inside = below.area.min(above.area) * (self.last - self.first) as f32;
        let for_meshlets = least_for_meshlets.max(prices.of_meshlets(below) + prices.of_meshlets(above));
        self.least_cost = prices.of_area(below) + prices.of_area(above) + for_inside + for_meshlets;
    }
}
