//! Transcodes a KTX2 to pixels. The `basisu` crate uses some values of the file as indices without checking them, so
//! they are validated first.

use basisu::{DecodeFlags, TargetFormat, Transcoder};

use crate::basis::has_valid_huffman_tables;
use crate::{Codec, Error, Header, Result, ktx};

/// Returns a mip level as RGBA bytes. `header` must have been read from `file`.
pub(super) fn rgba_bytes(file: &[u8], header: &Header, level: u32) -> Result<Vec<u8>> {
    let index = ktx::read_fields(file)?.index;
    if index.kvd_byte_length > 0 && !(index.kvd_byte_offset | index.kvd_byte_length).is_multiple_of(4) {
        return Err(Error::corrupt("its key/value data is not padded"));
    }
    let global_data = ktx::region(file, index.sgd_byte_offset, index.sgd_byte_length)?;
    if header.codec == Codec::Etc1s && !has_valid_huffman_tables(global_data, header.levels) {
        return Err(Error::corrupt("its codebooks cannot be decoded"));
    }
    let transcoded =
        Transcoder::new(file).and_then(|ktx| ktx.transcode(level, TargetFormat::Rgba32, DecodeFlags::NONE));
    transcoded.map_err(|_| Error::corrupt("its blocks cannot be decoded"))
}
