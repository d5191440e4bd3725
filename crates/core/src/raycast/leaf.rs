//! Tests four triangles at a time.

use std::array::from_fn;

use glam::{Vec3A, Vec4};

use super::{Hit, Ray, lanes};
use crate::unfused::Unfused;

/// Triangles are widened by this much in barycentric coordinates, so that no ray slips between two of them.
const EDGE_SLACK: f32 = 1e-5;

/// Four vectors, with each coordinate in one register.
type Quad = [Vec4; 3];

/// Up to four triangles. The unused lanes have no area.
pub(super) struct Leaf {
    first_corners: Quad,
    edges: [Quad; 2],
    triangles: [u32; 4],
    count: usize,
}

impl Leaf {
    pub(super) const CAPACITY: usize = 4;

    pub(super) fn new(triangles: impl Iterator<Item = (u32, [Vec3A; 3])>) -> Self {
        let zero = [Vec4::ZERO; 3];
        let mut leaf = Self { first_corners: zero, edges: [zero; 2], triangles: [0; 4], count: 0 };
        for (lane, (triangle, [a, b, c])) in triangles.enumerate() {
            for axis in 0..3 {
                leaf.first_corners[axis][lane] = a[axis];
                leaf.edges[0][axis][lane] = b[axis] - a[axis];
                leaf.edges[1][axis][lane] = c[axis] - a[axis];
            }
            leaf.triangles[lane] = triangle;
            leaf.count += 1;
        }
        leaf
    }

    /// Intersects a ray as Möller and Trumbore do in "Fast, Minimum Storage Ray/Triangle Intersection" (1997).
    #[inline]
    pub(super) fn intersections<'a>(&'a self, ray: &Ray, limit: f32) -> impl Iterator<Item = Hit> + use<'a> {
        let direction = ray.direction.to_array().map(Vec4::splat);
        let offset = from_fn(|axis| ray.origin[axis] - self.first_corners[axis]);
        let p = cross(direction, self.edges[1]);
        let q = cross(offset, self.edges[0]);
        let determinant = dot(self.edges[0], p);
        // A triangle without area gives infinities or NaN, which fail a comparison.
        let inverse = Vec4::ONE / determinant;
        let [u, v, distance] = [dot(offset, p), dot(direction, q), dot(self.edges[1], q)].map(|value| value * inverse);
        let slack = Vec4::splat(EDGE_SLACK);
        let is_inside = u.cmpge(-slack) & v.cmpge(-slack) & (u + v).cmple(slack + 1.0);
        let is_hit = is_inside & distance.cmpge(Vec4::ZERO) & distance.cmple(Vec4::splat(limit));
        lanes(is_hit.bitmask()).map(move |lane| Hit {
            triangle: self.triangles[lane],
            weights: [1.0 - u[lane] - v[lane], u[lane], v[lane]],
            distance: distance[lane],
            is_front: determinant[lane] > 0.0,
        })
    }

    /// Returns the nearest point of each triangle.
    pub(super) fn nearest_points(&self, point: Vec3A) -> impl Iterator<Item = Hit> {
        (0..self.count).map(move |lane| {
            let vector = |quad: &Quad| Vec3A::from_array(quad.map(|coordinates| coordinates[lane]));
            let [to_b, to_c] = self.edges.each_ref().map(vector);
            let offset = point - vector(&self.first_corners);
            let weights = weights_nearest_origin([-offset, to_b - offset, to_c - offset]);
            Hit {
                triangle: self.triangles[lane],
                weights,
                distance: offset.distance(to_b * weights[1] + to_c * weights[2]),
                is_front: offset.dot(to_b.unfused_cross(to_c)) >= 0.0,
            }
        })
    }
}

/// Returns the barycentric coordinates of the point of a triangle that is nearest to `point`.
///
/// ```
/// let triangle = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 2.0, 0.0]];
/// assert_eq!(gltfpack_core::raycast::nearest_weights(triangle, [1.0, -3.0, 5.0]), [0.5, 0.5, 0.0]);
/// ```
pub fn nearest_weights(corners: [[f32; 3]; 3], point: [f32; 3]) -> [f32; 3] {
    weights_nearest_origin(corners.map(|corner| Vec3A::from(corner) - Vec3A::from(point)))
}

#[inline]
fn weights_nearest_origin([a, b, c]: [Vec3A; 3]) -> [f32; 3] {
    let normal = (b - a).unfused_cross(c - a);
    let areas = Vec3A::new(
        b.unfused_cross(c - b).dot(normal),
        c.unfused_cross(a - c).dot(normal),
        a.unfused_cross(b - a).dot(normal),
    );
    if areas.cmpge(Vec3A::ZERO).all() && areas.element_sum().is_normal() {
        return (areas / areas.element_sum()).into();
    }
    let on_edge = |start: usize, from: Vec3A, to: Vec3A| {
        let along = (-from.dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        let mut weights = [1.0 - along, along, 0.0];
        weights.rotate_right(start);
        ((from + (to - from) * along).length_squared(), weights)
    };
    let nearer = |best: (f32, [f32; 3]), other: (f32, [f32; 3])| if other.0 < best.0 { other } else { best };
    nearer(nearer(on_edge(0, a, b), on_edge(1, b, c)), on_edge(2, c, a)).1
}

#[inline]
fn cross([ax, ay, az]: Quad, [bx, by, bz]: Quad) -> Quad {
    [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]
}

#[inline]
fn dot(a: Quad, b: Quad) -> Vec4 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
