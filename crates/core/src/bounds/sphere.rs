//! Bounding spheres.

use glam::Vec3;

use super::ball::{self, Cloud};
use crate::{Index, Vectors, index};

/// Covers the rounding of a distance, both here and where it is checked.
const SLACK: f32 = 1.0 + 8.0 * f32::EPSILON;

/// A bound around some geometry.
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
#[allow(missing_docs, reason = "plain geometry")]
pub struct Sphere {
    pub centre: [f32; 3],
    pub radius: f32,
}

impl Sphere {
    /// Nearly the smallest sphere that holds the points.
    pub fn around_points<'a>(points: impl Into<Vectors<'a, 3>>) -> Self {
        Self::around_all(points.into())
    }

    /// Nearly the smallest sphere that holds the vertices that `indices` name.
    ///
    /// # Panics
    /// If an index is out of range.
    pub fn around_triangles<'a>(indices: &[impl Index], positions: impl Into<Vectors<'a, 3>>) -> Self {
        Self::around_some(&index::widen(indices), positions.into())
    }

    /// Nearly the smallest sphere that holds the spheres.
    pub fn around_spheres(spheres: &[Self]) -> Self {
        let is_sound =
            |sphere: &&Self| Vec3::from(sphere.centre).is_finite() && (0.0..=f32::MAX).contains(&sphere.radius);
        let sound = spheres.iter().filter(is_sound);
        let Some(first) = sound.clone().next() else { return Self::default() };
        let farthest = |from: Vec3| {
            let reaches = sound.clone().map(|sphere| (from.distance(sphere.centre.into()) + sphere.radius, sphere));
            reaches.fold((0.0, first), |best, next| if next.0 > best.0 { next } else { best })
        };
        let (centre, _) = ball::centre(first.centre.into(), |from| {
            let Self { centre, radius } = *farthest(from).1;
            Vec3::from(centre) + (Vec3::from(centre) - from).normalize_or(Vec3::X) * radius
        });
        // In doubles, since the square of a distance may be too large or too small for a float.
        let distance = |sphere: &Self| centre.as_dvec3().distance(Vec3::from(sphere.centre).as_dvec3()) as f32;
        let radius = sound.clone().map(|sphere| distance(sphere) + sphere.radius).fold(0.0, f32::max);
        Self { centre: centre.into(), radius: radius * SLACK }
    }

    fn around_all(points: Vectors<3>) -> Self {
        Self::around(points.iter())
    }

    pub(crate) fn around_some(vertices: &[u32], positions: Vectors<3>) -> Self {
        Self::around(vertices.iter().map(|&vertex| positions.get(vertex)))
    }

    pub(crate) fn around(points: impl Iterator<Item = [f32; 3]>) -> Self {
        let cloud = Cloud::new(points.map(Vec3::from).filter(|point| point.is_finite()));
        let (centre, squared_radius) = cloud.centre().unwrap_or_default();
        let is_exact = (1e-30..1e30).contains(&squared_radius);
        let radius = if is_exact { squared_radius.sqrt() } else { cloud.wide_reach(centre) };
        Self { centre: centre.into(), radius: radius * SLACK }
    }
}
