//! Repairs what glTF forbids but viewers tolerate. Each repair gives a warning, and anything beyond repair is an error.

mod animations;
mod meshes;
mod nodes;
mod properties;
mod relations;
mod restart;
mod roots;
mod skins;

use crate::{Document, Hierarchy, Result, Warnings};
pub(super) use restart::split_at_restarts;

/// A repair may take this many steps for each node of the file.
const STEPS_PER_NODE: usize = 64;

/// Repairs the types and ranges of the objects that are kept as JSON. Links have not been checked yet.
pub(super) fn properties(document: &mut Document, warnings: &mut Warnings) -> Result<()> {
    relations::before_properties(document, warnings);
    properties::repair(document, warnings)?;
    relations::after_properties(document, warnings)
}

/// Makes objects agree with each other. All links are valid, and the nodes form a forest.
pub(super) fn structure(document: &mut Document, hierarchy: &Hierarchy, warnings: &mut Warnings) -> Result<()> {
    roots::repair(document, hierarchy, warnings)?;
    meshes::repair(document, warnings)?;
    nodes::repair(document, warnings)?;
    skins::repair(document, warnings)?;
    animations::repair(document, warnings)
}
