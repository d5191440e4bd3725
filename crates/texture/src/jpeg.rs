//! Writing JPEG, and telling whether one is whole.

use jpeg_encoder::{ChromaSubsamplingMethod, ColorType, Encoder, SamplingFactor};

use crate::{Class, Error, Pixels, Result};

/// From this quality on, halved chroma would be most of the error.
const FULL_CHROMA_QUALITY: u8 = 90;

/// In data, the differences between channels are as much the signal as their sum.
pub(crate) fn halves_chroma(quality: u8, class: Class) -> bool {
    class == Class::Color && quality < FULL_CHROMA_QUALITY
}

/// Alpha is left out.
pub(crate) fn encode(pixels: &Pixels, quality: u8, halves_chroma: bool) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, quality);
    encoder.set_optimized_huffman_tables(true);
    encoder.set_sampling_factor(if halves_chroma { SamplingFactor::R_4_2_0 } else { SamplingFactor::R_4_4_4 });
    encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);

    let [width, height] = pixels.size().map(|side| side as u16);
    let written = if pixels.texels().iter().all(|[red, green, blue, _]| red == green && green == blue) {
        let greys: Vec<u8> = pixels.texels().iter().map(|texel| texel[0]).collect();
        encoder.encode(&greys, width, height, ColorType::Luma)
    } else {
        encoder.encode(pixels.bytes(), width, height, ColorType::Rgba)
    };
    written.map(|()| file).map_err(|error| Error::Encoder(error.to_string()))
}

/// The decoder fills what is missing with grey, and says nothing. In a whole file an end marker follows the scans.
pub(crate) fn is_cut_short(file: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
    // The segments before the first scan are stepped over, since they may hold a thumbnail with an end of its own.
    let mut rest = file.get(2..).unwrap_or_default();
    loop {
        let step = match *rest {
            [0xff, START_OF_SCAN, ..] | [] => return !rest.array_windows().any(|pair| *pair == END_OF_IMAGE),
            [0xff, 0xc0..=0xfe, high, low, ..] => 2 + usize::from(u16::from_be_bytes([high, low])),
            _ => 1,
        };
        rest = rest.get(step..).unwrap_or_default();
    }
}
