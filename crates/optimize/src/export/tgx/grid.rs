//! Quantizing positions, bounding spheres and normal cones to TGX's integers.
//!
//! TGX stores a position relative to its meshlet's sphere, so two meshlets would round a shared vertex differently and
//! open a crack. Here all positions lie on one quantization grid, with 32,767 steps along the longest side. A sphere
//! whose centre is on the grid, and whose stored radius divides 65,535, represents every grid point exactly.

use glam::{DVec3, Vec3};
use gltfpack_core::bounds::{Cone, Sphere};
use gltfpack_document::{Error, Result};

use super::surfaces::Surface;

/// TGX divides a signed 16-bit number by this to normalize it.
pub(super) const UNIT: f64 = i16::MAX as f64;
/// These are the divisors of 65,535.
const RADII: [u16; 16] = [1, 3, 5, 15, 17, 51, 85, 255, 257, 771, 1285, 3855, 4369, 13107, 21845, 65535];
/// This factor leaves a margin for TGX's float rounding, both inside a sphere and behind the triangles.
const MARGIN: f64 = 1.001;
/// A meshlet gets no cone if that would need a sphere over this many times too large.
const MAX_GROWTH: f64 = 8.0;
/// TGX treats a bounding box of at most this extent as empty.
const MIN_EXTENT: f32 = 1e-20;

/// A point of the quantization grid, in steps from the centre of the bounding box.
pub(super) type Point = [i16; 3];

pub(super) struct Grid {
    pub(super) min: Vec3,
    pub(super) max: Vec3,
}

impl Grid {
    /// Fits a grid to the surfaces. The box has a margin, so it still contains the positions after rounding.
    pub(super) fn around(surfaces: &[Surface]) -> Result<Self> {
        let positions = || surfaces.iter().flat_map(Surface::corners).map(|corner| corner.position);
        let (min, max) =
            positions().fold((Vec3::MAX, Vec3::MIN), |(min, max), position| (min.min(position), max.max(position)));
        let extent = (max - min).max_element();
        let margin = extent * (1.0 / UNIT) as f32;
        let min = (min - margin).map(f32::next_down);
        let max = (max + margin).map(f32::next_up);
        if extent <= MIN_EXTENT {
            Err(super::no_triangles())
        } else if (max - min).is_finite() && (max + min).is_finite() && positions().all(Vec3::is_finite) {
            Ok(Self { min, max })
        } else {
            Err(Error::limit("its positions in the world are too large for the floats of a TGX mesh"))
        }
    }

    pub(super) fn point(&self, position: Vec3) -> Point {
        // The centre and the extent are computed in single precision, as TGX computes them.
        let centre = 0.5 * (self.min + self.max);
        let extent = (self.max - self.min).max_element();
        let steps = (position.as_dvec3() - centre.as_dvec3()) * (UNIT / f64::from(extent));
        steps.round().to_array().map(|steps| (steps as i16).clamp(-i16::MAX / 2, i16::MAX / 2))
    }
}

/// The bounding sphere and the normal cone of a meshlet, as they are stored.
pub(super) struct Bounds {
    /// The centre is in half steps of the grid.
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
        let max_distance = triangles.as_flattened().iter().map(|point| offset(point).length()).fold(1.0, f64::max);
        let radius_for = |steps: f64| RADII.into_iter().find(|&radius| in_steps(radius) >= steps * MARGIN);
        let without_cone = Self {
            centre: centre.map(|steps| 2 * steps),
            radius: radius_for(max_distance).unwrap_or(u16::MAX),
            direction: [0, 0, i16::MAX],
            cosine: Self::NEVER_CULLS,
        };

        let Cone { axis, .. } = Cone::around_triangles(&Vec::from_iter(0..points.len() as u32), &points, sphere);
        let direction = axis.map(|component| (f64::from(component) * UNIT).round() as i16);
        let local = triangles.iter().map(|triangle| triangle.each_ref().map(offset));
        let culling = visibility_cone(local, vector(direction) / UNIT).and_then(|(cosine, depth)| {
            let radius =
                radius_for(max_distance.max(depth)).filter(|&radius| in_steps(radius) <= max_distance * MAX_GROWTH)?;
            Some(Self { radius, direction, cosine, ..without_cone })
        });
        culling.unwrap_or(without_cone)
    }

    pub(super) fn can_cull(&self) -> bool {
        self.cosine > Self::NEVER_CULLS
    }

    /// Returns the stored coordinates of a point in the sphere.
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

/// Returns the stored cosine for triangles around the origin, and the smallest radius for which it is valid.
///
/// TGX draws a meshlet if the camera is inside a cone around `direction`, whose apex is one radius behind the centre.
/// From an apex behind all triangles, a front face is visible only within a right angle of its normal.
fn visibility_cone(triangles: impl Iterator<Item = [DVec3; 3]>, direction: DVec3) -> Option<(i16, f64)> {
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
