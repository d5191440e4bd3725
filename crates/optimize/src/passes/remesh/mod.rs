//! Voxel remeshing, which replaces each mesh by a watertight surface with vertex colours.

mod output;
mod source;

use gltfpack_core::remesh::{self, RESOLUTIONS};
use gltfpack_document::extensions::{TextureClass, VARIANTS};
use gltfpack_document::{
    Document, Error, Geometry, Hierarchy, Id, Material, Mesh, Meta, Mode, Owner, Pin, Primitive, Result,
};
use rayon::prelude::*;

use crate::analysis::{self, MeshInstances, SampledMaterials, Surface};
use crate::passes::mesh::MeshOverrides;
use crate::passes::{pins, scene};
use crate::{Report, Statistics};
use source::Source;

/// Images are scaled down to this side, which still leaves several texels per voxel of the finest grid.
const MAX_TEXTURE_SIDE: u32 = 1024;
/// This limits the surface area of all meshes, in voxel faces. Each face takes about 500 bytes and a few microseconds.
const MAX_AREA: f64 = 4e6;

/// Remeshes all meshes. The scene's longest side spans `resolution` voxels, and each mesh gets voxels of about that
/// size.
pub(crate) fn run(
    document: &mut Document,
    resolution: u32,
    overrides: &MeshOverrides,
    report: &mut Report,
) -> Result<()> {
    let materials =
        SampledMaterials::read(document, MAX_TEXTURE_SIDE, |_, info| info.slot.class != TextureClass::Normal);
    for error in &materials.errors {
        report.warnings.add("remesh-texture", format_args!("{error}, so remeshing ignores its colours"));
    }
    let source = |id: Id<Mesh>| {
        let mesh = &document.meshes[id];
        Source::of(
            mesh.primitives.iter().filter(|primitive| !overrides.of(mesh).is_exempt && is_replaceable(primitive)),
            &materials,
        )
    };
    let jobs: Vec<(Source, u32)> = document.meshes.ids().map(source).zip(resolutions(document, resolution)).collect();
    check_size(&jobs, resolution)?;
    let remesh_one = |(source, voxels): (Source, u32)| {
        let options = remesh::Options::new(voxels);
        let remeshed =
            remesh::painted(&source.surface.indices, &source.surface.positions, &options, |place| source.color(place));
        (!remeshed.indices.is_empty())
            .then(|| (output::painted_geometry(&remeshed, &source), output::material(&remeshed, &source)))
    };
    let replacements: Vec<_> = jobs.into_par_iter().with_max_len(1).map(remesh_one).collect();

    let triangles_before = Statistics::of(document).triangles;
    for (id, remeshed) in document.meshes.ids().zip(replacements) {
        if !overrides.of(&document.meshes[id]).is_exempt {
            install(document, id, remeshed, report);
        }
    }
    if Statistics::of(document).triangles > triangles_before {
        report.notes.add(
            "remesh-heavier",
            "the remeshed surfaces have more triangles than their sources; -si, -mm or fewer voxels lower that",
        );
    }
    if !document.stable_indices
        && document.primitives().all(|primitive| !primitive.meta.extensions.contains_key(VARIANTS))
    {
        document.meta.extensions.shift_remove(VARIANTS);
    }
    scene::merge_equal_materials(document);
    scene::prune(document);
    Ok(())
}

/// Replaces the geometry of each selected primitive with a watertight surface, which has nothing but its positions,
/// its skin and its morph targets.
pub(crate) fn shapes(document: &mut Document, resolution: u32, is_selected: impl Fn(&Primitive) -> bool) -> Result<()> {
    let materials = SampledMaterials::read(document, 1, |_, _| false);
    let mut jobs = Vec::new();
    for (mesh, voxels) in document.meshes.iter().zip(resolutions(document, resolution)) {
        let selected = mesh.primitives.iter().filter(|primitive| is_selected(primitive));
        jobs.extend(selected.map(|primitive| (Source::of([primitive].into_iter(), &materials), voxels)));
    }
    check_size(&jobs, resolution)?;
    let remesh_one = |(source, voxels): (Source, u32)| {
        let Surface { indices, positions, .. } = &source.surface;
        // Only a painted surface knows the sources of its vertices.
        let remeshed = remesh::painted(indices, positions, &remesh::Options::new(voxels), |_| Some([1.0; 4]));
        (!remeshed.indices.is_empty()).then(|| output::geometry(&remeshed, &source))
    };
    let shapes: Vec<Option<Geometry>> = jobs.into_par_iter().with_max_len(1).map(remesh_one).collect();
    for (primitive, shape) in document.primitives_mut().filter(|primitive| is_selected(primitive)).zip(shapes) {
        shape.into_iter().for_each(|shape| primitive.geometry = shape);
    }
    Ok(())
}

fn check_size(jobs: &[(Source, u32)], resolution: u32) -> Result<()> {
    let area: f64 = jobs.iter().map(|(source, voxels)| source.voxel_area(*voxels)).sum();
    if area > MAX_AREA {
        let advice = (f64::from(resolution) * (MAX_AREA / area).sqrt()) as u32;
        let advice = if advice < *RESOLUTIONS.start() {
            "remesh it in parts".to_owned()
        } else {
            format!("try --remesh {advice}")
        };
        return Err(Error::limit(format_args!(
            "its surface covers {area:.0} voxels, and the limit for remeshing is {MAX_AREA}; {advice}"
        )));
    }
    Ok(())
}

/// Returns the resolution of each mesh. Each coarser level of detail in the source gets half that of the level before
/// it.
fn resolutions(document: &Document, scene_resolution: u32) -> Vec<u32> {
    let mut node_levels = vec![0; document.nodes.len()];
    for chain in analysis::existing_levels(document).chunk_by(|a, b| a.0 == b.0) {
        (1..).zip(chain).for_each(|(depth, (_, level))| node_levels[level.index()] = depth);
    }
    let node_levels =
        Hierarchy::new(&document.nodes).inherit(0, |node, inherited: &i32| node_levels[node.index()].max(*inherited));
    let mut mesh_levels = vec![None::<i32>; document.meshes.len()];
    for (mesh, depth) in
        document.nodes.iter().zip(node_levels).filter_map(|(node, depth)| Some((node.mesh?.index(), depth)))
    {
        mesh_levels[mesh] = Some(mesh_levels[mesh].map_or(depth, |finest| finest.min(depth)));
    }
    let instances = MeshInstances::of(document);
    let mesh_resolution = |(index, depth): (usize, Option<i32>)| {
        let ratio =
            (instances.bounds[index].extent() * instances.scales[index] / instances.scene_sizes[index]).min(1.0);
        ((f64::from(scene_resolution) * ratio * 0.5f64.powi(depth.unwrap_or(0))).round() as u32)
            .max(*RESOLUTIONS.start())
    };
    mesh_levels.into_iter().enumerate().map(mesh_resolution).collect()
}

fn install(document: &mut Document, id: Id<Mesh>, remeshed: Option<(Geometry, Material)>, report: &mut Report) {
    let pinned_reason = pins::vertices_reason(document, Pin::DATA | Pin::ATTRIBUTES);
    let primitives = &mut document.meshes[id].primitives;
    for (index, primitive) in
        primitives.iter().enumerate().filter(|(_, primitive)| primitive.geometry.triangle_count() > 0)
    {
        let reason = match (is_replaceable(primitive), &remeshed) {
            (false, _) => pinned_reason.as_str(),
            (true, None) => "none of it is visible",
            (true, Some(_)) => continue,
        };
        report
            .notes
            .add("remesh-skipped", format_args!("{} is not remeshed, since {reason}", Owner::Primitive(id, index)));
    }
    let Some((geometry, material)) = remeshed else { return };
    let pins = primitives
        .extract_if(.., |primitive| is_replaceable(primitive))
        .map(|primitive| primitive.meta.pins)
        .collect::<Pin>()
        & Pin::MESH_SPACE;
    let material = Some(document.materials.add(material));
    primitives.insert(0, Primitive { geometry, material, meta: Meta { pins, ..Meta::default() } });
    let lost = "materials, textures, material animations, variants and other attributes";
    report
        .notes
        .add("remeshed", format_args!("meshes became watertight surfaces with vertex colours, without their {lost}"));
}

fn is_replaceable(Primitive { geometry, meta, .. }: &Primitive) -> bool {
    geometry.mode == Mode::Triangles && geometry.positions().is_some() && !meta.pinned(Pin::DATA | Pin::ATTRIBUTES)
}
