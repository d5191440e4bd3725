//! Grouping the meshes that are to be simplified into jobs.

use std::collections::BTreeSet;

use gltfpack_document::{Document, Geometry, Id, Mesh, Pin, Primitive};

use super::attachments::{self, LodAttachment};
use super::job::Job;
use super::merged_mesh::Locks;
use crate::analysis::{self, MeshInstances, shared_borders};
use crate::passes::mesh::{MeshOverride, MeshOverrides};
use crate::passes::{pins, splats};
use crate::support::{group_by, identity};
use crate::{Options, Report};

/// Creates the jobs, and moves the geometry of their meshes out of the document.
pub(super) fn take_jobs(
    document: &mut Document,
    instances: &MeshInstances,
    options: &Options,
    overrides: &MeshOverrides,
    report: &mut Report,
) -> Vec<Job> {
    let applies_to_all = options.simplify.target.is_some() || !options.simplify.levels.is_empty();
    let is_selected = |rule: MeshOverride| !rule.is_exempt && (applies_to_all || rule.simplifies());
    let is_pinned = |mesh: &Mesh| mesh.primitives.iter().any(|primitive| primitive.meta.pinned(Pin::DATA));
    let selected = document.meshes.entries().filter(|(_, mesh)| is_selected(overrides.of(mesh)));
    let (pinned, unpinned): (Vec<_>, Vec<_>) = selected.partition(|(_, mesh)| is_pinned(mesh));
    let reason = pins::vertices_reason(document, Pin::DATA);
    // Splats have a pass of their own, which serves a ratio and nothing else.
    let is_reduced =
        |mesh: &Mesh| options.simplify.levels.is_empty() && mesh.primitives.iter().all(splats::is_optimized);
    for (id, _) in pinned.into_iter().filter(|(_, mesh)| !is_reduced(mesh)) {
        report.notes.add("simplify-pinned", format_args!("{id} is not simplified, since {reason}"));
    }
    let writes_levels = writes_levels(document, options, report);
    let key = |id: Id<Mesh>, mesh: &Mesh| {
        (
            mesh.tag,
            writes_levels[id.index()],
            Vec::from_iter(mesh.primitives.iter().map(|primitive| identity(&primitive.geometry))),
        )
    };
    let groups = group_by(unpinned.into_iter().map(|(id, mesh)| (key(id, mesh), id)));

    let mut shared_borders = shared_borders(document, instances);
    let job = |meshes: Vec<Id<Mesh>>| {
        let first = meshes[0];
        let indices = meshes.iter().map(|id| id.index());
        let any = |test: &dyn Fn(&Mesh, &Primitive) -> bool| {
            let mut members = meshes.iter().map(|&id| &document.meshes[id]);
            members.any(|mesh| mesh.primitives.iter().any(|primitive| test(mesh, primitive)))
        };
        let materials =
            |primitive: &Primitive| Vec::from_iter(primitive.materials().into_iter().map(|id| &document.materials[id]));
        let has_sidedness = |is_double_sided: bool| {
            any(&|_, primitive| match &materials(primitive)[..] {
                [] => !is_double_sided,
                some => some.iter().any(|material| material.is_double_sided() == is_double_sided),
            })
        };
        let has_one_sidedness = has_sidedness(true) != has_sidedness(false);
        let scale = indices.clone().map(|mesh| instances.scales[mesh]).fold(0.0, f64::max);
        let scene_size = indices.clone().map(|mesh| instances.scene_sizes[mesh]).fold(f64::INFINITY, f64::min);
        let joints: BTreeSet<u16> =
            indices.clone().flat_map(|mesh| &instances.magnifying_joints[mesh]).copied().collect();
        let positions = indices.clone().flat_map(|mesh| std::mem::take(&mut shared_borders[mesh])).collect();
        Job {
            locks: Locks { positions, joints: Vec::from_iter(joints) },
            levels: if writes_levels[first.index()] { options.simplify.levels.clone() } else { Vec::new() },
            rule: overrides.of(&document.meshes[first]),
            instance_count: indices.map(|mesh| instances.matrices[mesh].len() as u64).sum(),
            scale,
            size: instances.bounds[first.index()].extent() * scale,
            scene_size,
            is_blended: any(&|_, primitive| primitive.is_blended(&document.materials)),
            hides_covered: !any(&|_, primitive| !materials(primitive).into_iter().all(analysis::is_opaque))
                && has_one_sidedness,
            is_fitted: false,
            is_baked: options.bake.maps,
            keeps_primitives: any(&|mesh, primitive| {
                mesh.meta.pinned(Pin::NAME_AND_EXTRAS) || primitive.meta.pinned(Pin::IDENTITY)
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

/// Returns, for each mesh, whether its coarser levels can be written.
fn writes_levels(document: &Document, options: &Options, report: &mut Report) -> Vec<bool> {
    let mut writes = vec![options.simplify.level_files; document.meshes.len()];
    if options.simplify.level_files || options.simplify.levels.is_empty() {
        return writes;
    }
    for ((id, node), attachment) in document.nodes.entries().zip(attachments::find(document, &options.keep)) {
        match (node.mesh, attachment) {
            (None, _) => {}
            (Some(_), LodAttachment::Impossible(obstacle)) => {
                let reason = obstacle.describe(document);
                let text = format_args!("{id} gets no levels of detail, since {reason}; --lod-files needs no nodes");
                report.notes.add("lods-skipped", text);
            }
            (Some(mesh), _) => writes[mesh.index()] = true,
        }
    }
    writes
}
