//! Passes that optimize the scene graph.

mod bindings;
mod congruence;
mod flatten;
mod instancing;
mod materials;
mod merge;
mod origins;
mod partition;
mod prune;
mod reparent;
mod static_batching;

use gltfpack_document::{Document, Result};

pub(crate) use bindings::name_ambiguous_animated_nodes;
pub(crate) use congruence::merge_congruent_meshes;
pub(crate) use merge::{merge_equal_materials, merge_equal_meshes};
pub(crate) use prune::{delete_unlinked, prune, prune_and_report, reached};
pub(crate) use reparent::{clear_root_transforms, move_mesh_to_child, retarget_weights};

use crate::Options;
use partition::Partition;

/// Reduces the number of nodes and draw calls by instancing, static batching and flattening. Call [`prune`] afterwards
/// to delete the objects that are no longer used.
pub(crate) fn restructure(document: &mut Document, options: &Options) -> Result<()> {
    if !may_restructure(document, options) {
        return Ok(());
    }
    let partition = Partition::new(document);
    let mut placements = partition.placements(document);
    let mut new_nodes = Vec::new();
    if options.copies.instance {
        new_nodes.extend(instancing::batch(document, &mut placements));
    }
    new_nodes.extend(static_batching::bake(document, &partition, &placements, options)?);
    flatten::flatten(document, &partition);
    partition.attach(document, new_nodes);
    static_batching::join_within_meshes(document, options.copies.merge);
    Ok(())
}

/// A file without scenes is an asset library, whose objects must all remain separate.
fn may_restructure(document: &Document, options: &Options) -> bool {
    !(options.keep.scene || document.stable_indices || document.scenes.is_empty())
}
