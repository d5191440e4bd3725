//! Replaces `ktx/zstandard.rs` in a build without the `zstd` feature.

use crate::{Error, Result};

pub(super) fn compress(_blocks: &[u8]) -> Result<Vec<u8>> {
    Err(Error::MissingFeature { encoder: "UASTC", feature: "zstd" })
}
