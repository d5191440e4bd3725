//! Edits that change what a model shows.

mod materials;
mod merging;
mod placement;
