//! A bounding volume hierarchy, over the elements of a surface or over the parts of a scene.

use glam::{DAffine3, DVec3, Vec3};

const LEAF: usize = 6;
/// A smaller branch is built by one task.
const SERIAL: usize = 1 << 14;

/// An axis-aligned box, as it is stored.
#[derive(Clone, Copy)]
pub(crate) struct Aabb {
    min: Vec3,
    max: Vec3,
}

/// An axis-aligned box, as it is tested.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) centre: DVec3,
    /// Half of each side.
    pub(crate) half: DVec3,
}

/// Each branch halves its items. Its box comes first, then those of its first half, then those of its second.
pub(crate) struct Tree {
    items: Vec<u32>,
    boxes: Vec<Aabb>,
}

#[derive(Clone, Copy)]
struct Branch<'a> {
    items: &'a [u32],
    boxes: &'a [Aabb],
}

impl Aabb {
    const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub(crate) fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, point| all.union(Self { min: point, max: point }))
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(crate) fn extent(&self) -> Extent {
        let [min, max] = [self.min.as_dvec3(), self.max.as_dvec3()];
        Extent { centre: (min + max) * 0.5, half: (max - min) * 0.5 }
    }
}

impl Extent {
    /// The box around this one, once it is transformed (Arvo, "Transforming Axis-Aligned Bounding Boxes", 1990).
    pub(crate) fn transformed(self, matrix: &DAffine3) -> Self {
        Self { centre: matrix.transform_point3(self.centre), half: matrix.matrix3.abs() * self.half }
    }

    pub(crate) fn squared_distance(self, point: DVec3) -> f64 {
        ((self.centre - point).abs() - self.half).max(DVec3::ZERO).length_squared()
    }

    /// Whether it meets the box around the origin that has these half sides.
    pub(crate) fn meets(self, half: DVec3) -> bool {
        self.centre.abs().cmple(self.half + half).all()
    }

    /// None if floats cannot hold it.
    pub(crate) fn to_aabb(self) -> Option<Aabb> {
        let min = (self.centre - self.half).as_vec3().map(f32::next_down);
        let max = (self.centre + self.half).as_vec3().map(f32::next_up);
        (min.is_finite() && max.is_finite()).then_some(Aabb { min, max })
    }
}

impl Tree {
    /// Holds the numbers below `count` that have `bounds`.
    pub(crate) fn new(count: usize, bounds: impl Fn(u32) -> Option<Aabb> + Sync) -> Self {
        let with_centre = |item: u32| bounds(item).map(|Aabb { min, max }| (min * 0.5 + max * 0.5, item));
        let mut items = Vec::with_capacity(count);
        items.extend((0..count as u32).filter_map(with_centre));
        let mut boxes = vec![Aabb::EMPTY; 2 * items.len().div_ceil(LEAF).next_power_of_two() - 1];
        build(&mut items, &mut boxes, &bounds);
        Self { items: items.iter().map(|&(_, item)| item).collect(), boxes }
    }

    fn root(&self) -> Option<Branch<'_>> {
        (!self.items.is_empty()).then_some(Branch { items: &self.items, boxes: &self.boxes })
    }

    /// The box around all items, if there are any.
    pub(crate) fn extent(&self) -> Option<Extent> {
        self.root().map(Branch::extent)
    }

    /// Branch and bound. `improve` gets an item and the least value so far, and returns the new least value. No item in
    /// a box has a value below the box's `bound`.
    pub(crate) fn minimize(
        &self,
        best: f64,
        bound: &impl Fn(Extent) -> f64,
        improve: &impl Fn(u32, f64) -> f64,
    ) -> f64 {
        self.root().filter(|root| bound(root.extent()) < best).map_or(best, |root| root.minimize(best, bound, improve))
    }

    /// Visits the items of each leaf that it `enters`, along with all the boxes above that leaf.
    pub(crate) fn visit(&self, enters: &impl Fn(Extent) -> bool, visit: &mut impl FnMut(u32)) {
        self.root().into_iter().for_each(|root| root.visit(enters, visit));
    }
}

impl Branch<'_> {
    fn extent(self) -> Extent {
        self.boxes[0].extent()
    }

    /// None for a leaf.
    fn halves(self) -> Option<[Self; 2]> {
        let items = self.items.split_at(self.items.len() / 2);
        let boxes = self.boxes[1..].split_at(self.boxes.len() / 2);
        (self.boxes.len() > 1)
            .then_some([Self { items: items.0, boxes: boxes.0 }, Self { items: items.1, boxes: boxes.1 }])
    }

    fn minimize(self, best: f64, bound: &impl Fn(Extent) -> f64, improve: &impl Fn(u32, f64) -> f64) -> f64 {
        let Some(halves) = self.halves() else {
            return self.items.iter().fold(best, |best, &item| improve(item, best));
        };
        let [a, b] = halves.map(|half| (bound(half.extent()), half));
        let descend = |best: f64, (least, half): (f64, Self)| {
            if least < best { half.minimize(best, bound, improve) } else { best }
        };
        if a.0 <= b.0 { [a, b] } else { [b, a] }.into_iter().fold(best, descend)
    }

    fn visit(self, enters: &impl Fn(Extent) -> bool, visit: &mut impl FnMut(u32)) {
        if enters(self.extent()) {
            match self.halves() {
                Some(halves) => halves.into_iter().for_each(|half| half.visit(enters, visit)),
                None => self.items.iter().copied().for_each(visit),
            }
        }
    }
}

/// Each item comes with its centre.
fn build(items: &mut [(Vec3, u32)], boxes: &mut [Aabb], bounds: &(impl Fn(u32) -> Option<Aabb> + Sync)) {
    let Some((own, below)) = boxes.split_first_mut() else { return };
    if below.is_empty() {
        *own = items.iter().filter_map(|&(_, item)| bounds(item)).fold(Aabb::EMPTY, Aabb::union);
        return;
    }
    let Aabb { min, max } = Aabb::around(items.iter().map(|&(centre, _)| centre));
    let axis = (max - min).max_position();
    let count = items.len();
    items.select_nth_unstable_by(count / 2, |a, b| a.0[axis].total_cmp(&b.0[axis]));

    let (first, second) = items.split_at_mut(count / 2);
    let (first_boxes, second_boxes) = below.split_at_mut(below.len() / 2);
    if count > SERIAL {
        rayon::join(|| build(first, first_boxes, bounds), || build(second, second_boxes, bounds));
    } else {
        build(first, first_boxes, bounds);
        build(second, second_boxes, bounds);
    }
    *own = first_boxes[0].union(second_boxes[0]);
}
