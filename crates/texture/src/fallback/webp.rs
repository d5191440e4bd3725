//! Replaces `webp.rs` in a build without the `libwebp` feature.

use crate::{Error, Pixels, Result};

pub(crate) fn encode(_pixels: &Pixels, _quality: Option<u8>) -> Result<Vec<u8>> {
    Err(Error::MissingFeature { encoder: "WebP", feature: "libwebp" })
}
