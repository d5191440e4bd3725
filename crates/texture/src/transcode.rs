//! From a KTX2 to its pixels. The `basisu` crate indexes by some of a file's claims, so those are checked first.

use basisu::{DecodeFlags, TargetFormat, Transcoder};

use crate::basis::has_sound_codes;
use crate::{Codec, Error, Header, Result, ktx};

/// The largest level of a file whose header was read, as RGBA.
pub(crate) fn rgba_bytes(file: &[u8], header: &Header) -> Result<Vec<u8>> {
    let index = ktx::read_fields(file)?.index;
    if index.kvd_byte_length > 0 && !(index.kvd_byte_offset | index.kvd_byte_length).is_multiple_of(4) {
        return Err(Error::corrupt("its keys and values are not padded"));
    }
    let global_data = ktx::region(file, index.sgd_byte_offset, index.sgd_byte_length)?;
    if header.codec == Codec::Etc1s && !has_sound_codes(global_data, header.levels) {
        return Err(Error::corrupt("its codebooks cannot be decoded"));
    }
    let transcoded = Transcoder::new(file).and_then(|ktx| ktx.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE));
    transcoded.map_err(|_| Error::corrupt("its blocks cannot be decoded"))
}
