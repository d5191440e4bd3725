//! The options for meshlets.

use gltfpack_core::meshlet::{Limits, Spatial};
use serde::{Deserialize, Serialize};

/// The options for the meshlets of `GPRS_meshlets`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MeshletOptions {
    /// The kind selects the algorithm that builds the meshlets.
    pub kind: MeshletKind,
    /// A meshlet stays within these limits. The default is 64 vertices and 124 triangles, or 64 triangles for ray
    /// tracing.
    pub limits: Option<Limits>,
    /// The cone weight of raster meshlets goes from 0, for the roundest, to 1, for the flattest. The default is 0.25.
    pub cone_weight: Option<f32>,
    /// This flag adds coarser levels, as `GPRS_cluster_lod`.
    pub cluster_lod: bool,
}

/// The use that meshlets are built for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MeshletKind {
    /// The meshlets are full and round, for mesh shaders.
    #[default]
    Raster,
    /// The meshlets have bounding boxes of little surface area, for acceleration structures.
    #[serde(rename = "raytrace")]
    RayTracing,
    /// The meshlets follow the order of the indices.
    Scan,
}

impl MeshletOptions {
    pub(crate) fn limits_or_default(&self) -> Limits {
        let default = if self.kind == MeshletKind::RayTracing { Spatial::default().limits } else { Limits::default() };
        self.limits.unwrap_or(default)
    }

    pub(crate) fn are_valid(&self) -> bool {
        self.limits.is_none_or(Limits::is_valid) && self.cone_weight.is_none_or(|weight| (0.0..=1.0).contains(&weight))
    }
}
