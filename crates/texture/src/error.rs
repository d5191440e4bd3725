//! The errors of reading and writing an image.

use std::fmt::{self, Display};

/// The result of an operation that can fail with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// The reason why an image cannot be read or written.
///
/// The message has no subject, so that a caller can put the image's name in front of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The file is not in a format that this crate decodes.
    UnknownKind,
    /// The image has this width and height, one of which exceeds [`MAX_SOURCE_SIDE`](crate::MAX_SOURCE_SIDE).
    TooLarge([u32; 2]),
    /// The file is corrupt, and this is the decoder's message.
    Corrupt(String),
    /// Neither the codec nor its fallback reaches the requested PSNR at any quality.
    OutOfReach,
    /// The encoder failed with this message.
    Encoder(String),
    /// The encoder was left out of this build.
    MissingFeature {
        /// The name of the missing encoder.
        encoder: &'static str,
        /// The Cargo feature that adds the encoder.
        feature: &'static str,
    },
}

impl Error {
    pub(crate) fn corrupt(message: impl Display) -> Self {
        Self::Corrupt(message.to_string().trim().to_owned())
    }

    pub(crate) fn encoder(message: impl Display) -> Self {
        Self::Encoder(message.to_string())
    }

    pub(crate) fn truncated() -> Self {
        Self::corrupt("the file is truncated")
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownKind => f.write_str("is not a PNG, a JPEG, a WebP or a KTX2 with ETC1S or UASTC"),
            Self::TooLarge([width, height]) => {
                write!(f, "is {width} by {height} pixels, and the limit for a side is {}", crate::MAX_SOURCE_SIDE)
            }
            Self::Corrupt(message) => write!(f, "is corrupt ({message})"),
            Self::OutOfReach => f.write_str("does not reach its PSNR in the format that was asked for"),
            Self::Encoder(message) => write!(f, "cannot be encoded ({message})"),
            Self::MissingFeature { encoder, feature } => {
                write!(f, "needs the {encoder} encoder, which this build lacks (rebuild with `--features {feature}`)")
            }
        }
    }
}

impl std::error::Error for Error {}
