//! Cuts triangles in two until they fit.

use std::ops::Range;

use super::Spatial;
use super::sweep::{Cut, Sweep};
use crate::groups::Groups;
use crate::meshlet::local::LocalVertices;
use crate::meshlet::pieces::{Piece, sortable};
use crate::meshlet::{Limits, Meshlets};

pub(super) struct Splitter<'a> {
    piece: &'a Piece,
    sweep: Sweep<'a>,
    /// The triangles along each axis, sorted once. A node has the same range in all three.
    orders: [Vec<u32>; 3],
    is_below: Vec<bool>,
    spare: Vec<u32>,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(piece: &'a Piece, options: &'a Spatial, grain: usize) -> Self {
        let sweep = Sweep::new(piece, options, grain);
        let count = piece.triangles.len();
        let orders = [0, 1, 2].map(|axis| sorted(sweep.boxes.iter().map(|aabb| aabb.centre()[axis])));
        Self { piece, sweep, orders, is_below: vec![false; count], spare: vec![0; count] }
    }

    pub(super) fn run(mut self) -> Meshlets {
        let mut meshlets = Meshlets::with_capacity(self.piece.triangles.len());
        let mut local = LocalVertices::new();
        let mut leaf = Vec::new();
        let mut nodes = Vec::from_iter(Some(0..self.piece.triangles.len()));
        while let Some(node) = nodes.pop() {
            let rows = self.orders.each_ref().map(|order| &order[node.clone()]);
            if let Some(Cut { axis, count, .. }) = self.sweep.best_cut(rows) {
                self.cut(node.clone(), axis, count);
                nodes.extend([node.start + count..node.end, node.start..node.start + count]);
            } else {
                leaf.clear();
                leaf.extend(rows[0].iter().map(|&triangle| self.piece.triangles[triangle as usize]));
                local.fill(&leaf, Limits::MAX.vertices, &mut meshlets);
            }
        }
        meshlets
    }

    /// Parts the other two orders likewise, and keeps each side of them sorted.
    fn cut(&mut self, node: Range<usize>, axis: usize, count: usize) {
        let is_below = &mut self.is_below[..];
        let spare = &mut self.spare[..];
        for (at, &triangle) in self.orders[axis][node.clone()].iter().enumerate() {
            is_below[triangle as usize] = at < count;
        }
        for other in [(axis + 1) % 3, (axis + 2) % 3] {
            let order = &mut self.orders[other][node.clone()];
            let mut below = 0;
            for at in 0..order.len() {
                let triangle = order[at];
                order[below] = triangle;
                spare[at - below] = triangle;
                below += usize::from(is_below[triangle as usize]);
            }
            order[count..].copy_from_slice(&spare[..node.len() - count]);
        }
    }
}

/// The numbers of the keys, in the order of the keys.
fn sorted(keys: impl Iterator<Item = f32>) -> Vec<u32> {
    let mut items: Vec<[u32; 2]> = keys.zip(0..).map(|(key, number)| [sortable(key), number]).collect();
    // Three counting sorts are faster, unless there are far fewer items than counters.
    if items.len() < 512 {
        items.sort_unstable();
    } else {
        for shift in [0, 11, 22] {
            items = Groups::new(items.iter().map(|&item| (item[0] >> shift & 0x7ff, item)), 0x800).into_values();
        }
    }
    items.iter().map(|item| item[1]).collect()
}
