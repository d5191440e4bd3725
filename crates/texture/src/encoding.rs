//! Maps a quality level to the settings of each encoder.

use crate::basis::{self, Format};
use crate::{BasisEncoder, Class, Codec};

/// A codec together with the settings of its encoder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Encoding {
    Png,
    /// The colours of the PNG are first quantized to multiples of this step.
    QuantizedPng(f32),
    /// The JPEG has this quality, up to 100, and its chroma subsampling follows from the quality.
    Jpeg(u8),
    /// The JPEG has this quality, up to 100, and 4:2:0 chroma subsampling.
    SubsampledJpeg(u8),
    /// The lossy WebP has this quality, up to 100.
    Webp(u8),
    LosslessWebp,
    Basis(basis::Settings),
}

/// The native encoders accept fractional levels. With this many steps per level, a binary search needs six attempts.
const STEPS_PER_LEVEL: u8 = 7;

impl Encoding {
    /// Returns the encoding for a quality level, which is clamped to `1..=10`.
    pub(crate) fn at_level(codec: Codec, level: u8, class: Class, encoder: BasisEncoder) -> Self {
        let level = level.clamp(1, 10);
        // Normal maps get a higher quality, because their errors show as facets in every highlight.
        let is_normal = class == Class::Normal;
        match codec {
            Codec::Png => Self::Png,
            Codec::Jpeg => Self::jpeg(level.into(), class),
            Codec::Webp => Self::Webp(if is_normal { 50 + 5 * level } else { 20 + 8 * level }),
            Codec::LosslessWebp => Self::LosslessWebp,
            Codec::Etc1s | Codec::Uastc => Self::basis(codec, level.into(), encoder),
        }
    }

    /// Returns a KTX2 encoding. `level` may be fractional, and is clamped to `1..=10`.
    pub(crate) fn basis(codec: Codec, level: f32, encoder: BasisEncoder) -> Self {
        let format = if codec == Codec::Etc1s { Format::Etc1s } else { Format::Uastc };
        Self::Basis(basis::Settings { format, quality: level.clamp(1.0, 10.0), encoder })
    }

    /// Returns a JPEG encoding. `level` may be fractional, and may exceed 10.
    pub(crate) fn jpeg(level: f32, class: Class) -> Self {
        let quality = if class == Class::Normal { 68.0 + 3.0 * level } else { 45.0 + 5.0 * level };
        Self::Jpeg(quality.round().min(100.0) as u8)
    }

    /// Lists the encodings to search for a PSNR: first those of `codec`, then those of its fallback. Each list runs
    /// from the smallest file to the best quality.
    pub(crate) fn candidates(codec: Codec, encoder: BasisEncoder) -> Vec<Vec<Self>> {
        let steps: u8 = if encoder == BasisEncoder::Reference { 1 } else { STEPS_PER_LEVEL };
        let level = move |step: u8| f32::from(step) / f32::from(steps);
        let levels = |codec: Codec| (steps..=10 * steps).map(|step| Self::basis(codec, level(step), encoder)).collect();
        match codec {
            Codec::Png => vec![vec![Self::Png]],
            Codec::Jpeg => vec![(1..=100).map(Self::Jpeg).collect()],
            Codec::Webp => vec![(0..=100).map(Self::Webp).collect(), vec![Self::LosslessWebp]],
            Codec::LosslessWebp => vec![vec![Self::LosslessWebp]],
            Codec::Etc1s => vec![levels(Codec::Etc1s), levels(Codec::Uastc)],
            Codec::Uastc => vec![levels(Codec::Uastc)],
        }
    }

    pub(crate) fn codec(self) -> Codec {
        match self {
            Self::Png | Self::QuantizedPng(_) => Codec::Png,
            Self::Jpeg(_) | Self::SubsampledJpeg(_) => Codec::Jpeg,
            Self::Webp(_) => Codec::Webp,
            Self::LosslessWebp => Codec::LosslessWebp,
            Self::Basis(basis::Settings { format: Format::Etc1s, .. }) => Codec::Etc1s,
            Self::Basis(basis::Settings { format: Format::Uastc, .. }) => Codec::Uastc,
        }
    }
}
