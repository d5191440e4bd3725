//! Finds a live triangle near a point, for a meshlet that has run out of adjacent triangles.

use std::ops::Range;

use glam::{Vec3, Vec3A};

use super::surface::Surface;
use crate::meshlet::submeshes::sortable;

const LEAF: usize = 16;
/// A search visits at most this many leaves, because from the centre of a sphere all are equally near.
const MAX_LEAVES: usize = 16;

/// A k-d tree that splits a node only when a search enters it, because most meshes need few searches.
#[derive(Default)]
pub(super) struct KdTree {
    /// This holds the centre and the index of each triangle that was live when it was last visited.
    items: Vec<(Vec3, u32)>,
    nodes: Vec<Node>,
}

struct Node {
    low: Vec3,
    high: Vec3,
    /// The range becomes empty once all its triangles are known to be in meshlets.
    items: Range<usize>,
    /// This is the index of the first of two children, or zero for a leaf.
    children: usize,
}

struct Search {
    point: Vec3,
    best: Option<u32>,
    squared_distance: f32,
    leaves: usize,
}

impl KdTree {
    /// Returns a live triangle near `point`, or `None` if there is none.
    pub(super) fn find(&mut self, point: Vec3, surface: &Surface) -> Option<u32> {
        if self.nodes.is_empty() {
            let items = surface.faces.iter().map(|face| face.centre).zip(0..);
            self.items = items.filter(|item| surface.is_live[item.1 as usize]).collect();
            self.add_node(0..self.items.len());
        }
        let mut search = Search { point, best: None, squared_distance: f32::INFINITY, leaves: 0 };
        self.visit(0, &mut search, &surface.is_live);
        search.best
    }

    fn add_node(&mut self, items: Range<usize>) {
        let centres = self.items[items.clone()].iter().map(|item| Vec3A::from(item.0));
        let (low, high) =
            centres.fold((Vec3A::MAX, Vec3A::MIN), |(low, high), centre| (low.min(centre), high.max(centre)));
        self.nodes.push(Node { low: low.into(), high: high.into(), items, children: 0 });
    }

    fn visit(&mut self, node: usize, search: &mut Search, is_live: &[bool]) {
        if self.nodes[node].children == 0 {
            self.drop_used(node, is_live);
            let items = &self.items[self.nodes[node].items.clone()];
            if items.len() <= LEAF {
                return search.try_leaf(items);
            }
            self.split(node);
        }
        let first = self.nodes[node].children;
        let [a, b] = [first, first + 1].map(|child| (self.nodes[child].squared_distance(search.point), child));
        for (distance, child) in if a.0 <= b.0 { [a, b] } else { [b, a] } {
            if distance < search.squared_distance && search.leaves < MAX_LEAVES {
                self.visit(child, search, is_live);
            }
        }
        if self.nodes[first].items.is_empty() && self.nodes[first + 1].items.is_empty() {
            self.nodes[node].items = 0..0;
        }
    }

    fn drop_used(&mut self, node: usize, is_live: &[bool]) {
        let range = &mut self.nodes[node].items;
        let mut end = range.start;
        for i in range.clone() {
            self.items[end] = self.items[i];
            end += usize::from(is_live[self.items[i].1 as usize]);
        }
        range.end = end;
    }

    /// Splits a node through the middle of its box, which is fastest, or at the median if that split is unbalanced
    /// enough to make the tree deep.
    fn split(&mut self, node: usize) {
        let Node { low, high, ref items, .. } = self.nodes[node];
        let axis = (high - low).max_position();
        let items = items.clone();
        let middle = low.midpoint(high)[axis];
        let row = &mut self.items[items.clone()];
        let mut half = 0;
        for i in 0..row.len() {
            let is_below = row[i].0.as_ref()[axis] < middle;
            row.swap(i, half);
            half += usize::from(is_below);
        }
        if half.min(row.len() - half) <= row.len() / 16 {
            half = row.len() / 2;
            row.select_nth_unstable_by_key(half, |item| (sortable(item.0.as_ref()[axis]), item.1));
        }
        self.nodes[node].children = self.nodes.len();
        self.add_node(items.start..items.start + half);
        self.add_node(items.start + half..items.end);
    }
}

impl Node {
    fn squared_distance(&self, point: Vec3) -> f32 {
        if self.items.is_empty() { f32::INFINITY } else { point.distance_squared(point.max(self.low).min(self.high)) }
    }
}

impl Search {
    fn try_leaf(&mut self, items: &[(Vec3, u32)]) {
        self.leaves += usize::from(!items.is_empty());
        for &(centre, triangle) in items {
            let squared_distance = centre.distance_squared(self.point);
            if (squared_distance, Some(triangle)) < (self.squared_distance, self.best) {
                self.squared_distance = squared_distance;
                self.best = Some(triangle);
            }
        }
    }
}
