//! Passes over the scene graph.

mod anchors;
mod bindings;
mod flatten;
mod holders;
mod instancing;
mod materials;
mod merge;
mod origins;
mod pool;
mod prune;

use gltfpack_document::{Document, Result};

pub(crate) use bindings::name_moving_copies;
pub(crate) use holders::{move_mesh_to_child, retarget_weights};
pub(crate) use merge::{merge_equal_materials, merge_equal_meshes};
pub(crate) use prune::{delete_unlinked, prune, prune_and_report, reached};

use crate::Options;
use anchors::Anchors;

/// Draws the same with fewer nodes and fewer calls. What is no longer needed is left for [`prune`].
pub(crate) fn restructure(document: &mut Document, options: &Options) -> Result<()> {
    // A file without scenes is a library of parts, and each must stay what it is.
    if options.keep.scene || document.stable_indices || document.scenes.is_empty() {
        return Ok(());
    }
    let anchors = Anchors::new(document);
    let mut placements = anchors.placements(document);
    let mut holders = Vec::new();
    if options.copies.instance {
        holders.extend(instancing::batch(document, &mut placements));
    }
    holders.extend(pool::bake(document, &anchors, &placements, options)?);
    flatten::dissolve(document, &anchors);
    anchors.attach(document, holders);
    pool::join_within_meshes(document, options.copies.merge);
    Ok(())
}
