//! Dividing the meshes that are to change into jobs.

use std::collections::BTreeSet;

use gltfpack_document::{Document, Geometry, Id, Mesh, Pin, Primitive};

use super::contacts;
use super::job::Job;
use super::seats::{self, Seat};
use super::whole::Locks;
use crate::analysis::MeshInstances;
use crate::analysis::is_blended;
use crate::passes::mesh::{MeshOverride, MeshOverrides};
use crate::support::{group_by, identity};
use crate::{Options, Report};

/// Takes the geometry out of those meshes.
pub(super) fn take_jobs(
    document: &mut Document,
    stage: &MeshInstances,
    options: &Options,
    overrides: &MeshOverrides,
    report: &mut Report,
) -> Vec<Job> {
    let applies_to_all = options.simplify.target.is_some() || !options.simplify.levels.is_empty();
    let is_wanted = |ruling: MeshOverride| !ruling.is_exempt && (applies_to_all || ruling.ratio.is_some());
    let is_pinned = |mesh: &Mesh| mesh.primitives.iter().any(|primitive| primitive.meta.pinned(Pin::DATA));
    let wanted = document.meshes.entries().filter(|(_, mesh)| is_wanted(overrides.of(mesh)));
    let (pinned, open): (Vec<_>, Vec<_>) = wanted.partition(|(_, mesh)| is_pinned(mesh));
    for (id, _) in pinned {
        report
            .notes
            .add("simplify-pinned", format_args!("{id} is not simplified, since an extension depends on its vertices"));
    }
    let shows_levels = shows_levels(document, options, report);
    let key = |id: Id<Mesh>, mesh: &Mesh| {
        (
            mesh.tag,
            shows_levels[id.index()],
            Vec::from_iter(mesh.primitives.iter().map(|primitive| identity(&primitive.geometry))),
        )
    };
    let groups = group_by(open.into_iter().map(|(id, mesh)| (key(id, mesh), id)));

    let mut contacts = contacts::find(document, stage);
    let job = |meshes: Vec<Id<Mesh>>| {
        let first = meshes[0];
        let numbers = meshes.iter().map(|id| id.index());
        let any = |test: &dyn Fn(&Mesh, &Primitive) -> bool| {
            let mut all = meshes.iter().map(|&id| &document.meshes[id]);
            all.any(|mesh| mesh.primitives.iter().any(|primitive| test(mesh, primitive)))
        };
        let scale = numbers.clone().map(|mesh| stage.scales[mesh]).fold(0.0, f64::max);
        let joints: BTreeSet<u16> = numbers.clone().flat_map(|mesh| &stage.magnifying_joints[mesh]).copied().collect();
        let places = numbers.clone().flat_map(|mesh| std::mem::take(&mut contacts[mesh])).collect();
        Job {
            locks: Locks { places, joints: Vec::from_iter(joints) },
            levels: if shows_levels[first.index()] { options.simplify.levels.clone() } else { Vec::new() },
            ruling: overrides.of(&document.meshes[first]),
            copies: numbers.map(|mesh| stage.copies[mesh].len() as u64).sum(),
            scale,
            size: stage.bounds[first.index()].extent() * scale,
            is_blended: any(&|_, primitive| is_blended(document, primitive)),
            keeps_primitives: any(&|mesh, primitive| {
                mesh.meta.pinned(Pin::LABELS) || primitive.meta.pinned(Pin::IDENTITY)
            }),
            geometries: meshes.iter().fold(Vec::new(), |_, &id| take_geometries(&mut document.meshes[id])),
            meshes,
        }
    };
    groups.into_iter().map(job).collect()
}

fn take_geometries(mesh: &mut Mesh) -> Vec<Geometry> {
    mesh.primitives.iter_mut().map(|primitive| std::mem::take(&mut primitive.geometry)).collect()
}

/// For each mesh, whether coarser levels of it would be written.
fn shows_levels(document: &Document, options: &Options, report: &mut Report) -> Vec<bool> {
    let mut shows = vec![options.simplify.level_files; document.meshes.len()];
    if options.simplify.level_files || options.simplify.levels.is_empty() {
        return shows;
    }
    for ((id, node), seat) in document.nodes.entries().zip(seats::find(document, &options.keep)) {
        match (node.mesh, seat) {
            (None, _) => {}
            (Some(_), Seat::Nowhere(why)) => {
                let text = format_args!("{id} gets no levels of detail, since {why}; --lod-files needs no nodes");
                report.notes.add("lods-skipped", text);
            }
            (Some(mesh), _) => shows[mesh.index()] = true,
        }
    }
    shows
}
