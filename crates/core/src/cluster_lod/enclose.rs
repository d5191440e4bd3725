//! Makes a parent's bounds and error monotonic: they project to at least as many pixels as its children's, even after
//! `f32` rounding.
//!
//! The rounding error in the distance to a sphere is a fraction of its radius plus a fraction of that distance. A
//! margin on the radius covers the first part, and a margin on the error covers the second, at any camera distance.

use crate::lod::Sphere;

/// The margin is several times the rounding error of a projection, in whatever order a renderer computes it.
const MARGIN: f32 = 1.0 + 32.0 * f32::EPSILON;
/// Beyond this coordinate, the square of a distance may overflow.
const MAX_COORDINATE: f32 = 1e18;
const UNBOUNDED: Sphere = Sphere { centre: [0.0; 3], radius: f32::MAX };

pub(super) fn bounds(children: &[Sphere]) -> Sphere {
    let sphere = Sphere::around_spheres(children);
    let is_measurable =
        |sphere: &Sphere| sphere.centre.iter().all(|value| value.abs() + sphere.radius < MAX_COORDINATE);
    match children.iter().chain([&sphere]).all(is_measurable) {
        true => Sphere { radius: sphere.radius * MARGIN, ..sphere },
        false => UNBOUNDED,
    }
}

/// Returns the smallest error that a parent may have.
pub(super) fn error(max_child_error: f32) -> f32 {
    (max_child_error * MARGIN).min(f32::MAX)
}
