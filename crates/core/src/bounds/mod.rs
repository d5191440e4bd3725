//! Bounding spheres and normal cones for clusters, and the culling tests that use them.
//!
//! Every bound allows for its own rounding, so a test never culls anything visible. Non-finite points are ignored.

mod ball;
mod cone;
mod frustum;
mod sphere;

pub use cone::{Cone, PackedCone};
pub use frustum::{DepthRange, Frustum};
pub use sphere::Sphere;
