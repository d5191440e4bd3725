//! Generates normals and tangents for meshes that lack them.
//!
//! [`normals`] and [`tangents`] return one value per index, because the corners at a vertex may differ. Weld on the values to get
//! vertices.

mod corner_vectors;
mod normals;
mod sectors;
mod tangents;

pub use normals::{SplitNormals, normals, split_normals};
pub use tangents::tangents;
