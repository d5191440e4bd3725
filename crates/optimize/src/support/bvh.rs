//! A bounding volume hierarchy over boxes.

use std::ops::ControlFlow;

use glam::Vec3A;
use gltfpack_core::order;

/// Each node has this many children.
const ARITY: usize = 4;

/// An axis-aligned bounding box in single precision.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aabb {
    pub(crate) min: Vec3A,
    pub(crate) max: Vec3A,
}

impl Aabb {
    pub(crate) const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    pub(crate) fn at(point: Vec3A) -> Self {
        Self { min: point, max: point }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(crate) fn padded(self, padding: f32) -> Self {
        Self { min: self.min - padding, max: self.max + padding }
    }

    /// Returns the length of the longest side.
    pub(crate) fn extent(&self) -> f32 {
        (self.max - self.min).max_element()
    }

    /// Returns a class within which the extents of boxes differ by a factor of less than eight.
    fn size_class(&self) -> u8 {
        (self.extent().to_bits() >> (f32::MANTISSA_DIGITS - 1)) as u8 / 3
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }
}

/// A bounding volume hierarchy: a complete tree over boxes that are sorted by size class, and then along a Morton
/// curve.
pub(crate) struct Bvh<T> {
    items: Vec<T>,
    /// The first level holds the box of each item, and the last holds the root.
    levels: Vec<Vec<Aabb>>,
}

impl<T: Copy> Bvh<T> {
    pub(crate) fn new(entries: &[(Aabb, T)]) -> Self {
        let centres = Vec::from_iter(entries.iter().map(|(aabb, _)| aabb.min.midpoint(aabb.max).to_array()));
        let mut sorted = order::points_spatially(&centres).sources().to_vec();
        // One large box among small ones would widen all their ancestors.
        let size_classes = Vec::from_iter(entries.iter().map(|(aabb, _)| aabb.size_class()));
        sorted.sort_by_key(|&source| size_classes[source as usize]);
        let (boxes, items) = sorted.into_iter().map(|source| entries[source as usize]).unzip();
        let parent = |children: &[Aabb]| children.iter().copied().fold(Aabb::EMPTY, Aabb::union);
        let parent_level = |level: &Vec<Aabb>| (level.len() > 1).then(|| level.chunks(ARITY).map(parent).collect());
        Self { items, levels: std::iter::successors(Some(boxes), parent_level).collect() }
    }

    /// Visits each item whose box overlaps `query`. It stops after entering `budget` nodes, which bounds the time where
    /// many boxes coincide.
    pub(crate) fn visit_overlapping(&self, query: &Aabb, mut budget: usize, mut visit: impl FnMut(T)) {
        _ = self.descend(self.levels.len() - 1, 0, query, &mut budget, &mut visit);
    }

    fn descend(
        &self,
        level: usize,
        first: usize,
        query: &Aabb,
        budget: &mut usize,
        visit: &mut impl FnMut(T),
    ) -> ControlFlow<()> {
        for (node, aabb) in (first..).zip(self.levels[level][first..].iter().take(ARITY)) {
            if !aabb.overlaps(query) {
                continue;
            }
            let Some(remaining) = budget.checked_sub(1) else { return ControlFlow::Break(()) };
            *budget = remaining;
            match level {
                0 => visit(self.items[node]),
                _ => self.descend(level - 1, node * ARITY, query, budget, visit)?,
            }
        }
        ControlFlow::Continue(())
    }
}

#[test]
fn finds_what_a_linear_search_finds() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut random_box = || Aabb::at(Vec3A::from_array([(); 3].map(|()| random.f32()))).padded(random.f32() * 0.1);
    for count in [0, 1, 4, 5, 1000] {
        let entries = Vec::from_iter((0..count).map(|item| (random_box(), item)));
        let bvh = Bvh::new(&entries);
        for query in [(); 20].map(|()| random_box()) {
            let mut visited = Vec::new();
            bvh.visit_overlapping(&query, usize::MAX, |item| visited.push(item));
            visited.sort_unstable();
            let expected = entries.iter().filter(|(aabb, _)| aabb.overlaps(&query)).map(|&(_, item)| item);
            assert_eq!(visited, Vec::from_iter(expected));
        }
    }
}
