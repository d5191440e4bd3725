//! Normals and tangents for meshes that lack them.
//!
//! Both come as one value for each index, since the corners at a vertex may differ. Weld on them to get vertices.

mod normals;
mod sectors;
mod tangents;
mod trio;

pub use normals::normals;
pub use tangents::tangents;
