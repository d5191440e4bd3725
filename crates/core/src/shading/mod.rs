//! Generates normals and tangents for meshes that lack them.
//!
//! Both functions return one value per index, because the corners at a vertex may differ. Weld on the values to get
//! vertices.

mod corner_vectors;
mod normals;
mod sectors;
mod tangents;

pub use normals::normals;
pub use tangents::tangents;
