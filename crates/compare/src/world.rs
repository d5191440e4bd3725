//! The instances of a scene in one pose, and spatial queries on their faces.

use std::cell::Cell;

use glam::{DAffine3, DMat3, DVec3};

use crate::bvh::{Bvh, CentredBox};
use crate::instance::{Face, Instance, length_and_width};
use crate::primitive::Topology;

/// A triangle is an invisible sliver if it is at least this long and at most this wide, as ratios of the diagonal.
const SLIVER_LENGTH: f64 = 1e-3;
const SLIVER_WIDTH: f64 = 1e-4;
/// A search for the nearest face ends at one this near, since a far outlier brings all others closer together than that.
const NEGLIGIBLE: f64 = 1e-9;
/// Up to this many faces are tried for each sample, in search of a wanted one.
const MAX_TRIES: usize = 64;

/// Instances with a top-level BVH over their boxes. Each instance's surface has its own BVH.
pub(crate) struct InstanceGroup<'a> {
    pub(crate) instances: Vec<Instance<'a>>,
    bvh: Bvh,
}

/// The groups of instances that make up a scene, or a part of it.
#[derive(Clone, Copy)]
pub(crate) struct World<'a>(pub(crate) &'a [&'a InstanceGroup<'a>]);

impl<'a> InstanceGroup<'a> {
    pub(crate) fn new(instances: Vec<Instance<'a>>) -> Self {
        Self { bvh: Bvh::new(instances.len(), |instance| instances[instance as usize].bounds()), instances }
    }
}

impl<'a> World<'a> {
    /// Returns the instances that draw something.
    pub(crate) fn instances(self) -> impl Iterator<Item = &'a Instance<'a>> {
        self.0.iter().flat_map(|group| &group.instances).filter(|instance| instance.bounds().is_some())
    }

    /// Runs [`Bvh::minimize`] over the instances of all groups.
    fn minimize(
        self,
        best: f64,
        bound: &impl Fn(CentredBox) -> f64,
        improve: impl Fn(&'a Instance<'a>, f64) -> f64,
    ) -> f64 {
        self.0.iter().fold(best, |best, InstanceGroup { instances, bvh }| {
            bvh.minimize(best, bound, &|instance, best| improve(&instances[instance as usize], best))
        })
    }

    /// Returns the smallest coordinate of any vertex along a direction, or infinity if the world is empty.
    pub(crate) fn min_along(self, direction: DVec3) -> f64 {
        let bound = |direction: DVec3, CentredBox { centre, half }: CentredBox| {
            direction.dot(centre) - direction.abs().dot(half)
        };
        self.minimize(f64::INFINITY, &|extent| bound(direction, extent), |instance, best| {
            let local = instance.matrix.matrix3.transpose() * direction;
            let offset = direction.dot(instance.matrix.translation);
            let improve = |element: u32, best: f64| {
                let corners = Face { instance, element }.transformed_corners(&DAffine3::IDENTITY);
                corners.into_iter().fold(best, |best, corner| best.min(local.dot(corner) + offset))
            };
            instance.surface.bvh.minimize(best, &|extent| bound(local, extent) + offset, &improve)
        })
    }

    /// Returns the diagonal of the bounding box, or zero if the world is empty.
    pub(crate) fn diagonal(self) -> f64 {
        DVec3::from(DVec3::AXES.map(|axis| -self.min_along(-axis) - self.min_along(axis))).max(DVec3::ZERO).length()
    }

    /// Returns the nearest face that `accept` allows and its distance, if there is one within `max_distance`.
    pub(crate) fn nearest(
        self,
        point: DVec3,
        max_distance: f64,
        accept: impl Fn(Face) -> bool,
    ) -> Option<(Face<'a>, f64)> {
        let nearest = Cell::new(None);
        let squared =
            self.minimize(max_distance * max_distance, &|extent| extent.squared_distance(point), |instance, best| {
                if instance
                    .surface
                    .bvh
                    .extent()
                    .is_none_or(|bounds| bounds.transformed(&instance.matrix).squared_distance(point) >= best)
                {
                    return best;
                }
                // The boxes of an instance stay tight when they are measured along its own axes.
                let to_axes = DAffine3::from_mat3(orthonormal_axes(&instance.matrix.matrix3).transpose());
                let matrix = to_axes * DAffine3 { translation: instance.matrix.translation - point, ..instance.matrix };
                let improve = |element: u32, best: f64| {
                    let face = Face { instance, element };
                    let corners @ [a, b, c] = face.transformed_corners(&matrix);
                    if a.min(b).min(c).max(-a.max(b).max(c)).max(DVec3::ZERO).length_squared() >= best {
                        return best;
                    }
                    let closer = Some(squared_distance(corners)).filter(|&squared| squared < best && accept(face));
                    closer.inspect(|_| nearest.set(Some(face))).unwrap_or(best)
                };
                instance.surface.bvh.minimize(
                    best,
                    &|extent| extent.transformed(&matrix).squared_distance(DVec3::ZERO) + NEGLIGIBLE.powi(2),
                    &improve,
                )
            });
        nearest.get().map(|face| (face, squared.sqrt()))
    }

    /// Visits the faces in the boxes that `enters` accepts. The boxes and each face's corners are transformed by
    /// `frame`.
    pub(crate) fn visit(
        self,
        frame: &DAffine3,
        enters: impl Fn(CentredBox) -> bool,
        visit: impl FnMut(Face<'a>, [DVec3; 3]),
    ) {
        self.visit_some(|_| true, frame, enters, visit);
    }

    /// Does the same as [`World::visit`] for the instances that are wanted.
    pub(crate) fn visit_some(
        self,
        is_wanted: impl Fn(&Instance) -> bool,
        frame: &DAffine3,
        enters: impl Fn(CentredBox) -> bool,
        mut visit: impl FnMut(Face<'a>, [DVec3; 3]),
    ) {
        for InstanceGroup { instances, bvh } in self.0 {
            bvh.visit(&|extent| enters(extent.transformed(frame)), &mut |instance| {
                let instance = &instances[instance as usize];
                if !is_wanted(instance) {
                    return;
                }
                let matrix = *frame * instance.matrix;
                instance.surface.bvh.visit(&|extent| enters(extent.transformed(&matrix)), &mut |element| {
                    let face = Face { instance, element };
                    visit(face, face.transformed_corners(&matrix));
                });
            });
        }
    }

    /// Returns about `count` faces that are large enough to be seen.
    pub(crate) fn sample_visible_faces(self, diagonal: f64, count: usize) -> Vec<Face<'a>> {
        let is_visible = |face: &Face| {
            let corners = face.corners();
            let (length, width) = length_and_width(corners);
            let is_sliver = length >= SLIVER_LENGTH * diagonal && width <= SLIVER_WIDTH * diagonal;
            corners.iter().all(|corner| corner.is_finite())
                && match face.instance.primitive.topology {
                    Topology::Point => true,
                    Topology::Line => length > 0.0,
                    Topology::Triangle => width > 0.0 && !is_sliver,
                }
        };
        self.sample_faces(count, is_visible)
    }

    /// Returns about `count` wanted faces, with some from every instance so that no small one is missed.
    pub(crate) fn sample_faces(self, count: usize, is_wanted: impl Fn(&Face) -> bool + Copy) -> Vec<Face<'a>> {
        let stride =
            self.instances().map(|instance| instance.primitive.indices.len()).sum::<usize>().div_ceil(count).max(1);
        let of_instance = |(number, instance): (usize, &'a Instance<'a>)| {
            let count = instance.primitive.indices.len();
            (0..count).step_by(stride).filter_map(move |start| {
                // Each instance of a primitive starts at a different face.
                let len = stride.min(count - start);
                let step = len.div_ceil(MAX_TRIES);
                let elements = (0..len).step_by(step).map(|at| (start + (number + at) % len) as u32);
                elements.map(|element| Face { instance, element }).find(is_wanted)
            })
        };
        self.instances().enumerate().flat_map(of_instance).collect()
    }
}

/// Returns a rotation whose first two axes follow those of `matrix`.
fn orthonormal_axes(matrix: &DMat3) -> DMat3 {
    let x = matrix.x_axis.normalize_or(DVec3::X);
    let z = x.cross(matrix.y_axis.normalize_or_zero());
    let z = if z.length_squared() > 1e-6 { z.normalize() } else { x.any_orthonormal_vector() };
    DMat3::from_cols(x, z.cross(x), z)
}

/// Returns the squared distance from the origin to a triangle.
fn squared_distance([a, b, c]: [DVec3; 3]) -> f64 {
    let normal = (b - a).cross(c - a);
    let edges = [(a, b), (b, c), (c, a)];
    if edges.iter().all(|(from, to)| from.cross(*to).dot(normal) > 0.0) {
        return a.dot(normal).powi(2) / normal.length_squared();
    }
    let nearest = edges.map(|(from, to)| {
        let along = from.dot(from - to) / from.distance_squared(to).max(f64::MIN_POSITIVE);
        from.lerp(to, along.clamp(0.0, 1.0)).length_squared()
    });
    nearest[0].min(nearest[1]).min(nearest[2])
}
