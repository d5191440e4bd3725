//! A bounding volume hierarchy over the faces of a surface or the instances of a scene.

use glam::{DAffine3, DVec3, Vec3};

const LEAF_SIZE: usize = 6;
/// A subtree of up to this many items is built by one task.
const MAX_SERIAL_ITEMS: usize = 1 << 14;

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

/// A complete binary tree with median splits. The boxes are stored in pre-order.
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
        let with_centre = |item: u32| bounds(item).map(|Aabb { min, max }| (min * 0.5 + max * 0.5, item));
        let mut items = Vec::with_capacity(count);
        items.extend((0..count as u32).filter_map(with_centre));
        let mut boxes = vec![Aabb::EMPTY; 2 * items.len().div_ceil(LEAF_SIZE).next_power_of_two() - 1];
        build(&mut items, &mut boxes, &bounds);
        Self { items: items.iter().map(|&(_, item)| item).collect(), boxes }
    }

    /// Returns the same tree with new boxes, which is much quicker than building one. It suits items that have moved
    /// with their neighbours. Returns `None` unless this tree has all items below `count`, and they all still have a box.
    pub(crate) fn refitted(&self, count: usize, bounds: impl Fn(u32) -> Option<Aabb>) -> Option<Self> {
        let mut boxes = vec![Aabb::EMPTY; self.boxes.len()];
        (self.items.len() == count).then(|| refit(&self.items, &mut boxes, &bounds))??;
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

/// Builds a subtree. Each item comes with the centre of its box.
fn build(items: &mut [(Vec3, u32)], boxes: &mut [Aabb], bounds: &(impl Fn(u32) -> Option<Aabb> + Sync)) {
    let Some((parent, descendants)) = boxes.split_first_mut() else { return };
    if descendants.is_empty() {
        *parent = items.iter().filter_map(|&(_, item)| bounds(item)).fold(Aabb::EMPTY, Aabb::union);
        return;
    }
    let Aabb { min, max } = Aabb::around(items.iter().map(|&(centre, _)| centre));
    let axis = (max - min).max_position();
    let count = items.len();
    items.select_nth_unstable_by(count / 2, |a, b| a.0[axis].total_cmp(&b.0[axis]));

    let (first, second) = items.split_at_mut(count / 2);
    let (first_boxes, second_boxes) = descendants.split_at_mut(descendants.len() / 2);
    if count > MAX_SERIAL_ITEMS {
        rayon::join(|| build(first, first_boxes, bounds), || build(second, second_boxes, bounds));
    } else {
        build(first, first_boxes, bounds);
        build(second, second_boxes, bounds);
    }
    *parent = first_boxes[0].union(second_boxes[0]);
}

fn refit(items: &[u32], boxes: &mut [Aabb], bounds: &impl Fn(u32) -> Option<Aabb>) -> Option<Aabb> {
    let (parent, descendants) = boxes.split_first_mut()?;
    *parent = if descendants.is_empty() {
        items.iter().try_fold(Aabb::EMPTY, |all, &item| Some(all.union(bounds(item)?)))?
    } else {
        let (first, second) = items.split_at(items.len() / 2);
        let (first_boxes, second_boxes) = descendants.split_at_mut(descendants.len() / 2);
        refit(first, first_boxes, bounds)?.union(refit(second, second_boxes, bounds)?)
    };
    Some(*parent)
}
