//! Serializing a document into named byte buffers, as glTF or as a TGX header.

mod clips;
mod gltf;
pub mod names;
mod tgx;

use std::path::PathBuf;

use gltfpack_document::{Result, Sidecar, Sizes};
use serde::{Deserialize, Serialize};

use crate::{Compatibility, GpuMemory, HeaderReport, OutputFormat, Role, Statistics};
pub use gltf::gltf;
pub use tgx::tgx;

/// The names that an output's files refer to each other by. They are all that its bytes owe to its destination.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Layout {
    /// The format of the main file.
    pub format: OutputFormat,
    /// The name of the main file, without a folder. Buffers and levels of detail are named after it.
    pub file_name: PathBuf,
    /// The path from the main file's folder to a folder for images, which are then named after their content. It ends
    /// in a slash unless it is empty.
    pub image_folder: Option<String>,
}

impl Layout {
    /// Creates the layout for a main file at `path`, whose file extension selects the format.
    ///
    /// # Errors
    /// If no output format has that file extension.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let format = OutputFormat::from_path(&path)?;
        Ok(Self { format, file_name: path.file_name().unwrap_or_default().into(), image_folder: None })
    }
}

/// The files of an output, with a description of its finest level of detail.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Export {
    /// The first entry holds the main file, and each further one the file of a coarser level of detail.
    pub levels: Vec<ModelFiles>,
    /// Each entry holds the file of one animation, if those are split from the model.
    pub clips: Vec<ModelFiles>,
    /// These images remain references to the source's image files.
    pub links: Vec<ImageLink>,
    /// The statistics count what the output stores and draws.
    pub statistics: Statistics,
    /// The size of the JSON, in bytes.
    pub json_size: usize,
    /// The sizes are those of each kind of stream.
    pub sizes: Sizes,
    /// The output's `extensionsUsed`.
    pub extensions_used: Vec<String>,
    /// The output's `extensionsRequired`.
    pub extensions_required: Vec<String>,
    /// The list says which viewers load the output.
    pub viewers: Vec<Compatibility>,
    /// The GPU memory is computed if [`TextureOptions::describe`](crate::options::TextureOptions::describe) is set.
    pub gpu_memory: Option<GpuMemory>,
    /// The header is described if the output is a TGX header.
    pub header: Option<HeaderReport>,
}

/// A model's main file and the files that it refers to.
#[derive(Clone, Debug)]
pub struct ModelFiles {
    /// The role says what the model holds.
    pub role: Role,
    /// The bytes of the GLB, the JSON or the header.
    pub main: Vec<u8>,
    /// The buffers and images that are stored in files of their own.
    pub sidecars: Vec<Sidecar>,
}

impl ModelFiles {
    /// Returns the bytes of each file, starting with the main one.
    pub fn contents(&self) -> impl Iterator<Item = &[u8]> {
        [&self.main[..]].into_iter().chain(self.sidecars.iter().map(|sidecar| &sidecar.bytes[..]))
    }
}

/// An image that remains a reference to the file that it was read from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageLink {
    /// The image is named as in messages, such as `images/2`.
    pub image: String,
    /// The path is the one that the source gave, relative to the model.
    pub path: String,
}
