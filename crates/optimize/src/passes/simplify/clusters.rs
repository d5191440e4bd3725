//! Cluster LOD for one primitive, with the attribute weights and locks that ordinary simplification uses.

use foldhash::HashMap;
use gltfpack_core::cluster_lod::{self, ClusterLod, Options};
use gltfpack_core::simplify::Regularize;
use gltfpack_document::{Document, Geometry, Mesh};
use rayon::prelude::*;

use super::merged_mesh::{Locks, MergedMesh};
use crate::analysis::{self, MeshInstances, shared_borders};
use crate::support::{PositionKey, position_key};

/// All levels share one set of attribute weights, which is computed for this ratio of the triangles.
const TYPICAL_RATIO: f32 = 0.25;

/// Returns the locks of each primitive of each mesh. A renderer selects a cut for each primitive separately, so the
/// positions where two primitives meet must be in every level.
pub(crate) fn primitive_locks(document: &Document) -> Vec<Vec<Locks>> {
    let instances = MeshInstances::of(document);
    let shared_borders = shared_borders(document, &instances);
    let mesh_locks = |(mesh_index, mesh): (usize, &Mesh)| {
        let mut users = HashMap::<PositionKey, Option<usize>>::default();
        for (index, primitive) in mesh.primitives.iter().enumerate().filter(|_| mesh.primitives.len() > 1) {
            for key in used_positions(&primitive.geometry) {
                users.entry(key).or_insert(Some(index)).take_if(|sole_user| *sole_user != index);
            }
        }
        users.retain(|_, sole_user| sole_user.is_none());
        users.extend(shared_borders[mesh_index].iter().map(|&key| (key, None)));
        let locks = |geometry: &Geometry| Locks {
            positions: match users.is_empty() {
                true => Default::default(),
                false => used_positions(geometry).into_iter().filter(|key| users.contains_key(key)).collect(),
            },
            joints: Vec::from_iter(instances.magnifying_joints[mesh_index].iter().copied()),
        };
        mesh.primitives.iter().map(|primitive| locks(&primitive.geometry)).collect()
    };
    document.meshes.par_iter().enumerate().map(mesh_locks).collect()
}

/// Returns the positions that triangles use, since unoptimized primitives may share one vertex buffer.
fn used_positions(geometry: &Geometry) -> Vec<PositionKey> {
    let Some(positions) = geometry.positions().filter(|_| geometry.triangle_count() > 0) else { return Vec::new() };
    let mut is_used = vec![geometry.indices.is_none(); positions.count()];
    geometry.index_list().iter().for_each(|&vertex| is_used[vertex as usize] = true);
    positions
        .vectors()
        .iter()
        .zip(is_used)
        .filter(|&(_, is_used)| is_used)
        .map(|(&position, _)| position_key(position))
        .collect()
}

/// Builds the cluster hierarchy of `list`, which is an indexed triangle list.
pub(crate) fn cluster_lod(list: &Geometry, locks: &Locks, mut options: Options) -> ClusterLod {
    let mut merged = MergedMesh::new(vec![list.clone()], TYPICAL_RATIO, locks, false);
    merged.protect_mapping_seams();
    // A triangle that is smaller than a pixel cannot show its attribute error.
    options.edge_error_limit = Some(1.0);
    if analysis::placing_streams(list).count() > 1 {
        options.regularize = Regularize::Light;
    }
    cluster_lod::build(list.index_list(), &merged.vertices(None), &options)
}
