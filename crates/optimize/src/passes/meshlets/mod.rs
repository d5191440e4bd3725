//! Cutting the finished primitives into meshlets, and those into a graph of levels.

mod builder;
mod settings;

use std::sync::Arc;

use gltfpack_core::bounds::{Cone, Sphere};
use gltfpack_core::meshlet::Meshlets;
use gltfpack_document::{Clusters, Document, Geometry, Id, Mesh, Primitive};
use rayon::prelude::*;

use crate::analysis;
use crate::passes::simplify;
use crate::passes::simplify::Locks;
use crate::support::for_each_geometry;
use crate::{MeshletKind, MeshletOptions, Options, Report};

/// Beside level 0 it saves a tenth of the meshlets' bytes after brotli, and the next level next to nothing.
const REORDER_LEVEL: u32 = 3;
/// Nobody misses the coarser levels of a smaller primitive.
const NOTABLE_TRIANGLES: usize = 2000;

/// What a primitive's meshlets depend on, besides its geometry.
#[derive(PartialEq, Eq, Hash)]
struct Task {
    kind: MeshletKind,
    /// Without them there are no coarser levels.
    locks: Option<Locks>,
}

/// Nothing may change the geometry afterwards.
pub(crate) fn build(document: &mut Document, options: &Options, report: &mut Report) {
    let Some(wanted) = &options.meshlets else { return };
    let mut locks = wanted.cluster_lod.then(|| simplify::primitive_locks(document));
    let plan = |document: &Document, id: Id<Mesh>, index: usize, primitive: &Primitive| {
        (primitive.geometry.drawn_triangle_count() > 0).then(|| Task {
            kind: if analysis::is_blended(document, primitive) { MeshletKind::Scan } else { wanted.kind },
            locks: (locks.as_mut().filter(|_| !document.meshes[id].keeps_detail))
                .map(|all| std::mem::take(&mut all[id.index()][index])),
        })
    };
    let outcomes = for_each_geometry(document, plan, |geometry, task| {
        let built = clusters(geometry, task, wanted, options.simplify.lock_borders);
        geometry.clusters = built.map(|clusters| Arc::new(clusters.with_extras(wanted.to_json())));
        let lod = geometry.clusters.as_ref().and_then(|clusters| clusters.lod());
        lod.is_some_and(|lod| lod.level_count() == 1) && geometry.triangle_count() >= NOTABLE_TRIANGLES
    });
    for (primitive, _) in outcomes.into_iter().filter(|&(_, is_stuck)| is_stuck) {
        let text = format_args!("{primitive} gets no coarser clusters, since too many of its vertices must stay");
        report.notes.add("cluster-lod-stuck", text);
    }
}

fn clusters(geometry: &Geometry, task: &Task, wanted: &MeshletOptions, locks_borders: bool) -> Option<Clusters> {
    let list = analysis::as_list(geometry);
    let stream = geometry.positions()?;
    let surface = Surface {
        positions: &stream.vectors(),
        is_rigid: analysis::placing_streams(geometry).count() == 1,
        rounding: if stream.format().normalized { 2.0 * f32::EPSILON } else { 0.0 },
    };
    let recipe = wanted.recipe(task.kind, surface.is_rigid);
    let finish = |meshlets: &mut Meshlets| {
        if recipe.kind != MeshletKind::Scan {
            meshlets.reorder(REORDER_LEVEL);
        }
        surface.bounds(meshlets)
    };
    let Some(locks) = &task.locks else {
        let mut meshlets = recipe.meshlets(list.index_list(), surface.positions);
        let bounds = finish(&mut meshlets);
        return Some(Clusters::of_meshlets(&meshlets, &bounds));
    };
    let mut options = recipe.cluster_lod();
    options.lock_border = locks_borders;
    let mut lod = simplify::cluster_lod(&list, locks, options);
    let bounds = finish(&mut lod.meshlets);
    Some(Clusters::of_cluster_lod(&lod, &bounds))
}

struct Surface<'a> {
    positions: &'a [[f32; 3]],
    /// No skin or morph target can turn its triangles, so cones hold.
    is_rigid: bool,
    /// How far a reader's positions may be from these: it divides normalized integers in its own way.
    rounding: f32,
}

impl Surface<'_> {
    fn bounds(&self, meshlets: &Meshlets) -> Vec<(Sphere, Cone)> {
        let of_meshlet = |index: usize| {
            let meshlet = meshlets.get(index);
            let mut sphere = meshlet.sphere(self.positions);
            sphere.radius += self.rounding;
            (sphere, if self.is_rigid { meshlet.cone(self.positions, sphere) } else { Cone::OPEN })
        };
        (0..meshlets.len()).into_par_iter().with_min_len(64).map(of_meshlet).collect()
    }
}
