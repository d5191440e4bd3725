//! The settings that meshlets were built with, which are stored in the `extras` of `GPRS_meshlets`.

use gltfpack_core::meshlet::Limits;
use gltfpack_document::Clusters;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{MeshletKind, MeshletOptions};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    kind: MeshletKind,
    max_vertices: usize,
    max_triangles: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    cone_weight: Option<f32>,
}

impl MeshletOptions {
    pub(super) fn to_json(&self) -> Value {
        let Limits { vertices, triangles } = self.limits_or_default();
        json!(Settings {
            kind: self.kind,
            max_vertices: vertices,
            max_triangles: triangles,
            cone_weight: self.cone_weight
        })
    }

    /// Returns the options that rebuild the source's meshlets, or `None` if it has none.
    pub(crate) fn of_source(sources: &[&Clusters]) -> Option<Self> {
        let cluster_lod = sources.iter().map(|clusters| clusters.lod().is_some()).max()?;
        let stored =
            sources.iter().find_map(|clusters| Settings::deserialize(clusters.extras()?).ok()).map(|settings| {
                let limits = Limits { vertices: settings.max_vertices, triangles: settings.max_triangles };
                Self { kind: settings.kind, limits: Some(limits), cone_weight: settings.cone_weight, cluster_lod }
            });
        let inferred = || Self { limits: Some(largest_counts(sources)), cluster_lod, ..Self::default() };
        Some(stored.filter(Self::are_valid).unwrap_or_else(inferred))
    }
}

/// Infers limits for a source without settings: a shader that drew it must accept meshlets as large as its largest.
fn largest_counts(sources: &[&Clusters]) -> Limits {
    sources.iter().flat_map(|clusters| clusters.meshlets()).fold(
        Limits { vertices: 3, triangles: 1 },
        |largest, meshlet| Limits {
            vertices: largest.vertices.max(meshlet.vertices.len()),
            triangles: largest.triangles.max(meshlet.triangles.len()),
        },
    )
}
