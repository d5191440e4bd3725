//! Writes KTX2 files.

use std::num::NonZeroU8;

use ktx2::dfd::{Basic, Block, ChannelTypeQualifiers, DataFormatFlags, SampleInformation};
use ktx2::{ColorModel, ColorPrimaries, Index, LevelIndex, SupercompressionScheme, TransferFunction};
use rayon::prelude::*;

use super::read::{read_fields, read_header, region};
use super::{ETC1S_AAA, ETC1S_RRR, RGB, UASTC_BLOCK_BYTES, UASTC_RGBA, UASTC_RRR, zstandard};
use crate::Result;
use crate::basis::{Codebooks, Payload, Slices};

/// This is the only key/value entry. It has no version number, so that an image keeps its bytes from one release to the
/// next.
const WRITER: &[u8] = b"KTXwriter\0gltfpack-rs\0";

/// The channels that a payload holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// One value is replicated in red, green and blue.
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
            let compress = |blocks: Vec<u8>| Ok((zstandard::compress(&blocks)?, blocks.len()));
            let levels: Vec<_> = levels.into_par_iter().map(compress).collect::<Result<_>>()?;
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
    let levels =
        Vec::from_iter(levels.iter().map(|(bytes, uncompressed_length)| (&bytes[..], *uncompressed_length as u64)));
    Ok(assemble(header, &descriptor, &global_data, &levels))
}

/// Returns a copy of `file` with a `KTXwriter` entry, if it is a KTX2 without key/value data. PlayCanvas cannot load
/// such a file.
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

/// Lays out a file and fills in the index of `header`. Each level comes with its `uncompressedByteLength`.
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

/// Builds the data format descriptor for 4×4 blocks, with one plane of `block_bytes` for each channel.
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

/// Builds the BasisLZ supercompression global data: the header, an image descriptor for each level, the codebooks and
/// the Huffman tables.
fn global_data(codebooks: &Codebooks, levels: &[Slices]) -> Vec<u8> {
    let Codebooks { endpoint_count, selector_count, endpoints, selectors, tables } = codebooks;
    let counts = [endpoint_count, selector_count].into_iter().flat_map(|count| count.to_le_bytes());
    let lengths = [endpoints.len(), selectors.len(), tables.len(), 0];
    let image_descriptors = levels.iter().flat_map(|Slices { color, alpha }| {
        [0, 0, color.len(), if alpha.is_empty() { 0 } else { color.len() }, alpha.len()]
    });
    let words = lengths.into_iter().chain(image_descriptors).flat_map(|word| (word as u32).to_le_bytes());
    counts.chain(words).chain([endpoints, selectors, tables].into_iter().flatten().copied()).collect()
}
