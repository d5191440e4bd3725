//! The formats that can be written.

use std::path::Path;

use gltfpack_document::{Error, Result};

/// The format of an output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputFormat {
    /// Binary glTF, in one file.
    #[default]
    Glb,
    /// glTF as JSON, with its buffer and its images in files of their own.
    Gltf,
    /// A GLB for VRM importers, which is neither quantized nor compressed by default.
    Vrm,
    /// A C++ header with a mesh for the TGX library.
    Tgx,
}

impl OutputFormat {
    /// Every format that can be written.
    pub const ALL: [Self; 4] = [Self::Glb, Self::Gltf, Self::Vrm, Self::Tgx];

    /// Returns the file extension of the format, without a dot.
    pub fn file_extension(self) -> &'static str {
        match self {
            Self::Glb => "glb",
            Self::Gltf => "gltf",
            Self::Vrm => "vrm",
            Self::Tgx => "h",
        }
    }

    /// Returns the format that the file extension of `path` stands for, in any letter case.
    ///
    /// # Errors
    /// If no format has that file extension.
    pub fn from_path(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default();
        let format = Self::ALL.into_iter().find(|format| extension.eq_ignore_ascii_case(format.file_extension()));
        format.ok_or_else(|| {
            Error::options("the output's name must end in .glb, .gltf, .vrm or .h").in_file(path.display())
        })
    }
}
