//! Casts rays at triangles, and finds the nearest point on them.
//!
//! ```
//! use gltfpack_core::raycast::{Bvh, Ray};
//!
//! let bvh = Bvh::new(&[0u16, 1, 2], &[[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]]);
//! let ray = Ray::new([1.0, 2.0, 3.0], [0.0, 0.0, -1.0], f32::INFINITY);
//! let hit = bvh.first_hit(&ray, |_| true).unwrap();
//! assert_eq!((hit.distance, hit.weights, hit.is_front), (3.0, [0.25, 0.25, 0.5], true));
//! assert_eq!(bvh.nearest([-3.0, 0.0, 4.0], f32::INFINITY, |_| true).unwrap().distance, 5.0);
//! ```

mod build;
mod leaf;

use glam::{Vec3A, Vec4};

use crate::{Index, Vectors, index, mesh};
use leaf::Leaf;
pub use leaf::nearest_weights;

/// A box is entered this ratio early, so that rounding cannot make a ray miss a flat one.
const BOX_SLACK: f32 = 1.0 - 1e-5;
/// A direction's components count as at least this large, which keeps their inverses finite.
const MIN_COMPONENT: f32 = 1e-20;

/// A line segment or a half-line.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    origin: Vec3A,
    direction: Vec3A,
    length: f32,
}

impl Ray {
    /// Creates a ray. Its `length`, and the distance of each hit, are multiples of `direction`.
    pub fn new(origin: impl Into<[f32; 3]>, direction: impl Into<[f32; 3]>, length: f32) -> Self {
        Self { origin: origin.into().into(), direction: direction.into().into(), length }
    }
}

/// A point on a triangle that a query has found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The index of the triangle in the list.
    pub triangle: u32,
    /// The barycentric coordinates of the point.
    pub weights: [f32; 3],
    /// The distance of the point from the origin of the query.
    pub distance: f32,
    /// This is true if the triangle is counter-clockwise as seen from the origin.
    pub is_front: bool,
}

/// A bounding volume hierarchy over a copy of some triangles. Any number of threads may query it.
pub struct Bvh(Node);

enum Node {
    Empty,
    Leaf(Box<Leaf>),
    Branch(Box<Branch>),
}

/// Four children, with each coordinate of their boxes in one vector.
struct Branch {
    min: [Vec4; 3],
    max: [Vec4; 3],
    children: [Node; 4],
}

/// The state of a search for the accepted hit with the least distance.
struct Search<F> {
    accept: F,
    limit: f32,
    best: Option<Hit>,
    ends_at_once: bool,
}

impl Bvh {
    /// Builds the hierarchy by the surface area heuristic. Triangles with a non-finite coordinate are left out.
    ///
    /// # Panics
    /// Panics if `indices` is not a triangle list over `positions`.
    pub fn new<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>) -> Self {
        Self(build::tree(mesh::triangles(&index::widen(indices)), &positions.into().packed()))
    }

    /// Returns the first hit along a ray for which `accept` is true. It is called for hits in no particular order.
    pub fn first_hit(&self, ray: &Ray, accept: impl FnMut(&Hit) -> bool) -> Option<Hit> {
        self.cast(ray, accept, false)
    }

    /// Returns whether a ray has any hit for which `accept` is true. This is faster than finding the first.
    pub fn is_blocked(&self, ray: &Ray, accept: impl FnMut(&Hit) -> bool) -> bool {
        self.cast(ray, accept, true).is_some()
    }

    /// Returns the nearest point within `radius` for which `accept` is true. Each triangle offers only its nearest point.
    pub fn nearest(&self, point: impl Into<[f32; 3]>, radius: f32, accept: impl FnMut(&Hit) -> bool) -> Option<Hit> {
        let point = Vec3A::from(point.into());
        let distances = |Branch { min, max, .. }: &Branch| {
            let gap = |axis: usize| (min[axis] - point[axis]).max(point[axis] - max[axis]).max(Vec4::ZERO);
            (gap(0) * gap(0) + gap(1) * gap(1) + gap(2) * gap(2)).map(f32::sqrt)
        };
        let mut search = Search { accept, limit: radius.min(f32::MAX), best: None, ends_at_once: false };
        search.visit(&self.0, &distances, &|leaf, _| leaf.nearest_points(point));
        search.best
    }

    fn cast(&self, ray: &Ray, accept: impl FnMut(&Hit) -> bool, ends_at_once: bool) -> Option<Hit> {
        let inverse = ray.direction.abs().max(Vec3A::splat(MIN_COMPONENT)).copysign(ray.direction).recip();
        let entries = |Branch { min, max, .. }: &Branch| {
            let mut entry = Vec4::ZERO;
            let mut exit = Vec4::MAX;
            for axis in 0..3 {
                let [near, far] = if inverse[axis] < 0.0 { [max, min] } else { [min, max] };
                entry = entry.max((near[axis] - ray.origin[axis]) * inverse[axis]);
                exit = exit.min((far[axis] - ray.origin[axis]) * inverse[axis]);
            }
            entry *= BOX_SLACK;
            Vec4::select(entry.cmple(exit), entry, Vec4::INFINITY)
        };
        let mut search = Search { accept, limit: ray.length.min(f32::MAX), best: None, ends_at_once };
        search.visit(&self.0, &entries, &|leaf, limit| leaf.intersections(ray, limit));
        search.best
    }
}

impl<F: FnMut(&Hit) -> bool> Search<F> {
    /// Visits the nearest children first, since a hit there rules out the others.
    fn visit<'a, H: Iterator<Item = Hit>>(
        &mut self,
        node: &'a Node,
        distances: &impl Fn(&Branch) -> Vec4,
        hits: &impl Fn(&'a Leaf, f32) -> H,
    ) {
        match node {
            Node::Empty => {}
            Node::Leaf(leaf) => {
                for hit in hits(leaf, self.limit) {
                    if hit.distance <= self.limit && (self.accept)(&hit) {
                        self.limit = if self.ends_at_once { f32::NEG_INFINITY } else { hit.distance };
                        self.best = Some(hit);
                    }
                }
            }
            Node::Branch(branch) => {
                let to_children = distances(branch);
                let mut pending = to_children.cmple(Vec4::splat(self.limit)).bitmask();
                let nearer = |a: usize, b: usize| if to_children[b] < to_children[a] { b } else { a };
                while let Some(child) = lanes(pending).reduce(nearer).filter(|&child| to_children[child] <= self.limit)
                {
                    pending &= !(1 << child);
                    self.visit(&branch.children[child], distances, hits);
                }
            }
        }
    }
}

/// Iterates over the set bits of a mask.
#[inline]
fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}
