//! How meshlets are built.

use gltfpack_core::meshlet::{Limits, Spatial};
use serde::{Deserialize, Serialize};

/// How meshlets are built, for `GPRS_meshlets`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MeshletOptions {
    /// What they are for.
    pub kind: MeshletKind,
    /// None is 64 vertices and 124 triangles, or 64 triangles for ray tracing.
    pub limits: Option<Limits>,
    /// For rasterization: from 0, for the roundest meshlets, to 1, for the flattest. None is 0.25.
    pub cone_weight: Option<f32>,
    /// Adds coarser levels, as `GPRS_cluster_lod`.
    pub cluster_lod: bool,
}

/// What meshlets are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MeshletKind {
    /// Full and round, for mesh shaders.
    #[default]
    Raster,
    /// With boxes of little surface, for acceleration structures.
    #[serde(rename = "raytrace")]
    RayTracing,
    /// In the order of the indices.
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
