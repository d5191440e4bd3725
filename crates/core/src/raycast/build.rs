//! Builds the hierarchy top-down, as in Wald, "On Fast Construction of SAH-based Bounding Volume Hierarchies" (2007).

use std::array::from_fn;

use glam::{Vec3A, Vec4};

use super::{Branch, Leaf, Node};
use crate::chunks::CHUNK;
use crate::mesh::Triangle;
use crate::parallel::*;

const BINS: usize = 16;
/// Below this depth, nodes are split at their median, which bounds the depth of the tree.
const MAX_HEURISTIC_DEPTH: u32 = 16;
/// A node with up to this many triangles is split at its median, which fills the leaves.
const MAX_SMALL_NODE: usize = 16;
/// A subtree with at least this many triangles is a parallel task.
const MIN_TASK: usize = 1 << 12;

#[derive(Clone, Copy)]
struct Aabb {
    min: Vec3A,
    max: Vec3A,
}

impl Aabb {
    const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Returns the box with a little room, so that a ray along one of its faces enters it.
    fn padded(self) -> Self {
        let room = self.min.abs().max(self.max.abs()).max_element() * f32::EPSILON;
        Self { min: self.min - room, max: self.max + room }
    }

    fn half_area(self) -> f32 {
        let [x, y, z] = (self.max - self.min).max(Vec3A::ZERO).to_array();
        x * y + y * z + z * x
    }
}

/// A triangle with its box.
#[derive(Clone, Copy)]
struct Item {
    min: [f32; 3],
    max: [f32; 3],
    triangle: u32,
}

impl Item {
    fn bounds(&self) -> Aabb {
        Aabb { min: self.min.into(), max: self.max.into() }
    }

    fn centre(&self) -> Vec3A {
        Vec3A::from(self.min) * 0.5 + Vec3A::from(self.max) * 0.5
    }
}

pub(super) fn tree(triangles: &[Triangle], positions: &[[f32; 3]]) -> Node {
    let corners = |triangle: u32| triangles[triangle as usize].map(|vertex| Vec3A::from(positions[vertex as usize]));
    let item = |triangle: u32| {
        let [a, b, c] = corners(triangle);
        let item = Item { min: a.min(b).min(c).into(), max: a.max(b).max(c).into(), triangle };
        (a.is_finite() && b.is_finite() && c.is_finite()).then_some(item)
    };
    let mut items: Vec<Item> =
        (0..triangles.len() as u32).into_par_iter().with_min_len(CHUNK).filter_map(item).collect();
    subtree(&mut items, 0, &corners).1
}

fn subtree(items: &mut [Item], depth: u32, corners: &(impl Fn(u32) -> [Vec3A; 3] + Sync)) -> (Aabb, Node) {
    if items.is_empty() {
        return (Aabb::EMPTY, Node::Empty);
    } else if items.len() <= Leaf::CAPACITY {
        let leaf = Leaf::new(items.iter().map(|item| (item.triangle, corners(item.triangle))));
        return (items.iter().map(Item::bounds).fold(Aabb::EMPTY, Aabb::union).padded(), Node::Leaf(Box::new(leaf)));
    }
    let is_large = items.len() >= MIN_TASK;
    let ([a, b], [c, d]) = on_halves(items, depth, is_large, |half| {
        on_halves(half, depth, is_large, |quarter| subtree(quarter, depth + 1, corners)).into()
    });
    let boxes = [a.0, b.0, c.0, d.0];
    let branch = Branch {
        min: from_fn(|axis| Vec4::from(boxes.map(|bounds| bounds.min[axis]))),
        max: from_fn(|axis| Vec4::from(boxes.map(|bounds| bounds.max[axis]))),
        children: [a.1, b.1, c.1, d.1],
    };
    (boxes.into_iter().fold(Aabb::EMPTY, Aabb::union), Node::Branch(Box::new(branch)))
}

/// Splits the items in two, and returns the result of `work` for each part.
fn on_halves<T: Send>(
    items: &mut [Item],
    depth: u32,
    is_large: bool,
    work: impl Fn(&mut [Item]) -> T + Sync,
) -> (T, T) {
    let middle = split(items, depth);
    let (left, right) = items.split_at_mut(middle);
    if is_large { join(|| work(left), || work(right)) } else { (work(left), work(right)) }
}

/// Partitions the items along the longest axis of their centres, and returns the length of the first part.
fn split(items: &mut [Item], depth: u32) -> usize {
    if items.len() <= Leaf::CAPACITY {
        return items.len();
    }
    let centres = items.iter().map(|item| Aabb { min: item.centre(), max: item.centre() });
    let Aabb { min, max } = centres.fold(Aabb::EMPTY, Aabb::union);
    let axis = (max - min).max_position();
    let scale = BINS as f32 / (max - min)[axis];
    let bin = |item: &Item| (((item.centre()[axis] - min[axis]) * scale) as usize).min(BINS - 1);
    let uses_heuristic = depth < MAX_HEURISTIC_DEPTH && items.len() > MAX_SMALL_NODE;
    let Some(first_right) = uses_heuristic.then(|| cheapest_plane(items, bin)).flatten() else {
        let middle = items.len().div_ceil(2).next_multiple_of(Leaf::CAPACITY).min(items.len() - 1);
        items.select_nth_unstable_by(middle, |a, b| a.centre()[axis].total_cmp(&b.centre()[axis]));
        return middle;
    };
    let mut middle = 0;
    for index in 0..items.len() {
        let is_left = bin(&items[index]) < first_right;
        items.swap(index, middle);
        middle += usize::from(is_left);
    }
    middle
}

/// Returns the first bin on the right of the plane with the least cost, if any has items on both sides.
fn cheapest_plane(items: &[Item], bin: impl Fn(&Item) -> usize) -> Option<usize> {
    let mut bins = [(Aabb::EMPTY, 0); BINS];
    for item in items {
        let (bounds, count) = &mut bins[bin(item)];
        *bounds = bounds.union(item.bounds());
        *count += 1;
    }
    let add = |a: (Aabb, usize), b: (Aabb, usize)| (a.0.union(b.0), a.1 + b.1);
    let [mut left, mut right] = [bins; 2];
    for bin in 1..BINS {
        left[bin] = add(left[bin], left[bin - 1]);
        right[BINS - 1 - bin] = add(right[BINS - 1 - bin], right[BINS - bin]);
    }
    let cost = |plane: usize| [left[plane - 1], right[plane]].map(|(bounds, count)| bounds.half_area() * count as f32);
    let planes = (1..BINS).filter(|&plane| left[plane - 1].1 > 0 && right[plane].1 > 0);
    planes.min_by_key(|&plane| cost(plane).iter().sum::<f32>().abs().to_bits())
}
