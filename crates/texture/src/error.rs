//! Why an image cannot be read or written.

use std::fmt::{self, Display};

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why an image cannot be read or written. It prints as the rest of a sentence that starts with the image's name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The file is of no kind that this crate reads.
    UnknownKind,
    /// A side is longer than [`MAX_SOURCE_SIDE`](crate::MAX_SOURCE_SIDE).
    TooLarge([u32; 2]),
    /// The decoder's complaint.
    Corrupt(String),
    /// No encoding of the codec's family holds the PSNR that was asked for.
    OutOfReach,
    /// The encoder's complaint.
    Encoder(String),
}

impl Error {
    pub(crate) fn corrupt(complaint: impl Display) -> Self {
        Self::Corrupt(complaint.to_string().trim().to_owned())
    }

    pub(crate) fn cut_short() -> Self {
        Self::corrupt("the file is cut short")
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownKind => f.write_str("is not a PNG, a JPEG, a WebP or a KTX2 with ETC1S or UASTC"),
            Self::TooLarge([width, height]) => {
                write!(f, "is {width} by {height} pixels, and the limit for a side is {}", crate::MAX_SOURCE_SIDE)
            }
            Self::Corrupt(complaint) => write!(f, "is corrupt ({complaint})"),
            Self::OutOfReach => f.write_str("does not reach its PSNR in the format that was asked for"),
            Self::Encoder(complaint) => write!(f, "cannot be encoded ({complaint})"),
        }
    }
}

impl std::error::Error for Error {}
