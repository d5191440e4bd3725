//! Bounds of clusters, and the tests that cull by them.
//!
//! Every bound allows for its own rounding, so a test never culls what can be seen. What is not finite is left out.

mod ball;
mod cone;
mod frustum;
mod sphere;

pub use cone::{Cone, PackedCone};
pub use frustum::{DepthRange, Frustum};
pub use sphere::Sphere;
