//! How meshlets are built.

use gltfpack_core::cluster_lod::{self, Builder};
use gltfpack_core::meshlet::{self, Limits, Meshlets, Spatial};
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

/// The options, as they apply to one primitive.
pub(super) struct Recipe {
    pub(super) kind: MeshletKind,
    limits: Limits,
    cone_weight: f32,
}

impl MeshletOptions {
    pub(super) fn limits_or_default(&self) -> Limits {
        let default = if self.kind == MeshletKind::RayTracing { Spatial::default().limits } else { Limits::default() };
        self.limits.unwrap_or(default)
    }

    pub(super) fn recipe(&self, kind: MeshletKind, has_cones: bool) -> Recipe {
        let cone_weight = self.cone_weight.unwrap_or(meshlet::DEFAULT_CONE_WEIGHT);
        Recipe { kind, limits: self.limits_or_default(), cone_weight: if has_cones { cone_weight } else { 0.0 } }
    }

    pub(crate) fn are_valid(&self) -> bool {
        self.limits.is_none_or(Limits::is_valid) && self.cone_weight.is_none_or(|weight| (0.0..=1.0).contains(&weight))
    }
}

impl Recipe {
    pub(super) fn meshlets(&self, indices: &[u32], positions: &[[f32; 3]]) -> Meshlets {
        let Self { limits, cone_weight, .. } = *self;
        match self.kind {
            MeshletKind::Raster => meshlet::greedy(indices, positions, limits, cone_weight),
            MeshletKind::RayTracing => {
                let spatial = Spatial { limits, min_triangles: limits.triangles.div_ceil(4), ..Spatial::default() };
                meshlet::spatial(indices, positions, &spatial)
            }
            MeshletKind::Scan => meshlet::scan(indices, limits),
        }
    }

    pub(super) fn cluster_lod(&self) -> cluster_lod::Options {
        let mut options = cluster_lod::Options::raster(self.limits);
        match (self.kind, &mut options.builder) {
            (MeshletKind::RayTracing, _) => options = cluster_lod::Options::ray_tracing(self.limits),
            (MeshletKind::Raster, Builder::Greedy { cone_weight } | Builder::Flexible { cone_weight, .. }) => {
                *cone_weight = self.cone_weight
            }
            (_, builder) => *builder = Builder::Scan,
        }
        options
    }
}
