//! Passes that repair invalid data left by exporters. Each kind of repair gives one warning.

mod colors;
mod custom;
mod meshes;
mod textures;
mod transforms;
mod vertices;

use gltfpack_document::{Error, Result};

use crate::report::INVALID_KEPT;
use crate::{Keep, Report};
pub(crate) use meshes::empty_meshes;
pub(crate) use textures::image_sources;
pub(crate) use transforms::{animations, instances};
pub(crate) use vertices::vertices;

/// Fails if the report lists invalid data that could not be repaired, unless the options ask to keep it.
pub(crate) fn reject_invalid(keep: &Keep, report: &Report) -> Result<()> {
    match report.warnings.iter().find(|warning| warning.code == INVALID_KEPT && !keep.invalid) {
        Some(warning) => Err(Error::input(format_args!("{}; --keep-invalid passes that through", warning.message))),
        None => Ok(()),
    }
}
