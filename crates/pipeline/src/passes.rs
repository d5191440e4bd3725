//! The order of the passes.

use gltfpack_document::{Document, Result};

use crate::{Options, Progress, Report, labels, mesh, pins, quantize, repair, scene};

pub(crate) fn run(
    document: &mut Document,
    options: &Options,
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<()> {
    // What must not change is settled first, since every later pass asks.
    progress.update("checking", 0.1);
    if options.drop_unknown {
        pins::drop_unknown_extensions(document, report);
    }
    pins::pin(document, &options.keep, report);
    labels::drop_unwanted(document, &options.keep, report);

    // From here on a primitive is an indexed list of sound vertices that are all in use.
    repair::image_sources(document, report);
    mesh::make_lists(document, report);
    repair::empty_meshes(document, report);
    scene::prune(document);
    mesh::drop_unused_attributes(document, &options.keep, report);
    repair::vertices(document, report);

    // Rounding makes more vertices equal, so welding follows it.
    progress.update("quantizing", 0.2);
    mesh::snap_positions(document, &options.mesh);
    quantize::vertices(document, options, report);
    progress.update("ordering", 0.35);
    mesh::optimize(document, options, &|done| progress.update("ordering", 0.35 + 0.5 * done));
    Ok(())
}
