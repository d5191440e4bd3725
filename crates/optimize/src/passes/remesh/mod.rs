//! Replacing each mesh by a closed shell with vertex colours.

mod proxy;
mod source;

use gltfpack_core::remesh::{self, RESOLUTIONS};
use gltfpack_document::{
    Document, Error, Geometry, Hierarchy, Id, Material, Mesh, Meta, Mode, Owner, Pin, Primitive, Result,
};
use rayon::prelude::*;

use crate::analysis;
use crate::analysis::Looks;
use crate::analysis::MeshInstances;
use crate::passes::mesh::MeshOverrides;
use crate::passes::scene;
use crate::{Report, Statistics};
use source::Source;

const VARIANTS: &str = "KHR_materials_variants";
/// Of all meshes, in faces of their voxels. Each takes about 500 bytes and a few microseconds.
const MAX_AREA: f64 = 4e6;

/// The longest side of the scene has `resolution` voxels, and all meshes get voxels of that size as far as they can.
pub(crate) fn run(
    document: &mut Document,
    resolution: u32,
    overrides: &MeshOverrides,
    report: &mut Report,
) -> Result<()> {
    if !RESOLUTIONS.contains(&resolution) {
        return Err(Error::input("remeshing takes 4 to 256 voxels along a side"));
    }
    let looks = Looks::read(document, report);
    let source = |id: Id<Mesh>| {
        let mesh = &document.meshes[id];
        Source::of(mesh.primitives.iter().filter(|own| !overrides.of(mesh).is_exempt && may_go(own)), &looks)
    };
    let jobs: Vec<(Source, u32)> = document.meshes.ids().map(source).zip(resolutions(document, resolution)).collect();
    let area: f64 = jobs.iter().map(|(source, voxels)| source.covered(*voxels)).sum();
    if area > MAX_AREA {
        let advice = (f64::from(resolution) * (MAX_AREA / area).sqrt()) as u32;
        let advice = if advice < *RESOLUTIONS.start() {
            "remesh it in parts".to_owned()
        } else {
            format!("try --remesh {advice}")
        };
        return Err(Error::input(format_args!(
            "its surface covers {area:.0} voxels, and remeshing takes {MAX_AREA}; {advice}"
        )));
    }
    let shell = |(source, voxels): (Source, u32)| {
        let options = remesh::Options::new(voxels);
        let shell = remesh::painted(&source.indices, &source.positions, &options, |place| source.color(place));
        (!shell.indices.is_empty()).then(|| (proxy::geometry(&shell, &source), proxy::material(&shell, &source)))
    };
    let shells: Vec<_> = jobs.into_par_iter().with_max_len(1).map(shell).collect();

    let drawn = Statistics::of(document).triangles;
    for (id, shell) in document.meshes.ids().zip(shells) {
        if !overrides.of(&document.meshes[id]).is_exempt {
            install(document, id, shell, report);
        }
    }
    if Statistics::of(document).triangles > drawn {
        report.notes.add(
            "remesh-heavier",
            "the shells have more triangles than their sources; -si, -mm or fewer voxels lower that",
        );
    }
    if !document.stable_indices && document.primitives().all(|own| !own.meta.extensions.contains_key(VARIANTS)) {
        document.meta.extensions.shift_remove(VARIANTS);
    }
    scene::merge_equal_materials(document);
    scene::prune(document);
    Ok(())
}

/// For each mesh. Each coarser level of detail that the source has gets half as many voxels as the last.
fn resolutions(document: &Document, of_scene: u32) -> Vec<u32> {
    let mut ranks = vec![0; document.nodes.len()];
    for chain in analysis::existing_levels(document).chunk_by(|a, b| a.0 == b.0) {
        (1..).zip(chain).for_each(|(rank, (_, level))| ranks[level.index()] = rank);
    }
    let ranks = Hierarchy::new(&document.nodes).inherit(0, |node, above: &i32| ranks[node.index()].max(*above));
    let mut details = vec![None::<i32>; document.meshes.len()];
    for (mesh, rank) in document.nodes.iter().zip(ranks).filter_map(|(node, rank)| Some((node.mesh?.index(), rank))) {
        details[mesh] = Some(details[mesh].map_or(rank, |known| known.min(rank)));
    }
    let stage = MeshInstances::of(document);
    let of_mesh = |(number, rank): (usize, Option<i32>)| {
        let share = (stage.bounds[number].extent() * stage.scales[number] / stage.size).min(1.0);
        ((f64::from(of_scene) * share * 0.5f64.powi(rank.unwrap_or(0))).round() as u32).max(*RESOLUTIONS.start())
    };
    details.into_iter().enumerate().map(of_mesh).collect()
}

fn install(document: &mut Document, id: Id<Mesh>, shell: Option<(Geometry, Material)>, report: &mut Report) {
    let primitives = &mut document.meshes[id].primitives;
    for (index, primitive) in primitives.iter().enumerate().filter(|(_, own)| own.geometry.triangle_count() > 0) {
        let reason = match (may_go(primitive), &shell) {
            (false, _) => "an extension depends on its vertices",
            (true, None) => "nothing of it shows",
            (true, Some(_)) => continue,
        };
        report
            .notes
            .add("remesh-skipped", format_args!("{} is not remeshed, since {reason}", Owner::Primitive(id, index)));
    }
    let Some((geometry, material)) = shell else { return };
    let pins = primitives.extract_if(.., |own| may_go(own)).map(|own| own.meta.pins).collect::<Pin>() & Pin::MESH_SPACE;
    let material = Some(document.materials.add(material));
    primitives.insert(0, Primitive { geometry, material, meta: Meta { pins, ..Meta::default() } });
    let lost = "materials, textures, material animations, variants and other attributes";
    report.notes.add("remeshed", format_args!("meshes became closed shells with vertex colours, without their {lost}"));
}

fn may_go(Primitive { geometry, meta, .. }: &Primitive) -> bool {
    geometry.mode == Mode::Triangles && geometry.positions().is_some() && !meta.pinned(Pin::DATA | Pin::ATTRIBUTES)
}
