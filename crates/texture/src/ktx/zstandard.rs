//! Zstandard supercompression of UASTC levels.

use std::ops::RangeInclusive;

use zstd::bulk::Compressor;
use zstd::zstd_safe::CParameter;

use crate::{Error, Result};

/// gltfpack uses this compression level too.
const LEVEL: i32 = 9;
/// The default hash table of that level takes 10 MB, although nearly all matches are within a few rows of blocks.
const HASH_BITS: RangeInclusive<u32> = 12..=18;

pub(super) fn compress(blocks: &[u8]) -> Result<Vec<u8>> {
    let hash_bits = (blocks.len() / 4).ilog2().clamp(*HASH_BITS.start(), *HASH_BITS.end());
    let mut compressor = Compressor::new(LEVEL).map_err(Error::encoder)?;
    compressor.set_parameter(CParameter::HashLog(hash_bits)).map_err(Error::encoder)?;
    compressor.compress(blocks).map_err(Error::encoder)
}
