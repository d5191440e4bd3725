//! Local repairs of flaws that exporters leave. Each kind gives one warning.

mod colors;
mod custom;
mod structure;
mod vertices;

use gltfpack_document::{Error, Result};

use crate::report::INVALID_KEPT;
use crate::{Keep, Report};
pub(crate) use structure::{animations, empty_meshes, image_sources, instances};
pub(crate) use vertices::vertices;

/// An invalid output is written only for those who ask for one.
pub(crate) fn refuse_invalid(keep: &Keep, report: &Report) -> Result<()> {
    match report.warnings.iter().find(|warning| warning.code == INVALID_KEPT && !keep.invalid) {
        Some(flaw) => Err(Error::input(format_args!("{}; --keep-invalid passes that through", flaw.message))),
        None => Ok(()),
    }
}
