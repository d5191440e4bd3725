//! Normals and tangents for meshes that lack them.
//!
//! Both come as one value for each index, since the corners at a vertex may differ. Weld on them to get vertices.
//!
//! # Panics
//! Every function panics if its indices are not a triangle list over its vertices, or its slices disagree in length.

mod normals;
mod sectors;
mod tangents;

pub use normals::normals;
pub use tangents::tangents;
