//! Cluster LOD for one primitive, with the care that simplification takes of its looks and its neighbours.

use foldhash::HashMap;
use gltfpack_core::cluster_lod::{self, ClusterLod, Options};
use gltfpack_core::simplify::Regularize;
use gltfpack_document::{Document, Geometry, Mesh};
use rayon::prelude::*;

use super::contacts;
use super::whole::{Locks, Place, Whole, place};
use crate::analysis;
use crate::analysis::MeshInstances;

/// One set of weights serves all levels. They are those for this share of the triangles.
const TYPICAL_SHARE: f32 = 0.25;

/// For each primitive of each mesh. Each takes a cut of its own, so the places where two meet must be in every level.
pub(crate) fn primitive_locks(document: &Document) -> Vec<Vec<Locks>> {
    let stage = MeshInstances::of(document);
    let contacts = contacts::find(document, &stage);
    let of_mesh = |(number, mesh): (usize, &Mesh)| {
        let mut users = HashMap::<Place, Option<usize>>::default();
        for (index, primitive) in mesh.primitives.iter().enumerate().filter(|_| mesh.primitives.len() > 1) {
            for place in places(&primitive.geometry) {
                users.entry(place).or_insert(Some(index)).take_if(|only| *only != index);
            }
        }
        users.retain(|_, only| only.is_none());
        users.extend(contacts[number].iter().map(|&place| (place, None)));
        let of_primitive = |geometry: &Geometry| Locks {
            places: match users.is_empty() {
                true => Default::default(),
                false => places(geometry).into_iter().filter(|place| users.contains_key(place)).collect(),
            },
            joints: Vec::from_iter(stage.magnifying_joints[number].iter().copied()),
        };
        mesh.primitives.iter().map(|primitive| of_primitive(&primitive.geometry)).collect()
    };
    document.meshes.par_iter().enumerate().map(of_mesh).collect()
}

/// Those of the corners, since primitives that are kept as they are may share all their vertices.
fn places(geometry: &Geometry) -> Vec<Place> {
    let Some(positions) = geometry.positions().filter(|_| geometry.triangle_count() > 0) else { return Vec::new() };
    let mut is_used = vec![geometry.indices.is_none(); positions.count()];
    geometry.index_list().iter().for_each(|&vertex| is_used[vertex as usize] = true);
    positions.vectors().iter().zip(is_used).filter(|&(_, is_used)| is_used).map(|(&at, _)| place(at)).collect()
}

/// `list` is an indexed list of triangles.
pub(crate) fn cluster_lod(list: &Geometry, locks: &Locks, mut options: Options) -> ClusterLod {
    let mut whole = Whole::new(vec![list.clone()], TYPICAL_SHARE, locks, false);
    whole.protect_mapping();
    // A triangle that is smaller than a pixel cannot show what is wrong with it.
    options.edge_error_limit = Some(1.0);
    if analysis::placing_streams(list).count() > 1 {
        options.regularize = Regularize::Light;
    }
    cluster_lod::build(list.index_list(), &whole.vertices(None), &options)
}
