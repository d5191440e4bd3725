//! Passes over the scene graph.

mod prune;
mod survey;

pub(crate) use prune::prune;
pub(crate) use survey::{Placements, mesh_users, moving_nodes, shown};
