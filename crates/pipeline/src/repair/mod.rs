//! Local repairs of flaws that exporters leave. Each kind gives one warning.

mod structure;
mod vertices;

pub(crate) use structure::{animations, empty_meshes, image_sources};
pub(crate) use vertices::vertices;
