//! Read-only facts about a document. Nothing here imports a pass or changes the document.

mod compatibility;
mod coverage;
mod dimensions;
mod efficiency;
mod images;
mod instances;
mod material_sampler;
mod materials;
mod occluders;
mod posed;
mod primitives;
mod sampling;
mod scene;
mod sensitivity;
mod shared_borders;
mod statistics;
mod surface;
mod uv_grid;

pub use compatibility::{Compatibility, Features};
pub(crate) use coverage::{Coverage, SampledImage, coverage};
pub use dimensions::Dimensions;
pub use efficiency::Efficiency;
pub(crate) use images::{describe_image, image_error, image_name};
pub(crate) use instances::{MAX_MAGNIFICATION, MeshInstances, scene_extents};
pub(crate) use material_sampler::{SampledInput, SampledMaterial, SampledMaterials, SampledTexture, filtered};
pub(crate) use materials::{MaterialInputs, Workflow, emission_class, is_invisible, is_opaque, material_index};
pub(crate) use occluders::{Occluders, RigidBody, hemisphere, triangle_points};
pub(crate) use posed::posed_bounds;
pub(crate) use primitives::{as_list, corners_per_element, has_lines_or_points, placing_streams, target_names, unroll};
pub(crate) use sampling::{MaterialSlot, TextureSampling, has_mips, min_filter, texture_usage};
pub(crate) use scene::{
    bind_matrices, existing_levels, extremes, for_each_copy, grown_matrices, hidden_nodes, joint_scales, joints,
    largest_scale, mesh_reach, mesh_users, morph_bounds, moving_nodes, rest_bounds, shown,
};
pub(crate) use sensitivity::{Finish, sensitivities};
pub(crate) use shared_borders::{border_vertices, shared_borders};
pub use statistics::{GpuMemory, Statistics};
pub(crate) use surface::{FloatStream, Surface, SurfacePoint};
