//! Bounding spheres.

use glam::Vec3;

use super::ball::{self, Cloud};

/// Covers the rounding of a distance, both here and where it is checked.
const SLACK: f32 = 1.0 + 8.0 * f32::EPSILON;

/// A bound around some geometry.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "plain geometry")]
pub struct Sphere {
    pub centre: [f32; 3],
    pub radius: f32,
}

impl Sphere {
    /// Nearly the smallest sphere that holds the points.
    pub fn around_points(points: &[[f32; 3]]) -> Self {
        Self::around(points.iter().copied())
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

    pub(crate) fn around(points: impl Iterator<Item = [f32; 3]>) -> Self {
        let cloud = Cloud::new(points.map(Vec3::from).filter(|point| point.is_finite()));
        let (centre, squared_radius) = cloud.centre().unwrap_or_default();
        let is_exact = (1e-30..1e30).contains(&squared_radius);
        let radius = if is_exact { squared_radius.sqrt() } else { cloud.wide_reach(centre) };
        Self { centre: centre.into(), radius: radius * SLACK }
    }
}
