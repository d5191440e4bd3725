//! Encodes JPEG.

use jpeg_encoder::{ChromaSubsamplingMethod, ColorType, Encoder, SamplingFactor};

use crate::{Class, Error, Pixels, Result};

/// From this quality up, chroma subsampling would cause most of the error.
const FULL_CHROMA_QUALITY: u8 = 90;

/// Returns whether to use 4:2:0 chroma subsampling. Data textures never do, because each of their channels is a signal
/// of its own.
pub(crate) fn subsamples_chroma(quality: u8, class: Class) -> bool {
    class == Class::Color && quality < FULL_CHROMA_QUALITY
}

/// Encodes the colour channels and drops alpha.
pub(crate) fn encode(pixels: &Pixels, quality: u8, subsamples_chroma: bool) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, quality);
    encoder.set_optimized_huffman_tables(true);
    encoder.set_sampling_factor(if subsamples_chroma { SamplingFactor::R_4_2_0 } else { SamplingFactor::R_4_4_4 });
    encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);

    let [width, height] = pixels.size().map(|side| side as u16);
    let written = if pixels.texels().iter().all(|[red, green, blue, _]| red == green && green == blue) {
        let greys: Vec<u8> = pixels.texels().iter().map(|texel| texel[0]).collect();
        encoder.encode(&greys, width, height, ColorType::Luma)
    } else {
        encoder.encode(pixels.bytes(), width, height, ColorType::Rgba)
    };
    written.map(|()| file).map_err(Error::encoder)
}
