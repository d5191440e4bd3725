//! Splitting the final primitives into meshlets, and building cluster LOD over them.

mod builder;
mod settings;

use std::sync::Arc;

use gltfpack_core::bounds::{Cone, Sphere};
use gltfpack_core::meshlet::Meshlets;
use gltfpack_document::{Clusters, Document, Geometry, Id, Mesh, Primitive};
use rayon::prelude::*;

use crate::analysis;
use crate::passes::simplify::{self, Locks};
use crate::support::for_each_geometry;
use crate::{MeshletKind, MeshletOptions, Options, Report};

/// Compared with level 0, this level saves a tenth of the meshlets' bytes after brotli. The next saves almost nothing.
const REORDER_LEVEL: u32 = 3;
/// A primitive with fewer triangles gets no note when it has no coarser levels.
const NOTABLE_TRIANGLES: usize = 2000;

/// The inputs of a primitive's meshlets, besides its geometry.
#[derive(PartialEq, Eq, Hash)]
struct Task {
    kind: MeshletKind,
    /// There are locks exactly if cluster LOD is to be built.
    locks: Option<Locks>,
}

/// Builds the meshlets of all triangle primitives. No pass may change the geometry afterwards.
pub(crate) fn build(document: &mut Document, options: &Options, report: &mut Report) {
    let Some(requested) = &options.meshlets else { return };
    let mut locks = requested.cluster_lod.then(|| simplify::primitive_locks(document));
    let plan = |document: &Document, id: Id<Mesh>, index: usize, primitive: &Primitive| {
        (primitive.geometry.drawn_triangle_count() > 0).then(|| Task {
            kind: if primitive.is_blended(&document.materials) { MeshletKind::Scan } else { requested.kind },
            locks: (locks.as_mut().filter(|_| !document.meshes[id].keeps_detail))
                .map(|by_mesh| std::mem::take(&mut by_mesh[id.index()][index])),
        })
    };
    let results = for_each_geometry(document, plan, |geometry, task| {
        let built = clusters(geometry, task, requested, options.simplify.lock_borders);
        geometry.clusters = built.map(|clusters| Arc::new(clusters.with_extras(requested.to_json())));
        let lod = geometry.clusters.as_ref().and_then(|clusters| clusters.lod());
        lod.is_some_and(|lod| lod.level_count() == 1) && geometry.triangle_count() >= NOTABLE_TRIANGLES
    });
    for (primitive, _) in results.into_iter().filter(|&(_, is_stuck)| is_stuck) {
        let text = format_args!("{primitive} gets no coarser clusters, since too many of its vertices are locked");
        report.notes.add("cluster-lod-stuck", text);
    }
}

fn clusters(geometry: &Geometry, task: &Task, requested: &MeshletOptions, locks_borders: bool) -> Option<Clusters> {
    let list = analysis::as_list(geometry);
    let stream = geometry.positions()?;
    let surface = Surface {
        positions: &stream.vectors(),
        is_rigid: analysis::placing_streams(geometry).count() == 1,
        rounding: if stream.format().normalized { 2.0 * f32::EPSILON } else { 0.0 },
    };
    let builder = requested.builder(task.kind, surface.is_rigid);
    let finish = |meshlets: &mut Meshlets| {
        if builder.kind != MeshletKind::Scan {
            meshlets.reorder(REORDER_LEVEL);
        }
        surface.bounds(meshlets)
    };
    let Some(locks) = &task.locks else {
        let mut meshlets = builder.meshlets(list.index_list(), surface.positions);
        let bounds = finish(&mut meshlets);
        return Some(Clusters::of_meshlets(&meshlets, &bounds));
    };
    let mut options = builder.cluster_lod();
    options.lock_border = locks_borders;
    let mut lod = simplify::cluster_lod(&list, locks, options);
    let bounds = finish(&mut lod.meshlets);
    Some(Clusters::of_cluster_lod(&lod, &bounds))
}

struct Surface<'a> {
    positions: &'a [[f32; 3]],
    /// No skin or morph target can rotate the triangles, so normal cones are valid.
    is_rigid: bool,
    /// A reader's positions may differ from these by this much, since it may round normalized integers differently.
    rounding: f32,
}

impl Surface<'_> {
    fn bounds(&self, meshlets: &Meshlets) -> Vec<(Sphere, Cone)> {
        let meshlet_bounds = |index: usize| {
            let meshlet = meshlets.get(index);
            let mut sphere = meshlet.sphere(self.positions);
            sphere.radius += self.rounding;
            (sphere, if self.is_rigid { meshlet.cone(self.positions, sphere) } else { Cone::OPEN })
        };
        (0..meshlets.len()).into_par_iter().with_min_len(64).map(meshlet_bounds).collect()
    }
}
