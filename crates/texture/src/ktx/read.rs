//! Reads the header of a KTX2 file and checks the byte ranges that it declares.

use ktx2::{ColorModel, LevelIndex, TransferFunction};

use super::{ETC1S_GGG, UASTC_BLOCK_BYTES, UASTC_RGBA, UASTC_RRRG};
use crate::{Codec, Error, Header, Result};

/// The length of a data format descriptor with one sample.
const ONE_SAMPLE_DESCRIPTOR_BYTES: u32 = 44;

/// Parses the fixed-size header and index at the start of the file.
pub(crate) fn read_fields(file: &[u8]) -> Result<ktx2::Header> {
    ktx2::Header::from_bytes(file.first_chunk().ok_or_else(Error::truncated)?).map_err(Error::corrupt)
}

/// Returns a byte range of the file, or an error if the range ends past the file.
pub(crate) fn region(file: &[u8], offset: u64, length: u64) -> Result<&[u8]> {
    let end = offset.checked_add(length).filter(|&end| end <= file.len() as u64).ok_or_else(Error::truncated)?;
    Ok(&file[offset as usize..end as usize])
}

/// Reads and validates the header. The `ktx2` crate's reader panics on some data format descriptors, so the few fields
/// that matter are read here.
pub(crate) fn read_header(file: &[u8]) -> Result<Header> {
    let header = read_fields(file)?;
    let rest = &file[ktx2::Header::LENGTH..];
    region(file, header.index.kvd_byte_offset.into(), header.index.kvd_byte_length.into())?;
    region(file, header.index.sgd_byte_offset, header.index.sgd_byte_length)?;
    let descriptor = file.get(header.index.dfd_byte_offset as usize..).unwrap_or_default();
    let field = |offset: usize| descriptor.get(offset).copied().ok_or_else(Error::truncated);
    let channel = |sample: usize| field(31 + 16 * sample).map(|byte| byte & 0xf);
    let model = field(12)?;
    let transfer = field(14)?;
    let has_two_samples = header.index.dfd_byte_length > ONE_SAMPLE_DESCRIPTOR_BYTES;
    let (codec, has_alpha, is_green_in_alpha) = match ColorModel::new(model) {
        Some(ColorModel::ETC1S) => (Codec::Etc1s, has_two_samples, has_two_samples && channel(1)? == ETC1S_GGG),
        Some(ColorModel::UASTC) => (Codec::Uastc, channel(0)? == UASTC_RGBA, channel(0)? == UASTC_RRRG),
        _ => return Err(Error::UnknownKind),
    };
    if header.pixel_depth > 0 || header.layer_count > 1 || header.face_count != 1 {
        return Err(Error::corrupt("it is a cube, an array or a volume, and not one image"));
    }

    // The transcoder allocates the uncompressed length that each level declares, so that length needs a bound.
    let size = [header.pixel_width, header.pixel_height];
    let levels = header.level_count.max(1);
    let blocks: u64 = size.iter().map(|side| u64::from(side.div_ceil(4))).product();
    let entries = rest.as_chunks().0.get(..levels as usize).ok_or_else(Error::truncated)?;
    for level in entries.iter().map(LevelIndex::from_bytes) {
        region(file, level.byte_offset, level.byte_length)?;
        if level.uncompressed_byte_length > blocks.saturating_mul(UASTC_BLOCK_BYTES) {
            return Err(Error::corrupt("a level is larger than the image"));
        }
    }
    let is_srgb = Some(TransferFunction::new(transfer) == Some(TransferFunction::SRGB));
    Ok(Header { codec, size, has_alpha, levels, is_srgb, is_green_in_alpha, is_16_bit: false, bytes_per_pixel: 4 })
}
