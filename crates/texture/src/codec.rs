//! The ways to store an image, and what a quality means for each.

use crate::basis::{self, Format};
use crate::{BasisEncoder, Class};

/// A way to store an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Codec {
    /// PNG.
    Png,
    /// JPEG, which has no alpha.
    Jpeg,
    /// Lossy WebP.
    Webp,
    /// Lossless WebP.
    LosslessWebp,
    /// KTX2 with ETC1S and BasisLZ.
    Etc1s,
    /// KTX2 with UASTC and Zstandard.
    Uastc,
}

impl Codec {
    /// Every codec.
    pub const ALL: [Self; 6] = [Self::Etc1s, Self::Uastc, Self::Webp, Self::LosslessWebp, Self::Jpeg, Self::Png];

    /// What reports and settings call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpeg",
            Self::Webp => "webp",
            Self::LosslessWebp => "webp-lossless",
            Self::Etc1s => "etc1s",
            Self::Uastc => "uastc",
        }
    }

    /// The ending of a file's name. Codecs that share it share their container.
    pub fn file_extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::Webp | Self::LosslessWebp => "webp",
            Self::Etc1s | Self::Uastc => "ktx2",
        }
    }

    /// Whether every viewer reads it.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg)
    }

    /// Whether it can keep every texel as it is.
    pub fn is_lossless(self) -> bool {
        matches!(self, Self::Png | Self::LosslessWebp)
    }

    /// Whether it is made of blocks for the GPU, and brings its own mip levels.
    pub fn is_ktx2(self) -> bool {
        matches!(self, Self::Etc1s | Self::Uastc)
    }
}

/// A codec with all its settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Encoding {
    Png,
    /// With colours in steps of this size.
    RoundedPng(f32),
    /// Its quality, up to 100.
    Jpeg(u8),
    /// Its quality, up to 100.
    HalfChromaJpeg(u8),
    /// Its quality, up to 100.
    Webp(u8),
    LosslessWebp,
    Basis(basis::Settings),
}

/// Our encoders take any level, and with these a bisection needs six tries.
const STEPS_IN_A_LEVEL: u8 = 7;

impl Encoding {
    /// `level` is held to 1 to 10.
    pub(crate) fn at_level(codec: Codec, level: u8, class: Class, encoder: BasisEncoder) -> Self {
        let level = level.clamp(1, 10);
        // An error in a normal shows as a facet in every highlight.
        let is_normal = class == Class::Normal;
        match codec {
            Codec::Png => Self::Png,
            Codec::Jpeg => Self::jpeg(level.into(), class),
            Codec::Webp => Self::Webp(if is_normal { 50 + 5 * level } else { 20 + 8 * level }),
            Codec::LosslessWebp => Self::LosslessWebp,
            Codec::Etc1s | Codec::Uastc => Self::basis(codec, level.into(), encoder),
        }
    }

    /// `level` need not be whole, and is held to 1 to 10.
    pub(crate) fn basis(codec: Codec, level: f32, encoder: BasisEncoder) -> Self {
        let format = if codec == Codec::Etc1s { Format::Etc1s } else { Format::Uastc };
        Self::Basis(basis::Settings { format, quality: level.clamp(1.0, 10.0), encoder })
    }

    /// `level` need not be whole, and may pass 10.
    pub(crate) fn jpeg(level: f32, class: Class) -> Self {
        let quality = if class == Class::Normal { 68.0 + 3.0 * level } else { 45.0 + 5.0 * level };
        Self::Jpeg(quality.round().min(100.0) as u8)
    }

    /// The encodings of a codec and of those that stand behind it, each list from the smallest to the best.
    pub(crate) fn family(codec: Codec, encoder: BasisEncoder) -> Vec<Vec<Self>> {
        let steps: u8 = if encoder == BasisEncoder::Reference { 1 } else { STEPS_IN_A_LEVEL };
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
            Self::Png | Self::RoundedPng(_) => Codec::Png,
            Self::Jpeg(_) | Self::HalfChromaJpeg(_) => Codec::Jpeg,
            Self::Webp(_) => Codec::Webp,
            Self::LosslessWebp => Codec::LosslessWebp,
            Self::Basis(basis::Settings { format: Format::Etc1s, .. }) => Codec::Etc1s,
            Self::Basis(basis::Settings { format: Format::Uastc, .. }) => Codec::Uastc,
        }
    }
}
