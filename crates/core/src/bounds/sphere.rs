//! Bounding spheres.

use glam::Vec3;

use super::ball::{self, PointSet};
use crate::{Index, Vectors, index};

/// This factor covers the rounding of a distance, both here and where the caller tests it.
const SLACK: f32 = 1.0 + 8.0 * f32::EPSILON;

/// A bounding sphere.
///
/// ```
/// use gltfpack_core::bounds::Sphere;
///
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let spheres = [[0u16, 1, 2], [0, 2, 3]].map(|triangle| Sphere::around_triangles(&triangle, &positions));
/// assert!((Sphere::around_points(&positions).radius - 0.707).abs() < 0.01);
/// assert!(Sphere::around_spheres(&spheres).radius < 0.72);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sphere {
    /// The centre of the sphere.
    pub centre: [f32; 3],
    /// The radius of the sphere, in the units of the positions.
    pub radius: f32,
}

impl Sphere {
    /// Returns nearly the smallest sphere that contains the points.
    pub fn around_points<'a>(points: impl Into<Vectors<'a, 3>>) -> Self {
        Self::around_vectors(points.into())
    }

    /// Returns nearly the smallest sphere that contains the vertices that `indices` refers to.
    ///
    /// # Panics
    /// Panics if an index is out of range.
    pub fn around_triangles<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>) -> Self {
        Self::around_indexed(&index::widen(indices), positions.into())
    }

    /// Returns nearly the smallest sphere that contains the spheres.
    pub fn around_spheres(spheres: &[Self]) -> Self {
        let is_valid =
            |sphere: &&Self| Vec3::from(sphere.centre).is_finite() && (0.0..=f32::MAX).contains(&sphere.radius);
        let valid = spheres.iter().filter(is_valid);
        let Some(first) = valid.clone().next() else { return Self::default() };
        let farthest = |from: Vec3| {
            let distances = valid.clone().map(|sphere| (from.distance(sphere.centre.into()) + sphere.radius, sphere));
            distances.fold((0.0, first), |best, next| if next.0 > best.0 { next } else { best })
        };
        let (centre, _) = ball::centre(first.centre.into(), |from| {
            let Self { centre, radius } = *farthest(from).1;
            Vec3::from(centre) + (Vec3::from(centre) - from).normalize_or(Vec3::X) * radius
        });
        // The distance is taken in double precision, because its square may overflow or underflow an `f32`.
        let distance = |sphere: &Self| centre.as_dvec3().distance(Vec3::from(sphere.centre).as_dvec3()) as f32;
        let radius = valid.clone().map(|sphere| distance(sphere) + sphere.radius).fold(0.0, f32::max);
        Self { centre: centre.into(), radius: radius * SLACK }
    }

    fn around_vectors(points: Vectors<3>) -> Self {
        Self::around(points.iter())
    }

    pub(crate) fn around_indexed(vertices: &[u32], positions: Vectors<3>) -> Self {
        Self::around(vertices.iter().map(|&vertex| positions.get(vertex)))
    }

    pub(crate) fn around(points: impl Iterator<Item = [f32; 3]>) -> Self {
        let point_set = PointSet::new(points.map(Vec3::from).filter(|point| point.is_finite()));
        let (centre, squared_radius) = point_set.centre().unwrap_or_default();
        let is_exact = (1e-30..1e30).contains(&squared_radius);
        let radius = if is_exact { squared_radius.sqrt() } else { point_set.max_distance_f64(centre) };
        Self { centre: centre.into(), radius: radius * SLACK }
    }
}
