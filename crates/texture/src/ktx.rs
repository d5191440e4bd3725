//! The KTX 2.0 container, as `KHR_texture_basisu` wants it.

use std::num::NonZeroU8;
use std::ops::RangeInclusive;

use ktx2::dfd::{Basic, Block, ChannelTypeQualifiers, DataFormatFlags, SampleInformation};
use ktx2::{ColorModel, ColorPrimaries, Index, LevelIndex, SupercompressionScheme, TransferFunction};
use rayon::prelude::*;

use crate::basis::{Codebooks, Payload, Slices};
use crate::{Codec, Error, Header, Result};

/// The level that gltfpack's sizes come from.
const ZSTD_LEVEL: i32 = 9;
/// The level's own table would be 10 MB, although nearly all matches are within a few rows.
const ZSTD_HASH_BITS: RangeInclusive<u32> = 12..=18;
const UASTC_BLOCK_BYTES: u64 = 16;
const ONE_SAMPLE_DESCRIPTOR_BYTES: u32 = 44;
/// The one key and its value. It has no version, so that an image keeps its bytes from one release to the next.
const WRITER: &[u8] = b"KTXwriter\0gltfpack-rs\0";

// Channel ids, from the Khronos Data Format Specification.
const RGB: u8 = 0;
const ETC1S_RRR: u8 = 3;
const ETC1S_GGG: u8 = 4;
const ETC1S_AAA: u8 = 15;
const UASTC_RGBA: u8 = 3;
const UASTC_RRR: u8 = 4;
const UASTC_RRRG: u8 = 5;

/// What the channels of a payload hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// One value, in all three colours.
    Red,
    Rgb,
    Rgba,
}

pub(crate) fn write(payload: Payload, size: [u32; 2], layout: Layout, is_srgb: bool) -> Result<Vec<u8>> {
    let (descriptor, scheme, global_data, levels) = match payload {
        Payload::Etc1s(codebooks, levels) => {
            let channels: &[u8] = match layout {
                Layout::Red => &[ETC1S_RRR],
                Layout::Rgb => &[RGB],
                Layout::Rgba => &[RGB, ETC1S_AAA],
            };
            let global_data = global_data(&codebooks, &levels);
            let levels = levels.into_iter().map(|Slices { color, alpha }| ([color, alpha].concat(), 0)).collect();
            (descriptor(ColorModel::ETC1S, 8, channels, is_srgb), SupercompressionScheme::BasisLZ, global_data, levels)
        }
        Payload::Uastc(levels) => {
            let channel = match layout {
                Layout::Red => UASTC_RRR,
                Layout::Rgb => RGB,
                Layout::Rgba => UASTC_RGBA,
            };
            let deflate = |blocks: Vec<u8>| {
                let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
                let hash_bits = (blocks.len() / 4).ilog2().clamp(*ZSTD_HASH_BITS.start(), *ZSTD_HASH_BITS.end());
                compressor.set_parameter(zstd::zstd_safe::CParameter::HashLog(hash_bits))?;
                Ok((compressor.compress(&blocks)?, blocks.len()))
            };
            let levels: std::io::Result<Vec<_>> = levels.into_par_iter().map(deflate).collect();
            let levels = levels.map_err(|error| Error::Encoder(error.to_string()))?;
            let descriptor = descriptor(ColorModel::UASTC, UASTC_BLOCK_BYTES as u8, &[channel], is_srgb);
            (descriptor, SupercompressionScheme::Zstandard, Vec::new(), levels)
        }
    };

    let header = ktx2::Header {
        format: None,
        type_size: 1,
        pixel_width: size[0],
        pixel_height: size[1],
        pixel_depth: 0,
        layer_count: 0,
        face_count: 1,
        level_count: levels.len() as u32,
        supercompression_scheme: Some(scheme),
        index: Index {
            dfd_byte_offset: 0,
            dfd_byte_length: 0,
            kvd_byte_offset: 0,
            kvd_byte_length: 0,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };
    let levels = Vec::from_iter(levels.iter().map(|(bytes, inflated)| (&bytes[..], *inflated as u64)));
    Ok(assemble(header, &descriptor, &global_data, &levels))
}

/// The same KTX2 with a `KTXwriter` entry, if `file` is one without key/value data. PlayCanvas cannot load those.
pub fn with_key_value_data(file: &[u8]) -> Option<Vec<u8>> {
    let header = read_fields(file).ok().filter(|header| header.index.kvd_byte_length == 0)?;
    let level_count = read_header(file).ok()?.levels as usize;
    let descriptor = region(file, header.index.dfd_byte_offset.into(), header.index.dfd_byte_length.into()).ok()?;
    let global_data = region(file, header.index.sgd_byte_offset, header.index.sgd_byte_length).ok()?;
    let level = |entry| {
        let LevelIndex { byte_offset, byte_length, uncompressed_byte_length } = LevelIndex::from_bytes(entry);
        Some((region(file, byte_offset, byte_length).ok()?, uncompressed_byte_length))
    };
    let entries = &file[ktx2::Header::LENGTH..].as_chunks().0[..level_count];
    let levels: Vec<_> = entries.iter().map(level).collect::<Option<_>>()?;
    // Levels that overlap would multiply the size of the file.
    let stored: usize = levels.iter().map(|(bytes, _)| bytes.len()).sum();
    (stored <= file.len()).then(|| assemble(header, descriptor, global_data, &levels))
}

/// Lays out a file and fills in the index of its `header`. Each level comes with its length before supercompression.
fn assemble(mut header: ktx2::Header, descriptor: &[u8], global_data: &[u8], levels: &[(&[u8], u64)]) -> Vec<u8> {
    let mut key_value_data = [&(WRITER.len() as u32).to_le_bytes(), WRITER].concat();
    key_value_data.resize(key_value_data.len().next_multiple_of(4), 0);

    let mut file = vec![0; ktx2::Header::LENGTH + levels.len() * LevelIndex::LENGTH];
    let mut append = |bytes: &[u8], alignment: usize| {
        if bytes.is_empty() {
            return (0, 0);
        }
        file.resize(file.len().next_multiple_of(alignment), 0);
        file.extend(bytes);
        ((file.len() - bytes.len()) as u64, bytes.len() as u64)
    };
    let (dfd_offset, dfd_length) = append(descriptor, 4);
    let (kvd_offset, kvd_length) = append(&key_value_data, 4);
    let (sgd_byte_offset, sgd_byte_length) = append(global_data, 8);
    let level_alignment = if header.supercompression_scheme.is_some() { 1 } else { UASTC_BLOCK_BYTES as usize };
    // The smallest level comes first in the file, and last in the index.
    let mut entries: Vec<_> = (levels.iter().rev())
        .map(|&(bytes, uncompressed_byte_length)| {
            let (byte_offset, byte_length) = append(bytes, level_alignment);
            LevelIndex { byte_offset, byte_length, uncompressed_byte_length }.as_bytes()
        })
        .collect();
    entries.reverse();

    header.index = Index {
        dfd_byte_offset: dfd_offset as u32,
        dfd_byte_length: dfd_length as u32,
        kvd_byte_offset: kvd_offset as u32,
        kvd_byte_length: kvd_length as u32,
        sgd_byte_offset,
        sgd_byte_length,
    };
    let start = [&header.as_bytes(), entries.as_flattened()].concat();
    file[..start.len()].copy_from_slice(&start);
    file
}

/// The data format descriptor of 4 by 4 blocks, with one plane of `block_bytes` for each channel.
fn descriptor(model: ColorModel, block_bytes: u8, channels: &[u8], is_srgb: bool) -> Vec<u8> {
    let nonzero = |value: u8| NonZeroU8::new(value).expect("a size");
    let sample = |(&channel_type, plane): (&u8, u16)| SampleInformation {
        bit_offset: plane * u16::from(block_bytes) * 8,
        bit_length: nonzero(block_bytes * 8),
        channel_type,
        channel_type_qualifiers: match is_srgb && channel_type == ETC1S_AAA {
            true => ChannelTypeQualifiers::LINEAR,
            false => ChannelTypeQualifiers::empty(),
        },
        sample_positions: [0; 4],
        lower: 0,
        upper: u32::MAX,
    };
    let block = Block::Basic(Basic {
        color_model: Some(model),
        color_primaries: is_srgb.then_some(ColorPrimaries::BT709),
        transfer_function: Some(if is_srgb { TransferFunction::SRGB } else { TransferFunction::Linear }),
        flags: DataFormatFlags::STRAIGHT_ALPHA,
        texel_block_dimensions: [4, 4, 1, 1].map(nonzero),
        bytes_planes: std::array::from_fn(|plane| if plane < channels.len() { block_bytes } else { 0 }),
        sample_information: channels.iter().zip(0..).map(sample).collect(),
    });
    [&(4 + block.serialized_length() as u32).to_le_bytes()[..], &block.to_vec()].concat()
}

/// The BasisLZ global data: counts, lengths, where each level's slices are, and the codebooks.
fn global_data(codebooks: &Codebooks, levels: &[Slices]) -> Vec<u8> {
    let Codebooks { endpoint_count, selector_count, endpoints, selectors, tables } = codebooks;
    let counts = [endpoint_count, selector_count].into_iter().flat_map(|count| count.to_le_bytes());
    let lengths = [endpoints.len(), selectors.len(), tables.len(), 0];
    let places = levels.iter().flat_map(|Slices { color, alpha }| {
        [0, 0, color.len(), if alpha.is_empty() { 0 } else { color.len() }, alpha.len()]
    });
    let words = lengths.into_iter().chain(places).flat_map(|word| (word as u32).to_le_bytes());
    counts.chain(words).chain([endpoints, selectors, tables].into_iter().flatten().copied()).collect()
}

/// The fixed start of a file.
pub(crate) fn read_fields(file: &[u8]) -> Result<ktx2::Header> {
    ktx2::Header::from_bytes(file.first_chunk().ok_or_else(Error::cut_short)?).map_err(Error::corrupt)
}

/// The bytes that an entry of an index names.
pub(crate) fn region(file: &[u8], offset: u64, length: u64) -> Result<&[u8]> {
    let end = offset.checked_add(length).filter(|&end| end <= file.len() as u64).ok_or_else(Error::cut_short)?;
    Ok(&file[offset as usize..end as usize])
}

/// The `ktx2` crate's own reader panics on some descriptors, so the few fields that matter are read here.
pub(crate) fn read_header(file: &[u8]) -> Result<Header> {
    let header = read_fields(file)?;
    let rest = &file[ktx2::Header::LENGTH..];
    region(file, header.index.kvd_byte_offset.into(), header.index.kvd_byte_length.into())?;
    region(file, header.index.sgd_byte_offset, header.index.sgd_byte_length)?;
    let descriptor = file.get(header.index.dfd_byte_offset as usize..).unwrap_or_default();
    let field = |offset: usize| descriptor.get(offset).copied().ok_or_else(Error::cut_short);
    let channel = |sample: usize| field(31 + 16 * sample).map(|byte| byte & 0xf);
    let model = field(12)?;
    let transfer = field(14)?;
    let has_two = header.index.dfd_byte_length > ONE_SAMPLE_DESCRIPTOR_BYTES;
    let (codec, has_alpha, is_green_in_alpha) = match ColorModel::new(model) {
        Some(ColorModel::ETC1S) => (Codec::Etc1s, has_two, has_two && channel(1)? == ETC1S_GGG),
        Some(ColorModel::UASTC) => (Codec::Uastc, channel(0)? == UASTC_RGBA, channel(0)? == UASTC_RRRG),
        _ => return Err(Error::UnknownKind),
    };
    if header.pixel_depth > 0 || header.layer_count > 1 || header.face_count != 1 {
        return Err(Error::corrupt("it is a cube, an array or a volume, and not one image"));
    }

    // The transcoder makes room for what a level claims to inflate to.
    let size = [header.pixel_width, header.pixel_height];
    let levels = header.level_count.max(1);
    let blocks: u64 = size.iter().map(|side| u64::from(side.div_ceil(4))).product();
    let entries = rest.as_chunks().0.get(..levels as usize).ok_or_else(Error::cut_short)?;
    for level in entries.iter().map(LevelIndex::from_bytes) {
        region(file, level.byte_offset, level.byte_length)?;
        if level.uncompressed_byte_length > blocks.saturating_mul(UASTC_BLOCK_BYTES) {
            return Err(Error::corrupt("a level is larger than the image"));
        }
    }
    let is_srgb = Some(TransferFunction::new(transfer) == Some(TransferFunction::SRGB));
    Ok(Header { codec, size, has_alpha, levels, is_srgb, is_green_in_alpha, is_deep: false, pixel_bytes: 4 })
}
