//! What the passes record about their work.

use gltfpack_document::Warnings;
use serde::{Deserialize, Serialize};

/// The code of the warning for data that glTF forbids and that remains in the output.
pub const INVALID_KEPT: &str = "invalid-kept";

/// The results that the passes add to as they run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The warnings tell of defects in the source that were repaired, and of damage that the options asked for.
    pub warnings: Warnings,
    /// The notes tell of decisions that a user may want to change, such as names that were dropped.
    pub notes: Warnings,
    /// The output's images are listed if [`TextureOptions::describe`](crate::options::TextureOptions::describe) is set.
    pub images: Vec<ImageReport>,
    /// The first entry describes the output's own meshes, and each further one a level of detail. The list is empty if
    /// no simplification was requested.
    pub simplification: Vec<LevelReport>,
}

/// A description of one image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ImageReport {
    /// The index of the image in the file's `images`.
    pub index: usize,
    /// The image's name if that was kept, and otherwise the path or the name that it had in the source.
    pub name: Option<String>,
    /// The format is a [`Codec::name`](crate::options::Codec::name), or `rgb565` in a TGX header.
    pub format: String,
    /// The width of the image, in pixels.
    pub width: u32,
    /// The height of the image, in pixels.
    pub height: u32,
    /// The size of the encoded image, in bytes.
    pub bytes: u64,
    /// The GPU memory that the image takes with its mip levels, in bytes.
    pub gpu_memory: u64,
    /// The PSNR of the sampled channels against the source at the same size, in decibels. It is 100 if nothing is lost.
    pub psnr: f64,
}

/// A description of the scene at one level of detail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LevelReport {
    /// The number of triangles that are drawn, with each instance of a mesh counted.
    pub triangles: u64,
    /// The number of triangles that was requested.
    pub target: u64,
    /// The number of points that are drawn for the point clouds that were simplified.
    pub points: u64,
    /// The most aggressive mode that any mesh needed.
    pub effort: SimplifyEffort,
    /// The estimated largest distance from the source, in world units. It includes the error of the attributes.
    pub error: f32,
    /// The error as a ratio of the longest side of the scene. With several scenes, it is the largest such ratio.
    pub relative_error: f32,
}

/// The freedom that simplification has. Each mode allows all that the modes before it do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SimplifyEffort {
    /// Every attribute seam is preserved.
    #[default]
    Careful,
    /// Edges may collapse across the seams of normals and colours.
    Permissive,
    /// The error is not limited, UV seams may move, and as a last resort separate parts may merge.
    Sloppy,
}

/// A description of a C++ header for the TGX library.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct HeaderReport {
    /// The identifier of the header's `tgx::Mesh3Dv2`.
    pub symbol: String,
    /// The number of meshlets in the mesh.
    pub meshlets: usize,
    /// The number of meshlets that have a normal cone by which TGX can cull them.
    pub cones: usize,
    /// The number of triangles in the mesh.
    pub triangles: u64,
    /// The flash memory that the meshlets and their payloads take, in bytes.
    pub geometry_size: u64,
    /// The flash memory that the textures take, in bytes.
    pub texture_size: u64,
    /// The flags of `tgx::Shader` that a renderer has to load for the mesh, besides a projection and a z-buffer.
    pub shaders: Vec<String>,
}
