//! The image formats that this crate reads and writes.

/// An image format, together with the kind of compression inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Codec {
    /// The image is a PNG.
    Png,
    /// The image is a JPEG, which has no alpha channel.
    Jpeg,
    /// The image is a lossy WebP.
    Webp,
    /// The image is a lossless WebP.
    LosslessWebp,
    /// The image is a KTX2 with ETC1S blocks and BasisLZ supercompression.
    Etc1s,
    /// The image is a KTX2 with UASTC blocks and Zstandard supercompression.
    Uastc,
}

impl Codec {
    /// This array lists every codec.
    pub const ALL: [Self; 6] = [Self::Etc1s, Self::Uastc, Self::Webp, Self::LosslessWebp, Self::Jpeg, Self::Png];

    /// Returns the name of the codec in reports and settings.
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

    /// Returns the file extension, without the dot. Codecs with the same extension use the same container.
    pub fn file_extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::Webp | Self::LosslessWebp => "webp",
            Self::Etc1s | Self::Uastc => "ktx2",
        }
    }

    /// Returns whether the format is part of core glTF, so that every viewer loads it without an extension.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg)
    }

    /// Returns whether this build has an encoder for the codec.
    pub fn can_be_written(self) -> bool {
        self != Self::Uastc || cfg!(feature = "zstd")
    }

    /// Returns whether the codec can store every texel exactly.
    pub fn is_lossless(self) -> bool {
        matches!(self, Self::Png | Self::LosslessWebp)
    }

    /// Returns whether the codec is a KTX2 format, which holds GPU blocks and its own mip levels.
    pub fn is_ktx2(self) -> bool {
        matches!(self, Self::Etc1s | Self::Uastc)
    }
}
