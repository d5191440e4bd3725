//! Cuts triangles in two until they fit, sweeping along each axis for the cheapest cut.

use std::ops::Range;

use glam::Vec3A;

use super::Spatial;
use crate::meshlet::Meshlets;
use crate::meshlet::local::LocalVertices;
use crate::meshlet::pieces::{Piece, sortable};

/// Vertices are counted in nodes of up to so many full meshlets.
const SMALL: usize = 8;
/// No side of a cut gets less than one part in so many, which bounds the depth.
const MAX_IMBALANCE: usize = 32;

#[derive(Clone, Copy)]
struct Aabb {
    low: Vec3A,
    high: Vec3A,
}

impl Aabb {
    const EMPTY: Self = Self { low: Vec3A::MAX, high: Vec3A::MIN };

    fn with(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn half_area(self) -> f32 {
        let [x, y, z] = (self.high - self.low).to_array();
        x * y + y * z + z * x
    }
}

/// What lies to one side of a cut.
#[derive(Clone, Copy, Default)]
struct Side {
    area: f32,
    vertices: u32,
}

pub(super) struct Splitter<'a> {
    piece: &'a Piece,
    options: &'a Spatial,
    /// Cuts are at multiples of this.
    grain: usize,
    boxes: Vec<Aabb>,
    /// The triangles along each axis. A node has the same range in all three.
    orders: [Vec<u32>; 3],
    is_below: Vec<bool>,
    spare: Vec<u32>,
    /// For each vertex, the last sweep that met it.
    stamps: Vec<u32>,
    stamp: u32,
    sides: [Vec<Side>; 2],
    local: LocalVertices,
    meshlets: Meshlets,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(piece: &'a Piece, options: &'a Spatial, grain: usize) -> Self {
        let around = |&triangle| {
            let [a, b, c] = piece.corners(triangle).map(Vec3A::from);
            Aabb { low: a.min(b).min(c), high: a.max(b).max(c) }
        };
        let boxes: Vec<Aabb> = piece.triangles.iter().map(around).collect();
        let orders = [0, 1, 2].map(|axis| {
            let key = |(aabb, at): (&Aabb, u64)| u64::from(sortable(aabb.low[axis] + aabb.high[axis])) << 32 | at;
            let mut keys: Vec<u64> = boxes.iter().zip(0..).map(key).collect();
            keys.sort_unstable();
            keys.iter().map(|&key| key as u32).collect()
        });
        Self {
            piece,
            options,
            grain,
            orders,
            is_below: vec![false; boxes.len()],
            spare: vec![0; boxes.len()],
            boxes,
            stamps: vec![0; piece.positions.len()],
            stamp: 0,
            sides: Default::default(),
            local: LocalVertices::new(),
            meshlets: Meshlets::default(),
        }
    }

    pub(super) fn run(mut self) -> Meshlets {
        let mut nodes = Vec::from_iter(Some(0..self.boxes.len()));
        while let Some(node) = nodes.pop() {
            if !self.try_leaf(node.clone()) {
                let (axis, count) = self.best_cut(node.clone());
                self.cut(node.clone(), axis, count);
                nodes.extend([node.start + count..node.end, node.start..node.start + count]);
            }
        }
        self.meshlets
    }

    fn try_leaf(&mut self, node: Range<usize>) -> bool {
        if node.len() > self.options.limits.triangles {
            return false;
        }
        let first = self.meshlets.triangles.len();
        self.local.clear();
        for &triangle in &self.orders[0][node.clone()] {
            self.meshlets.triangles.push(self.local.add(self.piece.triangles[triangle as usize]));
            if self.local.len() > self.options.limits.vertices {
                self.meshlets.triangles.truncate(first);
                return false;
            }
        }
        self.meshlets.vertices.extend_from_slice(self.local.vertices());
        self.meshlets.close(self.local.len(), node.len());
        true
    }

    /// The axis, and how many triangles go below.
    fn best_cut(&mut self, node: Range<usize>) -> (usize, usize) {
        let (Spatial { limits, min_triangles, fill_weight }, count) = (*self.options, node.len());
        let least = min_triangles.min(limits.sure_triangles()).max(count / MAX_IMBALANCE).min(count / 2);
        let cuts =
            if self.grain > 1 { (least / self.grain).max(1) * self.grain..count } else { least..count - least + 1 };
        let leaves = |side: Side, count: usize| {
            count.div_ceil(limits.triangles).max((side.vertices as usize).div_ceil(limits.vertices)) as f32
        };
        let mut best = (f32::INFINITY, 0, cuts.start);
        for axis in 0..3 {
            self.sweep(node.clone(), axis);
            let whole = self.sides[0][count - 1];
            let per_leaf = fill_weight * whole.area * count as f32 / leaves(whole, count);
            for cut in cuts.clone().step_by(self.grain).take_while(|cut| count - cut >= count / MAX_IMBALANCE) {
                let (below, above) = (self.sides[0][cut - 1], self.sides[1][count - cut - 1]);
                let cost = below.area * cut as f32
                    + above.area * (count - cut) as f32
                    + per_leaf * (leaves(below, cut) + leaves(above, count - cut));
                if cost < best.0 {
                    best = (cost, axis, cut);
                }
            }
        }
        (best.1, best.2)
    }

    fn sweep(&mut self, node: Range<usize>, axis: usize) {
        let order = &self.orders[axis][node];
        let is_small = order.len() <= SMALL * self.options.limits.triangles;
        for (direction, sides) in self.sides.iter_mut().enumerate() {
            self.stamp += 1;
            let (mut aabb, mut vertices) = (Aabb::EMPTY, 0);
            sides.clear();
            sides.extend((0..order.len()).map(|at| {
                let triangle = order[if direction == 0 { at } else { order.len() - 1 - at }] as usize;
                aabb = aabb.with(self.boxes[triangle]);
                if is_small {
                    for vertex in self.piece.triangles[triangle] {
                        vertices +=
                            u32::from(std::mem::replace(&mut self.stamps[vertex as usize], self.stamp) != self.stamp);
                    }
                }
                Side { area: aabb.half_area(), vertices }
            }));
        }
    }

    fn cut(&mut self, node: Range<usize>, axis: usize, count: usize) {
        for (at, &triangle) in self.orders[axis][node.clone()].iter().enumerate() {
            self.is_below[triangle as usize] = at < count;
        }
        for other in [(axis + 1) % 3, (axis + 2) % 3] {
            let order = &mut self.orders[other][node.clone()];
            let mut below = 0;
            for at in 0..order.len() {
                let triangle = order[at];
                (order[below], self.spare[at - below]) = (triangle, triangle);
                below += usize::from(self.is_below[triangle as usize]);
            }
            order[count..].copy_from_slice(&self.spare[..node.len() - count]);
        }
    }
}
