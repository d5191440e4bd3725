//! Binary STL: a header of 80 bytes, the number of facets, and a record for each.

use glam::Vec3;

use gltfpack_document::{Error, Result, Source, Warnings};

use super::{Solid, WHITE};
use crate::pieces::{self, PIECE_SIZE};

const HEADER_SIZE: usize = 84;
/// A facet has a normal, three positions and 16 bits that may hold a colour.
const FACET_SIZE: usize = 50;
/// The count of a file that has fewer facets than this cannot be four characters of text.
const MAX_PLAUSIBLE_COUNT: u64 = 1 << 27;

/// There are two conventions for the 15 bits of a facet's colour.
#[derive(Clone, Copy)]
enum Colors {
    /// Materialise Magics has a default colour in the header. A clear top bit marks a facet's own, with red lowest.
    Magics([u8; 4]),
    /// In VisCAM and SolidView, a set top bit marks a colour, with blue lowest.
    VisCam,
}

impl Colors {
    fn of(header: &[u8]) -> Self {
        const TAG: &[u8] = b"COLOR=";
        match memchr::memmem::find(header, TAG).map(|at| &header[at + TAG.len()..]) {
            Some(&[red, green, blue, ..]) => Self::Magics([red, green, blue, u8::MAX]),
            _ => Self::VisCam,
        }
    }

    fn decode(self, bits: u16) -> [u8; 4] {
        let [low, middle, high] = [0, 5, 10].map(|shift| (((bits >> shift & 31) * 255 + 15) / 31) as u8);
        match (self, bits >> 15 == 1) {
            // Several programs copy the tag, and leave the facets' bits zero.
            (Self::Magics(default), is_set) if is_set || bits == 0 => default,
            (Self::Magics(_), _) => [low, middle, high, u8::MAX],
            (Self::VisCam, true) => [high, middle, low, u8::MAX],
            (Self::VisCam, false) => WHITE,
        }
    }
}

fn claimed_count(header: &[u8]) -> Option<u64> {
    Some(u32::from_le_bytes(*header.get(..HEADER_SIZE)?.last_chunk()?).into())
}

fn vectors(facet: &[u8; FACET_SIZE]) -> [[f32; 3]; 4] {
    let floats = facet.as_chunks().0;
    std::array::from_fn(|vector| std::array::from_fn(|axis| f32::from_le_bytes(floats[3 * vector + axis])))
}

/// The format has no signature. Its size matches its count, or else it is damaged and starts with a plausible facet.
pub(super) fn is_binary(source: &Source) -> Result<bool> {
    let start = source.read_prefix((HEADER_SIZE + FACET_SIZE) as u64)?;
    let Some(count) = claimed_count(&start) else { return Ok(false) };
    let is_plausible = |facet: &[u8; FACET_SIZE]| {
        let [normal, corners @ ..] = vectors(facet);
        let is_ordinary = |value: &f32| *value == 0.0 || (1e-30..1e15).contains(&value.abs());
        (normal == [0.0; 3] || (Vec3::from(normal).length() - 1.0).abs() < 0.01)
            && corners.as_flattened().iter().all(is_ordinary)
            && corners[0] != corners[1]
    };
    Ok(source.size() == HEADER_SIZE as u64 + count * FACET_SIZE as u64
        || count < MAX_PLAUSIBLE_COUNT && start[HEADER_SIZE..].first_chunk().is_some_and(is_plausible))
}

pub(super) fn read(source: &Source, warnings: &mut Warnings) -> Result<Solid> {
    let header = source.read_prefix(HEADER_SIZE as u64)?;
    let count = facet_count(claimed_count(&header).unwrap_or(0), source.size(), warnings)?;
    let convention = Colors::of(&header[..HEADER_SIZE - 4]);
    let per_piece = PIECE_SIZE / FACET_SIZE as u64;
    let piece = |first: u64| {
        source.slice(HEADER_SIZE as u64 + first * FACET_SIZE as u64, per_piece.min(count - first) * FACET_SIZE as u64)
    };
    let pieces = Vec::from_iter((0..count).step_by(per_piece as usize).filter_map(piece));

    let parse = |piece: &Source| {
        let bytes = piece.read()?;
        let facets = bytes.as_chunks::<FACET_SIZE>().0;
        let color = |&[.., low, high]: &[u8; FACET_SIZE]| convention.decode(u16::from_le_bytes([low, high]));
        Ok((weld_nearby(facets), Vec::from_iter(facets.iter().map(color))))
    };
    let mut solid = Solid { indices: Vec::with_capacity(3 * count as usize), ..Solid::default() };
    pieces::in_order(&pieces, parse, |((positions, indices), colors)| {
        let first = solid.positions.len() as u32;
        solid.indices.extend(indices.iter().map(|vertex| first + vertex));
        solid.positions.extend(positions);
        solid.colors.extend(colors);
        Ok(())
    })?;
    Ok(solid)
}

/// Returns positions and indices. Most equal corners are close together in the file, so a small table without collision
/// handling finds them, and leaves a fraction for the whole mesh to weld.
fn weld_nearby(facets: &[[u8; FACET_SIZE]]) -> (Vec<[f32; 3]>, Vec<u32>) {
    const SLOT_BITS: u32 = 14;
    let mut slots = vec![u32::MAX; 1 << SLOT_BITS];
    let mut distinct: Vec<[u32; 3]> = Vec::with_capacity(3 * facets.len());
    let mut indices = Vec::with_capacity(3 * facets.len());
    for facet in facets {
        for corner in &facet.as_chunks::<12>().0[1..] {
            let bits = bytemuck::cast::<_, [u32; 3]>(*corner).map(u32::from_le);
            let hash =
                bits.into_iter().fold(0u32, |hash, word| (hash.rotate_left(15) ^ word).wrapping_mul(0x9e37_79b9));
            let slot = &mut slots[(hash >> (u32::BITS - SLOT_BITS)) as usize];
            if distinct.get(*slot as usize) != Some(&bits) {
                *slot = distinct.len() as u32;
                distinct.push(bits);
            }
            indices.push(*slot);
        }
    }
    (bytemuck::cast_vec(distinct), indices)
}

/// Holds the count of the header against the size of the file.
fn facet_count(claimed: u64, size: u64, warnings: &mut Warnings) -> Result<u64> {
    let stored = (size - HEADER_SIZE as u64) / FACET_SIZE as u64;
    if claimed > stored {
        let problem = format!("the file is cut short: it has {stored} of its {claimed} facets");
        return Err(Error::at(format!("byte {size}"), problem));
    }
    // A program that writes to a stream cannot go back to fill in the count.
    let count = if claimed == 0 { stored } else { claimed };
    if 3 * count >= u32::MAX.into() {
        return Err(Error::limit(format!("the file has {count} facets, which is more than 32-bit indices can hold")));
    }
    if count < stored {
        let end = HEADER_SIZE as u64 + count * FACET_SIZE as u64;
        warnings.add("trailing-data", format_args!("the {} bytes after the last facet were ignored", size - end));
    }
    Ok(count)
}
