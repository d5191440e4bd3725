//! FBX, binary or as text. ufbx parses it, converts its axes and units, and evaluates its pivots and curves.

mod animation;
mod attachments;
mod geometry;
mod load;
mod materials;
mod meshes;
mod morphs;
mod nodes;
mod skins;

use glam::{DQuat, DVec3};
use gltfpack_document::{Document, Input, Resolver, Result, Source, Warnings};

use crate::Settings;
use nodes::NodeIds;

pub(crate) fn read(source: Source, resolver: &dyn Resolver, Settings { limits, .. }: &Settings) -> Result<Input> {
    let mut warnings = Warnings::default();
    let scene = load::load(&source, limits, &mut warnings)?;
    let mut document = Document::default();
    let ids = NodeIds::new(&scene);
    nodes::add(&scene, ids, &mut document, &mut warnings);
    meshes::add(&scene, ids, &mut document, resolver, limits, &mut warnings)?;
    animation::add(&scene, ids, &mut document, limits, &mut warnings)?;
    warn_of_unconverted(&scene, &mut warnings);
    Input::repaired(document, warnings)
}

fn warn_of_unconverted(scene: &ufbx::Scene, warnings: &mut Warnings) {
    let is_subdivided = |mesh: &&ufbx::Mesh| {
        mesh.subdivision_preview_levels > 0 && mesh.subdivision_display_mode != ufbx::SubdivisionDisplayMode::Disabled
    };
    let skins = || scene.skin_deformers.iter().map(|skin| skin.skinning_method);
    let is_dual =
        |method: &ufbx::SkinningMethod| !matches!(method, ufbx::SkinningMethod::Linear | ufbx::SkinningMethod::Rigid);
    let counts = [
        (scene.nurbs_surfaces.len() + scene.nurbs_trim_surfaces.len(), "NURBS surfaces, which were left out"),
        (scene.nurbs_curves.len() + scene.line_curves.len(), "curves, which were left out"),
        (scene.procedural_geometries.len(), "procedural geometry, which was left out"),
        (scene.cache_deformers.len(), "geometry caches, which were left out"),
        (scene.constraints.len(), "constraints, which were left out; bake them into the animation"),
        (scene.audio_clips.len(), "audio, which was left out"),
        (
            scene.meshes.as_ref().iter().map(|mesh| &**mesh).filter(is_subdivided).count(),
            "subdivision surfaces, so their control meshes were kept",
        ),
        (skins().filter(is_dual).count(), "dual quaternion skinning, so the skins are linear"),
    ];
    for (count, what) in counts.into_iter().filter(|(count, _)| *count > 0) {
        warnings.add("unconverted", format_args!("glTF has no {what} ({count} in the file)"));
    }
}

fn is_from_blender(scene: &ufbx::Scene) -> bool {
    matches!(scene.metadata.exporter, ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii)
}

/// Most programs name only the node of a mesh.
fn name_of(mesh: &ufbx::Mesh) -> &str {
    let mut names = [&mesh.element]
        .into_iter()
        .chain(mesh.element.instances.iter().map(|node| &node.element))
        .map(|element| &*element.name);
    names.find(|name| !name.is_empty()).unwrap_or_default()
}

fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> DVec3 {
    DVec3::new(x, y, z)
}

fn quaternion(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(x, y, z, w)
}
