//! Bounds and errors for a parent that span no fewer pixels than its children's, even as `f32` computes that.
//!
//! The distance to a sphere is rounded by a share of its radius plus a share of that distance. A margin on the radius
//! covers the first, and one on the error covers the second, however far the camera is.

use crate::lod::Sphere;

/// Several times the rounding of a projection, in whatever order a renderer computes it.
const MARGIN: f32 = 1.0 + 32.0 * f32::EPSILON;
/// Beyond it, the square of a distance may overflow.
const FARTHEST: f32 = 1e18;
const EVERYWHERE: Sphere = Sphere { centre: [0.0; 3], radius: f32::MAX };

pub(super) fn bounds(children: &[Sphere]) -> Sphere {
    let sphere = Sphere::around_spheres(children);
    let is_measurable = |sphere: &Sphere| sphere.centre.iter().all(|at| at.abs() + sphere.radius < FARTHEST);
    match children.iter().chain([&sphere]).all(is_measurable) {
        true => Sphere { radius: sphere.radius * MARGIN, ..sphere },
        false => EVERYWHERE,
    }
}

/// The least error for a parent.
pub(super) fn error(greatest_child: f32) -> f32 {
    (greatest_child * MARGIN).min(f32::MAX)
}
