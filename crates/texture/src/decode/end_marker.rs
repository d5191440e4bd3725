//! Distinguishes a PNG or a JPEG that lacks only its end marker from one that also lacks pixels.

use super::decode_unrepaired;
use crate::{Codec, Header, Pixels};

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// The whole `IEND` chunk, with its length and its checksum.
const PNG_END: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82";

const START_OF_IMAGE: [u8; 2] = [0xff, 0xd8];
const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
const RESTART: [u8; 2] = [0xff, 0xd0];
const START_OF_SCAN: u8 = 0xda;
/// This length exceeds that of any minimum coded unit.
const FILLER_BYTES: usize = 4096;

/// Returns `file` with its end marker appended, if it is a PNG or a JPEG that has all its pixels but lacks the marker.
///
/// Browsers display such a file. A file that has its marker is not decoded, and gives `None`.
pub fn with_end_marker(file: &[u8]) -> Option<Vec<u8>> {
    if file.starts_with(PNG_SIGNATURE) {
        let repaired = [&file[..png_chunks_without_end(file)?], PNG_END].concat();
        // The PNG decoder reports missing rows.
        return pixels(&repaired).map(|_| repaired);
    }
    let lacks_marker = file.starts_with(&START_OF_IMAGE) && !file.ends_with(&END_OF_IMAGE) && jpeg_lacks_end(file);
    if !lacks_marker || !has_all_scans(file) {
        return None;
    }
    // The JPEG decoder fills in missing blocks without an error. So filler bytes are appended: if the last scan is
    // complete, they change no pixel.
    let scans = file.strip_suffix(&END_OF_IMAGE[..1]).unwrap_or(file);
    let repaired = [scans, &END_OF_IMAGE].concat();
    let expected = pixels(&repaired)?;
    let is_same_with_filler = |step: usize| {
        // No byte is 0xff, which would start a marker.
        let filler = Vec::from_iter((1..=FILLER_BYTES).map(|i| (i * step % 0xff) as u8));
        // A scan that ends on a restart interval continues only after a restart marker.
        pixels(&[scans, &filler, &RESTART, &filler, &END_OF_IMAGE].concat()).as_ref() == Some(&expected)
    };
    [97, 227].into_iter().all(is_same_with_filler).then_some(repaired)
}

/// Returns whether the file ends before the end marker of its format.
pub(super) fn is_missing(file: &[u8], codec: Codec) -> bool {
    match codec {
        Codec::Png => png_chunks_without_end(file).is_some(),
        Codec::Jpeg => jpeg_lacks_end(file),
        _ => false,
    }
}

fn pixels(file: &[u8]) -> Option<Pixels> {
    decode_unrepaired(file, &Header::read_within_limits(file).ok()?, 0).ok()
}

/// Returns the offset after the last complete chunk, or `None` if the file has an `IEND` chunk.
fn png_chunks_without_end(file: &[u8]) -> Option<usize> {
    let mut end = PNG_SIGNATURE.len();
    while let Some(length) = file[end..].first_chunk().map(|&bytes| u32::from_be_bytes(bytes) as usize) {
        match file[end..].get(..length.saturating_add(PNG_END.len())) {
            Some(chunk) if &chunk[4..8] == b"IEND" => return None,
            Some(chunk) if chunk[4..8].iter().all(u8::is_ascii_alphabetic) => end += chunk.len(),
            _ => break,
        }
    }
    Some(end)
}

fn jpeg_lacks_end(file: &[u8]) -> bool {
    let mut after_first_scan = segments(file).skip_while(|&(marker, _)| marker != START_OF_SCAN);
    !after_first_scan.any(|(marker, _)| marker == END_OF_IMAGE[1])
}

/// Returns whether the scans deliver every coefficient of every component at full precision.
fn has_all_scans(file: &[u8]) -> bool {
    let mut component_count = 0;
    // Each component id has a mask with one bit for each coefficient that is complete.
    let mut complete = [0u64; 256];
    for segment in segments(file) {
        match segment {
            (0xc0..=0xc2, &[_, _, _, _, _, count, ..]) => component_count = usize::from(count),
            (START_OF_SCAN, [_, components @ .., first @ 0..64, last @ 0..64, bits]) if bits & 0xf == 0 => {
                let coefficients = u64::MAX << first & u64::MAX >> (63 - last);
                components.iter().step_by(2).for_each(|&id| complete[usize::from(id)] |= coefficients);
            }
            _ => {}
        }
    }
    complete.iter().filter(|&&coefficients| coefficients == u64::MAX).count() == component_count
}

/// Iterates over the markers of a JPEG and their parameters. Parameters are not searched for markers, because they may
/// contain a complete thumbnail.
pub(super) fn segments(file: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut rest = file;
    std::iter::from_fn(move || {
        let start = rest.array_windows().position(|pair| matches!(pair, [0xff, 0xc0..=0xfe]))?;
        let marker = rest[start + 1];
        rest = &rest[start + 2..];
        // Restart markers and those that start and end the image have no parameters.
        if (0xd0..=0xd9).contains(&marker) {
            return Some((marker, &[][..]));
        }
        let parameters = rest.get(2..usize::from(u16::from_be_bytes(*rest.first_chunk()?)))?;
        rest = &rest[2 + parameters.len()..];
        Some((marker, parameters))
    })
}
