//! Replaces `basis/reference` in a build without the `basis-universal` feature.

use super::Payload;
use crate::{Class, Error, Pixels, Result};

const MISSING: Error = Error::MissingFeature { encoder: "reference Basis Universal", feature: "basis-universal" };

pub(super) fn etc1s(_levels: &[Pixels], _quality: u8, _class: Class) -> Result<Payload> {
    Err(MISSING)
}

pub(super) fn uastc(_levels: &[Pixels], _quality: u8) -> Result<Payload> {
    Err(MISSING)
}
