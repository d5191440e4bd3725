//! Splits sets of triangles in two until each fits a meshlet.

use std::ops::Range;

use super::Spatial;
use super::sweep::{Split, Sweep};
use crate::groups::Groups;
use crate::meshlet::local::LocalVertices;
use crate::meshlet::submeshes::{Submesh, sortable};
use crate::meshlet::{Limits, Meshlets};

pub(super) struct Splitter<'a> {
    submesh: &'a Submesh,
    sweep: Sweep<'a>,
    /// The triangles are sorted once along each axis. A node has the same range in all three orders.
    orders: [Vec<u32>; 3],
    is_below: Vec<bool>,
    scratch: Vec<u32>,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(submesh: &'a Submesh, options: &'a Spatial, granularity: usize) -> Self {
        let sweep = Sweep::new(submesh, options, granularity);
        let count = submesh.triangles.len();
        let orders = [0, 1, 2].map(|axis| sorted(sweep.boxes.iter().map(|aabb| aabb.centre()[axis])));
        Self { submesh, sweep, orders, is_below: vec![false; count], scratch: vec![0; count] }
    }

    pub(super) fn run(mut self) -> Meshlets {
        let mut meshlets = Meshlets::with_capacity(self.submesh.triangles.len());
        let mut local = LocalVertices::new();
        let mut leaf = Vec::new();
        let mut nodes = Vec::from_iter(Some(0..self.submesh.triangles.len()));
        while let Some(node) = nodes.pop() {
            let orders = self.orders.each_ref().map(|order| &order[node.clone()]);
            if let Some(Split { axis, count, .. }) = self.sweep.best_split(orders) {
                self.split(node.clone(), axis, count);
                nodes.extend([node.start + count..node.end, node.start..node.start + count]);
            } else {
                leaf.clear();
                leaf.extend(orders[0].iter().map(|&triangle| self.submesh.triangles[triangle as usize]));
                local.fill(&leaf, Limits::MAX.vertices, &mut meshlets);
            }
        }
        meshlets
    }

    /// Applies a split to the other two orders, keeping each side sorted.
    fn split(&mut self, node: Range<usize>, axis: usize, count: usize) {
        let is_below = &mut self.is_below[..];
        let scratch = &mut self.scratch[..];
        for (i, &triangle) in self.orders[axis][node.clone()].iter().enumerate() {
            is_below[triangle as usize] = i < count;
        }
        for other in [(axis + 1) % 3, (axis + 2) % 3] {
            let order = &mut self.orders[other][node.clone()];
            let mut below = 0;
            for i in 0..order.len() {
                let triangle = order[i];
                order[below] = triangle;
                scratch[i - below] = triangle;
                below += usize::from(is_below[triangle as usize]);
            }
            order[count..].copy_from_slice(&scratch[..node.len() - count]);
        }
    }
}

/// Returns the indices of the keys in ascending order of the keys.
fn sorted(keys: impl Iterator<Item = f32>) -> Vec<u32> {
    let mut items: Vec<[u32; 2]> = keys.zip(0..).map(|(key, number)| [sortable(key), number]).collect();
    // Three counting sort passes are faster, unless there are far fewer items than counters.
    if items.len() < 512 {
        items.sort_unstable();
    } else {
        for shift in [0, 11, 22] {
            items = Groups::new(items.iter().map(|&item| (item[0] >> shift & 0x7ff, item)), 0x800).into_values();
        }
    }
    items.iter().map(|item| item[1]).collect()
}
