//! The settings that meshlets were built with, as the `extras` of `GPRS_meshlets` hold them.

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

    /// The options that build the source's meshlets again, if it has any.
    pub(crate) fn of_source(all: &[&Clusters]) -> Option<Self> {
        let cluster_lod = all.iter().map(|clusters| clusters.lod().is_some()).max()?;
        let stored = all.iter().find_map(|clusters| Settings::deserialize(clusters.extras()?).ok()).map(|settings| {
            let limits = Limits { vertices: settings.max_vertices, triangles: settings.max_triangles };
            Self { kind: settings.kind, limits: Some(limits), cone_weight: settings.cone_weight, cluster_lod }
        });
        let inferred = || Self { limits: Some(largest_counts(all)), cluster_lod, ..Self::default() };
        Some(stored.filter(Self::are_valid).unwrap_or_else(inferred))
    }
}

/// The settings are optional, but a shader that drew the source takes meshlets as large as its largest.
fn largest_counts(all: &[&Clusters]) -> Limits {
    all.iter().flat_map(|clusters| clusters.meshlets()).fold(Limits { vertices: 3, triangles: 1 }, |most, meshlet| {
        Limits {
            vertices: most.vertices.max(meshlet.vertices.len()),
            triangles: most.triangles.max(meshlet.triangles.len()),
        }
    })
}
