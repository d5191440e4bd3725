//! Passes that optimize the vertices and indices of primitives.

mod attributes;
mod hidden;
mod join;
mod lists;
mod morphs;
mod optimize;
mod overrides;
mod shading;
mod smallest_order;
mod snap;
mod tuning;

pub(crate) use attributes::drop_unused_attributes;

pub(crate) use hidden::remove_hidden;
pub(crate) use join::{Piece, join};
pub(crate) use lists::{has_non_finite, make_lists};
pub(crate) use morphs::shrink_morph_targets;
pub(crate) use optimize::{allow_triangle_rotation, optimize, order_vertices, weld_equal_vertices};
pub(crate) use overrides::{MeshOverride, MeshOverrides};
pub(crate) use shading::{
    add_flat_normal_texture, add_normals, add_tangents, gather, generate_shading, split_vertices,
};
pub(crate) use snap::snap_positions;
pub(crate) use tuning::drop_tangents;
pub use tuning::{GeometryTuning, MeshTuning};
