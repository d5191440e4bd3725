//! Whether rounding could close the gap between a sample and a triangle.

use glam::{DAffine3, DMat3, DVec3};

use super::samples::Sample;
use super::surface::{Surface, Triangle};
use crate::support::Aabb;

/// Rounding may close this ratio of a gap before the two surfaces get finer steps.
const MAX_CLOSED: f64 = 0.5;
/// With those steps, each surface moves by at most this ratio of the gap.
const REFINED_ERROR: f64 = 0.25;
/// Rounding moves a point by up to √3 / 2 steps, so no gap is at risk that is this many steps of both surfaces wide.
pub(super) const REACH_IN_STEPS: f64 = 0.87 / MAX_CLOSED;
/// Where two surfaces cross at a flat angle, rounding may shift their intersection by this many steps.
const MAX_SHIFT_IN_STEPS: f64 = 32.0;
/// Surfaces that are closer than this ratio of a step are meant to be coplanar, and z-fight in the source too.
const COPLANAR_IN_STEPS: f64 = 1.0 / 1024.0;

/// A sample, in the space of the mesh that it is tested against.
pub(super) struct Probe {
    pub(super) triangle: Triangle,
    point: DVec3,
    normal: DVec3,
    displacements: [DVec3; 3],
    /// The precision of the sample's own grid, in its own space.
    precision: f64,
    /// The axes of that space.
    axes: DMat3,
}

impl Probe {
    pub(super) fn new(surface: &Surface, sample: &Sample, to_target: &DAffine3) -> Option<Self> {
        let mut triangle = surface.triangle(sample.primitive as usize, sample.triangle as usize);
        let displacements = surface.displacements(&triangle).map(|own| to_target.transform_vector3(own));
        triangle.corners = triangle.corners.map(|corner| to_target.transform_point3(corner));
        // A mirror turns the winding around, but not the side that is drawn.
        let normal = unit_normal(&triangle)? * to_target.matrix3.determinant().signum();
        let point = to_target.transform_point3(sample.point);
        Some(Self { triangle, point, normal, displacements, precision: surface.precision(), axes: to_target.matrix3 })
    }

    /// The box that holds part of every triangle whose gap is at risk.
    pub(super) fn bounds(&self, target: &Surface) -> Aabb {
        let point = self.point.as_vec3a();
        let reach = REACH_IN_STEPS * (self.precision_in_target() + target.precision());
        Aabb::at(point).padded(reach as f32 + point.abs().max_element() * f32::EPSILON)
    }

    /// If the gap is at risk, returns the step for the sample's surface and for the other, where they need a finer one.
    pub(super) fn steps_to_stay_apart(&self, other: &Triangle, target: &Surface) -> Option<[Option<f64>; 2]> {
        let normal = unit_normal(other)?;
        // Of two single-sided surfaces that face in opposite directions, only one is ever drawn.
        if normal.dot(self.normal) < 0.0 && !other.is_double_sided && !self.triangle.is_double_sided {
            return None;
        }
        let height = normal.dot(self.point - other.corners[0]);
        let precisions = [self.precision_in_target(), target.precision()];
        let sine = normal.cross(self.normal).length();
        let clearance = height.abs().max(sine * MAX_SHIFT_IN_STEPS * precisions[0].max(precisions[1]));
        if clearance > REACH_IN_STEPS * (precisions[0] + precisions[1]) || !self.projects_into(other, normal) {
            return None;
        }

        // A move that widens the gap does not count, since that surface may be refined for another's sake.
        let towards_probe = normal * height.signum();
        let approach = |displacements: [DVec3; 3], direction: DVec3| {
            displacements.iter().fold(0f64, |most, displacement| most.max(displacement.dot(direction)))
        };
        let closed =
            approach(self.displacements, -towards_probe) + approach(target.displacements(other), towards_probe);
        let finest = precisions.into_iter().filter(|&precision| precision > 0.0).fold(f64::INFINITY, f64::min);
        let coplanar = self.float_noise(other, normal).max(COPLANAR_IN_STEPS * finest);
        if closed <= MAX_CLOSED * clearance || height.abs() <= coplanar {
            return None;
        }
        let step = |normal: DVec3, precision: f64| {
            Some(2.0 * REFINED_ERROR * clearance / normal.abs().element_sum()).filter(|&step| step < precision)
        };
        Some([step(self.axes.transpose() * normal, self.precision), step(normal, target.precision())])
    }

    /// The height that the source's own floats leave open.
    fn float_noise(&self, other: &Triangle, normal: DVec3) -> f64 {
        let corners = self.triangle.corners.iter().chain(&other.corners);
        let magnitude = corners.fold(DVec3::ZERO, |most, corner| most.max(corner.abs()));
        2.0 * f64::from(f32::EPSILON) * magnitude.dot(normal.abs())
    }

    fn precision_in_target(&self) -> f64 {
        let DMat3 { x_axis, y_axis, z_axis } = self.axes;
        self.precision * x_axis.length_squared().max(y_axis.length_squared()).max(z_axis.length_squared()).sqrt()
    }

    fn projects_into(&self, triangle: &Triangle, normal: DVec3) -> bool {
        let [a, b, c] = triangle.corners.map(|corner| corner - self.point);
        [(a, b), (b, c), (c, a)].iter().all(|(from, to)| from.cross(*to).dot(normal) >= 0.0)
    }
}

fn unit_normal(Triangle { corners: [a, b, c], .. }: &Triangle) -> Option<DVec3> {
    (b - a).cross(c - a).try_normalize()
}
