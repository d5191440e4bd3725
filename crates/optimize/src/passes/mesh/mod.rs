//! Passes that optimize the vertices and indices of primitives.

mod attributes;

mod join;
mod lists;
mod morphs;
mod optimize;
mod overrides;
mod shading;
mod snap;
mod tuning;

pub(crate) use attributes::drop_unused_attributes;

pub(crate) use join::{Piece, join};
pub(crate) use lists::{has_non_finite, make_lists};
pub(crate) use morphs::shrink_morph_targets;
pub(crate) use optimize::{allow_triangle_rotation, optimize, order_vertices};
pub(crate) use overrides::{MeshOverride, MeshOverrides};
pub(crate) use shading::generate_shading;
pub(crate) use snap::snap_positions;
pub(crate) use tuning::drop_tangents;
pub use tuning::{GeometryTuning, MeshTuning};
