//! Choosing the algorithm that builds a primitive's meshlets.

use gltfpack_core::cluster_lod::{self, Builder};
use gltfpack_core::meshlet::{self, Limits, Meshlets, Spatial};

use crate::{MeshletKind, MeshletOptions};

/// The meshlet options as they apply to one primitive.
pub(super) struct MeshletBuilder {
    pub(super) kind: MeshletKind,
    limits: Limits,
    cone_weight: f32,
}

impl MeshletOptions {
    pub(super) fn builder(&self, kind: MeshletKind, has_cones: bool) -> MeshletBuilder {
        let cone_weight = self.cone_weight.unwrap_or(meshlet::DEFAULT_CONE_WEIGHT);
        MeshletBuilder {
            kind,
            limits: self.limits_or_default(),
            cone_weight: if has_cones { cone_weight } else { 0.0 },
        }
    }
}

impl MeshletBuilder {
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
