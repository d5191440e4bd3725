//! The passes, in the order in which they run.
//!
//! A pass is a plain function of the document and its options that adds to the report. It does not print or read files.

mod animation;
mod atlas;
mod bake;
mod derived;
pub mod edit;
pub(crate) mod mesh;
mod meshlets;
mod names_and_extras;
pub(crate) mod pins;
mod quantize;
mod remesh;
pub(crate) mod repair;
pub(crate) mod scene;
mod shared_atlas;
pub(crate) mod simplify;
mod splats;
#[cfg(test)]
mod tests;
pub(crate) mod textures;
mod viewers;

use gltfpack_document::{Document, Result, Warnings};

pub use shared_atlas::AtlasSources;

use crate::{Context, Options, OutputFormat, Progress, Report, Statistics};
use bake::Bake;
use mesh::{GeometryTuning, MeshOverrides};
use textures::Plan;

/// Runs all passes on a document, and adds their results to `report`.
///
/// It returns the optimized document, followed by one for each coarser level of detail if
/// [`level_files`](crate::options::SimplifyOptions::level_files) is set. Options that have not been
/// [resolved](Options::resolve) are resolved for a GLB.
///
/// # Errors
/// If the options are invalid, the source holds data that cannot be repaired, or a triangle budget cannot be met.
pub fn optimize(
    mut document: Document,
    options: &Options,
    context: &Context,
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<Vec<Document>> {
    progress.update("checking", 0.1);
    let options = &prepare(&mut document, options, report)?;

    // Rules and errors refer to images by name, so the source's images are planned before any name is dropped.
    let mut plan = Plan::new(&mut document, options, context, report)?;
    let overrides = MeshOverrides::settle(&mut document, options, report);
    let first_half = |document: &mut Document, report: &mut Report, progress: &dyn Progress| {
        clean_up(document, options, &overrides, context, report, progress)?;
        simplify(document, options, &overrides, report, progress)
    };

    // Encoding takes most of a run, so it starts as soon as no later pass can change which images are needed.
    let waits_for_meshes = changes_textures(options);
    if waits_for_meshes {
        first_half(&mut document, report, progress)?;
        plan.update(&mut document, options, report)?;
    }
    let images = encode_beside(plan, progress, |progress| {
        if !waits_for_meshes {
            first_half(&mut document, report, progress)?;
        }
        quantize_and_order(&mut document, options, &overrides, report, progress);
        Ok(())
    })?;
    finish(document, images, options, report, progress)
}

/// Returns the draw calls that [`optimize`] would leave, in a fraction of its time.
///
/// # Errors
/// If the options are invalid, or the source holds data that cannot be repaired.
pub fn count_draw_calls(mut document: Document, options: &Options, context: &Context) -> Result<u64> {
    let report = &mut Report::default();
    let options = &prepare(&mut document, options, report)?;
    clean_up(&mut document, options, &MeshOverrides::default(), context, report, &())?;
    Ok(Statistics::of(&document).draw_calls)
}

/// Returns whether a pass replaces textures, or the UVs that sample them.
fn changes_textures(options: &Options) -> bool {
    let Options { simplify, bake, .. } = options;
    simplify.remesh.is_some() || simplify.remove_hidden || bake.maps || bake.occlusion || bake.atlas.is_some()
}

/// Returns whether [`clean_up`] simplifies, since it bakes textures for the result. Occlusion that levels share comes first.
fn simplifies_before_baking(Options { simplify, bake, .. }: &Options) -> bool {
    bake.maps || bake.occlusion && simplify.target.is_some() && simplify.levels.is_empty()
}

/// Encodes the images of `plan` while `geometry` runs. The slower of the two is the one that reports progress.
fn encode_beside(
    plan: Plan,
    progress: &dyn Progress,
    geometry: impl FnOnce(&dyn Progress) -> Result<()> + Send,
) -> Result<textures::Results> {
    if plan.is_empty() {
        return geometry(progress).map(|()| textures::Results::default());
    }
    // The plan stays on this thread, which may have to wait for other runs.
    let mut geometry_result = Ok(());
    let images = rayon::in_place_scope(|scope| {
        scope.spawn(|_| geometry_result = geometry(&()));
        plan.encode(&|done| progress.update("textures", 0.1 + 0.75 * done))
    });
    geometry_result.and(images)
}

/// Applies the edits, drops what the options exclude, and sets the pins that every later pass consults.
///
/// It returns the options that apply to this document.
pub(crate) fn prepare(document: &mut Document, options: &Options, report: &mut Report) -> Result<Options> {
    let options = options.resolve(OutputFormat::Glb, &mut Warnings::default())?;
    let options = edit::apply(document, &options, report)?;
    let resolved =
        derived::inherit_settings(document, &options)?.resolve(OutputFormat::Glb, &mut Warnings::default())?;
    let options = &resolved;
    derived::drop_outdated(document, options);
    if options.drop_unknown {
        pins::drop_unknown_extensions(document, report);
    }
    animation::select_animations(document, &options.animation.clips, report);
    if options.animation.clip_files {
        animation::pin_target_names(document);
    }
    pins::pin(document, &options.keep, report);
    viewers::replace_unsupported(document, options, report)?;
    repair::image_sources(document, report);
    Ok(resolved)
}

/// Repairs the data, and drops what nothing uses.
fn repair(document: &mut Document, options: &Options, report: &mut Report) -> Result<()> {
    names_and_extras::drop_unwanted(document, &options.keep, report);
    mesh::allow_triangle_rotation(document);
    if options.keep.data {
        repair::empty_meshes(document, report);
        repair::animations(document, &options.keep, report);
        repair::instances(document, &options.keep, report);
        repair::vertices(document, &options.keep, report);
        return Ok(());
    }

    // After these passes a primitive is an indexed list, and all its vertices are valid and in use.
    mesh::make_lists(document, report);
    repair::empty_meshes(document, report);
    repair::animations(document, &options.keep, report);
    scene::prune_and_report(document, report);
    repair::instances(document, &options.keep, report);
    quantize::dequantize(document, options);
    scene::merge_equal_materials(document);
    mesh::drop_unused_attributes(document, &options.keep, report);
    splats::drop_unwanted(document, options, report);
    repair::vertices(document, &options.keep, report);
    mesh::generate_shading(document, options, report);
    repair::reject_invalid(&options.keep, report)
}

/// Runs the passes that work on real values: repairs, atlases, animation, the scene graph, remeshing and baking.
pub(crate) fn clean_up(
    document: &mut Document,
    options: &Options,
    overrides: &MeshOverrides,
    context: &Context,
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<()> {
    repair(document, options, report)?;
    if options.keep.data {
        return Ok(());
    }
    if let Some(max_side) = options.bake.atlas {
        progress.update("atlas", 0.12);
        atlas::merge_materials(document, max_side, options, context, report)?;
    }
    // The palette needs a free UV set, so it follows the removal of unused attributes.
    if options.textures.palette {
        textures::merge_flat_materials(document, report)?;
        scene::merge_equal_materials(document);
    }
    scene::merge_equal_meshes(document);

    // A node that loses all its channels becomes static, so animation comes before flattening.
    progress.update("animation", 0.15);
    animation::optimize(document, options, 1.0, report);
    progress.update("flattening", 0.2);
    scene::merge_congruent_meshes(document, options, report);
    scene::restructure(document, options)?;
    scene::prune(document);

    // Meshes that move together have been joined, so the borders between them need no locks.
    mesh::snap_positions(document, &options.mesh);
    if options.simplify.remove_hidden {
        progress.update("visibility", 0.2);
        mesh::remove_hidden(document, overrides, report);
        scene::prune(document);
    }
    reshape(document, options, overrides, context, report, progress)
}

/// Remeshes and bakes.
fn reshape(
    document: &mut Document,
    options: &Options,
    overrides: &MeshOverrides,
    context: &Context,
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<()> {
    let bake = options.bake.maps.then(|| Bake::begin(document, options, overrides, report)).transpose()?;
    if let Some(resolution) = options.simplify.remesh.filter(|_| bake.is_none()) {
        progress.update("remeshing", 0.21);
        remesh::run(document, resolution, overrides, report)?;
    }
    if simplifies_before_baking(options) {
        progress.update("simplifying", 0.22);
        simplify::run(document, options, overrides, report)?;
    }
    match bake {
        Some(bake) => bake.finish(document, options, context, report, progress),
        None if options.bake.occlusion => bake::add_occlusion(document, options, context, report, progress),
        None => Ok(()),
    }
}

/// Applies the choices of a search that no later pass reads.
pub(crate) fn apply_tuning(document: &mut Document, options: &Options, tuning: &GeometryTuning, report: &mut Report) {
    mesh::drop_tangents(document, tuning);
    if let Some(slack) = tuning.animation_slack {
        animation::optimize(document, options, slack.into(), report);
    }
}

pub(crate) fn simplify(
    document: &mut Document,
    options: &Options,
    overrides: &MeshOverrides,
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<()> {
    if !options.keep.data && !simplifies_before_baking(options) {
        progress.update("simplifying", 0.22);
        simplify::run(document, options, overrides, report)?;
    }
    if !options.keep.data {
        splats::simplify(document, options, overrides, report);
    }
    overrides.mark_exempt(document);
    Ok(())
}

/// Runs the passes that decide how vertices and indices are stored.
pub(crate) fn quantize_and_order(
    document: &mut Document,
    options: &Options,
    overrides: &MeshOverrides,
    report: &mut Report,
    progress: &dyn Progress,
) {
    if options.keep.data {
        return;
    }
    // Rounding makes more vertices equal, so welding follows it.
    progress.update("quantizing", 0.25);
    splats::quantize(document, options);
    quantize::vertices(document, options, overrides, report);
    progress.update("ordering", 0.35);
    mesh::optimize(document, options, &|done| progress.update("ordering", 0.35 + 0.5 * done));
    mesh::shrink_morph_targets(document, options);
    if !options.simplify.levels.is_empty() && !options.simplify.level_files {
        simplify::link_levels(document, &options.keep);
        // A level that saves no triangles is left out, and so are its baked maps.
        if options.bake.maps {
            scene::prune(document);
        }
    }
}

/// Installs the images, and returns the document of each output file.
pub(crate) fn finish(
    mut document: Document,
    images: textures::Results,
    options: &Options,
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<Vec<Document>> {
    textures::finish(&mut document, images, &options.textures, report);
    viewers::finish(&mut document, options, report);
    if options.copies.apply_transforms {
        scene::clear_root_transforms(&mut document, report);
    }
    if options.animation.clip_files {
        animation::name_targets(&mut document);
    }

    // The file of each level has its own vertex order, and so its own meshlets.
    let level_count = if options.simplify.level_files { options.simplify.levels.len() + 1 } else { 1 };
    let mut levels = vec![document; level_count];
    for (level, document) in levels.iter_mut().enumerate() {
        if level_count > 1 {
            simplify::only_level(document, level);
        }
        add_derived_data(document, options, report, progress)?;
    }
    Ok(levels)
}

/// Adds the data that depends on the final nodes, vertex order, bounds or texels.
fn add_derived_data(
    document: &mut Document,
    options: &Options,
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<()> {
    if !options.keep.scene && !document.stable_indices {
        scene::name_ambiguous_animated_nodes(document);
    }
    if options.meshlets.is_some() {
        progress.update("meshlets", 0.85);
        meshlets::build(document, options, report);
    }
    derived::build(document, options, report)
}
