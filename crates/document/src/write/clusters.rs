//! From [`Clusters`] to `GPRS_meshlets` and `GPRS_cluster_lod`.

use serde_json::json;

use super::Content::Meshlet;
use super::views::Views;
use crate::extensions::{CLUSTER_LOD, MESHLETS};
use crate::{Clusters, MeshletBuffers, Meta, schema};

pub(super) fn attach(clusters: &Clusters, primitive: &mut Meta, views: &mut Views) {
    let finest = schema::Meshlets { extras: clusters.extras.clone(), ..meshlets(&clusters.finest, views) };
    primitive.extensions.insert(MESHLETS.to_owned(), json!(finest));
    let Some(lod) = &clusters.lod else { return };
    let json = schema::ClusterLod {
        level_count: lod.level_count.into(),
        coarse: lod.coarse.as_ref().map(|coarse| meshlets(coarse, views)),
        clusters: views.add_records(Meshlet, "cluster graph", 8, &lod.clusters).into(),
        groups: views.add_records(Meshlet, "cluster graph", 32, &lod.groups).into(),
        nodes: views.add_records(Meshlet, "cluster graph", 32, &lod.nodes).into(),
        ..Default::default()
    };
    primitive.extensions.insert(CLUSTER_LOD.to_owned(), json!(json));
}

fn meshlets(buffers: &MeshletBuffers, views: &mut Views) -> schema::Meshlets {
    schema::Meshlets {
        count: buffers.count().into(),
        meshlets: views.add_records(Meshlet, "meshlets", 32, &buffers.meshlets).into(),
        cones: views.add_records(Meshlet, "meshlet cones", 32, &buffers.cones).into(),
        vertices: views.add_records(Meshlet, "meshlet vertices", 4, &buffers.vertices).into(),
        triangles: views.add_records(Meshlet, "meshlet triangles", 4, &buffers.triangles).into(),
        ..Default::default()
    }
}
