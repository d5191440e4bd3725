//! Positions, spheres and cones in TGX's integers.
//!
//! TGX stores a position against its meshlet's sphere, so two meshlets would round a shared vertex apart and the
//! background would sparkle through. Here all positions lie on one grid, with 32,767 steps to the extent. A sphere whose
//! centre is on it, and whose stored radius divides 65,535, holds every grid point exactly.

use glam::{DVec3, Vec3};
use gltfpack_core::bounds::{Cone, Sphere};
use gltfpack_document::{Error, Result};

use super::surfaces::Surface;

/// What a signed 16-bit number is divided by.
pub(super) const UNIT: f64 = i16::MAX as f64;
/// The divisors of 65,535.
const RADII: [u16; 16] = [1, 3, 5, 15, 17, 51, 85, 255, 257, 771, 1285, 3855, 4369, 13107, 21845, 65535];
/// Room in a sphere, and behind the triangles, for the rounding of TGX's floats.
const SLACK: f64 = 1.001;
/// A cone is not worth a sphere that is over this many times too large.
const MAX_GROWTH: f64 = 8.0;
/// TGX takes a box that is no larger than this for empty.
const MIN_EXTENT: f32 = 1e-20;

/// A point of the grid, counted from the centre of the box.
pub(super) type Point = [i16; 3];

pub(super) struct Grid {
    pub(super) min: Vec3,
    pub(super) max: Vec3,
}

impl Grid {
    /// The box has a margin, so it still holds the positions when they are rounded.
    pub(super) fn around(surfaces: &[Surface]) -> Result<Self> {
        let positions = || surfaces.iter().flat_map(Surface::corners).map(|corner| corner.position);
        let (min, max) = positions().fold((Vec3::MAX, Vec3::MIN), |(min, max), at| (min.min(at), max.max(at)));
        let extent = (max - min).max_element();
        let margin = extent * (1.0 / UNIT) as f32;
        let min = (min - margin).map(f32::next_down);
        let max = (max + margin).map(f32::next_up);
        if extent <= MIN_EXTENT {
            Err(super::nothing_to_draw())
        } else if (max - min).is_finite() && (max + min).is_finite() && positions().all(Vec3::is_finite) {
            Ok(Self { min, max })
        } else {
            Err(Error::input("its positions in the world are too large for the floats of a TGX mesh"))
        }
    }

    pub(super) fn point(&self, position: Vec3) -> Point {
        // In floats, as TGX finds them.
        let centre = 0.5 * (self.min + self.max);
        let extent = (self.max - self.min).max_element();
        let steps = (position.as_dvec3() - centre.as_dvec3()) * (UNIT / f64::from(extent));
        steps.round().to_array().map(|steps| (steps as i16).clamp(-i16::MAX / 2, i16::MAX / 2))
    }
}

/// The sphere and the cone of a meshlet, as they are stored.
pub(super) struct Bounds {
    /// In half steps of the grid.
    pub(super) centre: [i16; 3],
    pub(super) radius: u16,
    pub(super) direction: [i16; 3],
    pub(super) cosine: i16,
}

impl Bounds {
    const NEVER_CULLS: i16 = -i16::MAX;

    pub(super) fn around(triangles: &[[Point; 3]]) -> Self {
        let points: Vec<[f32; 3]> = triangles.as_flattened().iter().map(|point| point.map(f32::from)).collect();
        let sphere = Sphere::around_points(&points);
        let centre = sphere.centre.map(|steps| steps.round() as i16);
        let offset = |point: &Point| vector(*point) - vector(centre);
        let reach = triangles.as_flattened().iter().map(|point| offset(point).length()).fold(1.0, f64::max);
        let holding = |steps: f64| RADII.into_iter().find(|&radius| in_steps(radius) >= steps * SLACK);
        let open = Self {
            centre: centre.map(|steps| 2 * steps),
            radius: holding(reach).unwrap_or(u16::MAX),
            direction: [0, 0, i16::MAX],
            cosine: Self::NEVER_CULLS,
        };

        let Cone { axis, .. } = Cone::around_triangles(&Vec::from_iter(0..points.len() as u32), &points, sphere);
        let direction = axis.map(|share| (f64::from(share) * UNIT).round() as i16);
        let local = triangles.iter().map(|triangle| triangle.each_ref().map(offset));
        let culling = visibility(local, vector(direction) / UNIT).and_then(|(cosine, depth)| {
            let radius = holding(reach.max(depth)).filter(|&radius| in_steps(radius) <= reach * MAX_GROWTH)?;
            Some(Self { radius, direction, cosine, ..open })
        });
        culling.unwrap_or(open)
    }

    pub(super) fn can_cull(&self) -> bool {
        self.cosine > Self::NEVER_CULLS
    }

    /// A point in the sphere, as it is stored.
    pub(super) fn local(&self, point: Point) -> [i16; 3] {
        let offset = vector(point) - vector(self.centre) / 2.0;
        (offset * f64::from(u16::MAX / self.radius)).to_array().map(|value| value as i16)
    }
}

fn vector(integers: [i16; 3]) -> DVec3 {
    integers.map(f64::from).into()
}

fn in_steps(radius: u16) -> f64 {
    f64::from(radius) * UNIT / f64::from(u16::MAX)
}

/// The stored cosine for triangles around the origin, and the least radius for which it holds.
///
/// TGX draws a meshlet if the camera is inside a cone around `direction`, whose apex is one radius behind the centre.
/// From a point behind all triangles, their fronts are seen within a right angle of some normal.
fn visibility(triangles: impl Iterator<Item = [DVec3; 3]>, direction: DVec3) -> Option<(i16, f64)> {
    let mut widest = 0f64;
    let mut depth = 0f64;
    for [a, b, c] in triangles {
        let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
        let facing = Some(normal.dot(direction)).filter(|&facing| facing > 0.0)?;
        widest = widest.max(normal.cross(direction).length() / direction.length());
        depth = depth.max(-normal.dot(a) / facing);
    }
    let cosine = -(widest * UNIT).ceil() - 1.0;
    (cosine > -UNIT).then_some((cosine as i16, depth))
}
