//! A bounding volume hierarchy over the faces of a surface or the instances of a scene.

use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;

const LEAF_SIZE: usize = 6;
/// A subtree of up to this many items is built by one task.
const MAX_SERIAL_ITEMS: usize = 1 << 14;
/// More items than this are split along a Morton curve, which gives looser boxes in a fraction of the time.
const MAX_MEDIAN_SPLIT_ITEMS: usize = 1 << 18;
/// A cell of that curve with more items than this is split at medians.
const MAX_CELL_ITEMS: usize = 64;

/// An axis-aligned box in the compact form in which it is stored.
#[derive(Clone, Copy)]
pub(crate) struct Aabb {
    min: Vec3,
    max: Vec3,
}

/// An axis-aligned box in the form in which it is transformed and tested.
#[derive(Clone, Copy)]
pub(crate) struct CentredBox {
    pub(crate) centre: DVec3,
    /// Half the length of each side.
    pub(crate) half: DVec3,
}

/// A complete binary tree. The boxes are stored in pre-order.
pub(crate) struct Bvh {
    items: Vec<u32>,
    boxes: Vec<Aabb>,
}

#[derive(Clone, Copy)]
struct Subtree<'a> {
    items: &'a [u32],
    boxes: &'a [Aabb],
}

impl Aabb {
    const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub(crate) fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(crate) fn extent(&self) -> CentredBox {
        let [min, max] = [self.min.as_dvec3(), self.max.as_dvec3()];
        CentredBox { centre: (min + max) * 0.5, half: (max - min) * 0.5 }
    }
}

impl CentredBox {
    /// Returns the box around this box after a transform (Arvo, "Transforming Axis-Aligned Bounding Boxes", 1990).
    pub(crate) fn transformed(self, matrix: &DAffine3) -> Self {
        Self { centre: matrix.transform_point3(self.centre), half: matrix.matrix3.abs() * self.half }
    }

    pub(crate) fn squared_distance(self, point: DVec3) -> f64 {
        ((self.centre - point).abs() - self.half).max(DVec3::ZERO).length_squared()
    }

    /// Returns whether this box overlaps the box around the origin that has these half sides.
    pub(crate) fn overlaps_origin_box(self, half: DVec3) -> bool {
        self.centre.abs().cmple(self.half + half).all()
    }

    /// Rounds outwards to `f32`, or returns `None` if the box does not fit.
    pub(crate) fn to_aabb(self) -> Option<Aabb> {
        let min = (self.centre - self.half).as_vec3().map(f32::next_down);
        let max = (self.centre + self.half).as_vec3().map(f32::next_up);
        (min.is_finite() && max.is_finite()).then_some(Aabb { min, max })
    }
}

impl Bvh {
    /// Builds a hierarchy over the items below `count` for which `bounds` returns a box.
    pub(crate) fn new(count: usize, bounds: impl Fn(u32) -> Option<Aabb> + Sync) -> Self {
        let mut items = Vec::with_capacity(count);
        items.par_extend(
            (0..count as u32)
                .into_par_iter()
                .with_min_len(MAX_SERIAL_ITEMS)
                .map(|item| (bounds(item).map_or(Vec3::NAN, |Aabb { min, max }| min * 0.5 + max * 0.5), item)),
        );
        items.retain(|(centre, _)| !centre.is_nan());
        let mut boxes = vec![Aabb::EMPTY; 2 * items.len().div_ceil(LEAF_SIZE).next_power_of_two() - 1];
        let items = if items.len() > MAX_MEDIAN_SPLIT_ITEMS {
            in_morton_order(&items)
        } else {
            split_at_medians(&mut items);
            items.iter().map(|&(_, item)| item).collect()
        };
        fit(&items, &mut boxes, &bounds);
        Self { items, boxes }
    }

    /// Returns the same tree with new boxes, which is much quicker than building one. It suits items that have moved
    /// with their neighbours. Returns `None` unless this tree has all items below `count`, and they all still have a box.
    pub(crate) fn refitted(&self, count: usize, bounds: impl Fn(u32) -> Option<Aabb> + Sync) -> Option<Self> {
        let mut boxes = vec![Aabb::EMPTY; self.boxes.len()];
        (self.items.len() == count).then(|| fit(&self.items, &mut boxes, &bounds))??;
        Some(Self { items: self.items.clone(), boxes })
    }

    fn root(&self) -> Option<Subtree<'_>> {
        (!self.items.is_empty()).then_some(Subtree { items: &self.items, boxes: &self.boxes })
    }

    /// Returns the box around all items, if there are any.
    pub(crate) fn extent(&self) -> Option<CentredBox> {
        self.root().map(Subtree::extent)
    }

    /// Finds a minimum by branch and bound.
    ///
    /// `improve` gets an item and the minimum so far, and returns the new minimum. No item in a box may have a value
    /// below the box's `bound`.
    pub(crate) fn minimize(
        &self,
        best: f64,
        bound: &impl Fn(CentredBox) -> f64,
        improve: &impl Fn(u32, f64) -> f64,
    ) -> f64 {
        self.root().filter(|root| bound(root.extent()) < best).map_or(best, |root| root.minimize(best, bound, improve))
    }

    /// Visits the items of each leaf for which `enters` accepts the leaf's box and all boxes above it.
    pub(crate) fn visit(&self, enters: &impl Fn(CentredBox) -> bool, visit: &mut impl FnMut(u32)) {
        self.root().into_iter().for_each(|root| root.visit(enters, visit));
    }
}

impl Subtree<'_> {
    fn extent(self) -> CentredBox {
        self.boxes[0].extent()
    }

    /// Returns `None` for a leaf.
    fn children(self) -> Option<[Self; 2]> {
        let items = self.items.split_at(self.items.len() / 2);
        let boxes = self.boxes[1..].split_at(self.boxes.len() / 2);
        (self.boxes.len() > 1)
            .then_some([Self { items: items.0, boxes: boxes.0 }, Self { items: items.1, boxes: boxes.1 }])
    }

    fn minimize(self, best: f64, bound: &impl Fn(CentredBox) -> f64, improve: &impl Fn(u32, f64) -> f64) -> f64 {
        let Some(children) = self.children() else {
            return self.items.iter().fold(best, |best, &item| improve(item, best));
        };
        let [a, b] = children.map(|child| (bound(child.extent()), child));
        let descend = |best: f64, (lower_bound, child): (f64, Self)| {
            if lower_bound < best { child.minimize(best, bound, improve) } else { best }
        };
        if a.0 <= b.0 { [a, b] } else { [b, a] }.into_iter().fold(best, descend)
    }

    fn visit(self, enters: &impl Fn(CentredBox) -> bool, visit: &mut impl FnMut(u32)) {
        if enters(self.extent()) {
            match self.children() {
                Some(children) => children.into_iter().for_each(|child| child.visit(enters, visit)),
                None => self.items.iter().copied().for_each(visit),
            }
        }
    }
}

/// Orders items so that each half of each subtree lies on one side of a plane. Each comes with the centre of its box.
fn split_at_medians(items: &mut [(Vec3, u32)]) {
    let count = items.len();
    if count <= LEAF_SIZE {
        return;
    }
    let Aabb { min, max } = Aabb::around(items.iter().map(|&(centre, _)| centre));
    let axis = (max - min).max_position();
    items.select_nth_unstable_by(count / 2, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (first, second) = items.split_at_mut(count / 2);
    if count > MAX_SERIAL_ITEMS {
        rayon::join(|| split_at_medians(first), || split_at_medians(second));
    } else {
        split_at_medians(first);
        split_at_medians(second);
    }
}

/// Orders items along a Morton curve through the centres of their boxes.
fn in_morton_order(items: &[(Vec3, u32)]) -> Vec<u32> {
    const SIDE: f32 = 1023.0;
    let spread = |bits: u32| {
        [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)]
            .into_iter()
            .fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    let Aabb { min, max } = Aabb::around(items.iter().map(|&(centre, _)| centre));
    let scale = SIDE / (max - min).max_element();
    let entry = |(index, (centre, _)): (usize, &(Vec3, u32))| {
        let cell = ((centre - min) * scale).as_uvec3();
        u64::from(spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2) << 32 | index as u64
    };
    let mut entries: Vec<u64> = items.par_iter().enumerate().map(entry).collect();
    entries.par_sort_unstable();
    let mut order: Vec<u32> = entries.par_iter().map(|&entry| items[entry as u32 as usize].1).collect();

    // A far outlier leaves all other items in a few cells, which then need a finer order.
    let mut start = 0;
    for cell in entries.chunk_by(|a, b| a >> 32 == b >> 32) {
        if cell.len() > MAX_CELL_ITEMS {
            let mut own = Vec::from_iter(cell.iter().map(|&entry| items[entry as u32 as usize]));
            split_at_medians(&mut own);
            order[start..].iter_mut().zip(own).for_each(|(slot, (_, item))| *slot = item);
        }
        start += cell.len();
    }
    order
}

/// Computes the boxes of a subtree and returns the first, unless an item has none.
fn fit(items: &[u32], boxes: &mut [Aabb], bounds: &(impl Fn(u32) -> Option<Aabb> + Sync)) -> Option<Aabb> {
    let (parent, descendants) = boxes.split_first_mut()?;
    if descendants.is_empty() {
        *parent = items.iter().try_fold(Aabb::EMPTY, |all, &item| Some(all.union(bounds(item)?)))?;
        return Some(*parent);
    }
    let (first, second) = items.split_at(items.len() / 2);
    let (first_boxes, second_boxes) = descendants.split_at_mut(descendants.len() / 2);
    let (first, second) = if items.len() > MAX_SERIAL_ITEMS {
        rayon::join(|| fit(first, first_boxes, bounds), || fit(second, second_boxes, bounds))
    } else {
        (fit(first, first_boxes, bounds), fit(second, second_boxes, bounds))
    };
    *parent = first?.union(second?);
    Some(*parent)
}

#[test]
fn a_large_tree_with_an_outlier_visits_few_items() {
    let point = |item: u32| match item {
        0 => Vec3::splat(1e9),
        _ => Vec3::new((item * 389 % 600) as f32, (item / 600 * 211 % 600) as f32, 0.0),
    };
    let bvh = Bvh::new(600 * 600, |item| Some(Aabb::around([point(item)])));
    let mut visited = Vec::new();
    bvh.visit(&|bounds| bounds.squared_distance(point(99_999).into()) == 0.0, &mut |item| visited.push(item));
    assert!(visited.contains(&99_999) && visited.len() < 200, "{}", visited.len());
}
