//! The order of the passes.

use gltfpack_document::{Document, Result};

use crate::{
    Options, Packer, Progress, Report, animation, extras, labels, mesh, meshlets, pins, quantize, remesh, repair,
    scene, simplify, textures,
};

pub(crate) fn run(
    document: &mut Document,
    options: &Options,
    packer: &Packer,
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<()> {
    // What must not change is settled first, since every later pass asks.
    progress.update("checking", 0.1);
    meshlets::check_options(options)?;
    extras::check_options(options)?;
    extras::drop_outdated(document, options);
    if options.drop_unknown {
        pins::drop_unknown_extensions(document, report);
    }
    animation::select_clips(document, &options.animation.clips, report);
    pins::pin(document, &options.keep, report);
    repair::image_sources(document, report);

    // Rules and errors name images, so they are planned before names go. They then take nearly all of the time.
    let images = match textures::plan(document, options, packer, report)? {
        None => scene_and_geometry(document, options, report, progress).map(|()| Default::default())?,
        Some(plan) => {
            // The plan stays on this thread, which may have to wait for other runs.
            let mut geometry = Ok(());
            let images = rayon::in_place_scope(|scope| {
                scope.spawn(|_| geometry = scene_and_geometry(document, options, report, &()));
                plan.encode(&|done| progress.update("textures", 0.1 + 0.75 * done))
            });
            geometry.and(images)?
        }
    };
    textures::finish(document, images, &options.textures, report);

    // A file for a level has vertex numbers of its own.
    if options.simplify.level_paths("-".as_ref()).is_empty() {
        finish(document, options, report, progress)?;
    }
    Ok(())
}

/// Finishes the document for the file of one level of detail.
pub(crate) fn only_level(document: &mut Document, level: usize, options: &Options, report: &mut Report) -> Result<()> {
    simplify::only_level(document, level);
    finish(document, options, report, &())
}

/// Adds what depends on the final nodes, vertex numbers, bounds or texels.
fn finish(document: &mut Document, options: &Options, report: &mut Report, progress: &dyn Progress) -> Result<()> {
    if !options.keep.scene && !document.stable_indices {
        scene::name_moving_copies(document);
    }
    if options.meshlets.is_some() {
        progress.update("meshlets", 0.85);
        meshlets::build(document, options, report);
    }
    extras::build(document, options, report)
}

fn scene_and_geometry(
    document: &mut Document,
    options: &Options,
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<()> {
    let rulings = mesh::Rulings::settle(document, options, report);
    labels::drop_unwanted(document, &options.keep, report);
    mesh::free_corners(document);
    if options.keep.data {
        repair::empty_meshes(document, report);
        repair::animations(document, &options.keep, report);
        repair::instances(document, &options.keep, report);
        repair::vertices(document, &options.keep, report);
        return Ok(());
    }

    // From here on a primitive is an indexed list of sound vertices that are all in use.
    mesh::make_lists(document, report);
    repair::empty_meshes(document, report);
    repair::animations(document, &options.keep, report);
    scene::prune_and_report(document, report);
    repair::instances(document, &options.keep, report);
    quantize::dequantize(document, options);
    scene::merge_equal_materials(document);
    mesh::drop_unused_attributes(document, &options.keep, report);
    repair::vertices(document, &options.keep, report);
    mesh::generate_shading(document, options, report);
    repair::refuse_invalid(&options.keep, report)?;
    // The palette's UVs take the place of those that just went.
    if options.textures.palette {
        textures::merge_flat_materials(document, report)?;
        scene::merge_equal_materials(document);
    }
    scene::merge_equal_meshes(document);

    // A node whose tracks all go is static, so animation comes before flattening.
    progress.update("animation", 0.15);
    animation::optimize(document, options, report);
    progress.update("flattening", 0.2);
    scene::restructure(document, options)?;
    scene::prune(document);

    // The meshes of one frame are one by now, and their borders need no locks.
    mesh::snap_positions(document, &options.mesh);
    if let Some(resolution) = options.simplify.remesh {
        progress.update("remeshing", 0.21);
        remesh::run(document, resolution, &rulings, report)?;
    }
    progress.update("simplifying", 0.22);
    simplify::run(document, options, &rulings, report)?;
    rulings.mark_exempt(document);

    // Rounding makes more vertices equal, so welding follows it.
    progress.update("quantizing", 0.25);
    quantize::vertices(document, options, &rulings, report);
    progress.update("ordering", 0.35);
    mesh::optimize(document, options, &|done| progress.update("ordering", 0.35 + 0.5 * done));
    mesh::shrink_morph_targets(document, options);
    if !options.simplify.levels.is_empty() && !options.simplify.level_files {
        simplify::link_levels(document, &options.keep);
    }
    Ok(())
}
