//! How far meshes are simplified.

use std::path::{Path, PathBuf};

/// How far meshes are simplified. The default leaves them as they are.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SimplifyOptions {
    /// First replaces each mesh by a closed shell with vertex colours. The longest side of the scene has this many
    /// voxels, from 4 to 256.
    pub remesh: Option<u32>,
    /// What the output's own meshes are brought down to.
    pub target: Option<Target>,
    /// The greatest error, as a share of a mesh's size, or under a budget of the scene's. None is 0.01, up to 0.02
    /// for a mesh that is small in its scene, 0.0001 for [`Target::Error`], and 0.1 for levels of detail. It bounds
    /// the distance from the source at rest, in both directions.
    pub error: Option<f32>,
    /// Collapses across the seams of normals and colours, which would hold a faceted model.
    pub permissive: bool,
    /// Moves the vertices that remain to where they fit best.
    pub update: bool,
    /// Reaches each ratio whatever the error.
    pub at_any_cost: bool,
    /// Keeps the vertices of open borders.
    pub lock_borders: bool,
    /// For each coarser level of detail, its share of the output's triangles, in falling order. They are always
    /// permissive.
    pub levels: Vec<f32>,
    /// Writes each level to a file of its own, in place of `MSFT_lod`.
    pub level_files: bool,
}

impl SimplifyOptions {
    /// The default limit on the error, as a ratio of the scene's size under a budget, and otherwise of the mesh's.
    pub const DEFAULT_ERROR: f32 = 0.01;
    /// The default limit for [`Target::Error`]. It is about one and a half steps of the default quantization grid.
    pub const INVISIBLE_ERROR: f32 = 1e-4;

    /// The files that are written for the coarser levels: `scene.lod1.glb` and so on for `scene.glb`.
    pub fn level_paths(&self, output: &Path) -> Vec<PathBuf> {
        let path = |level: usize| {
            output.with_extension(format!("lod{level}")).with_added_extension(output.extension().unwrap_or_default())
        };
        (1..=self.levels.len()).filter(|_| self.level_files).map(path).collect()
    }
}

/// How many triangles are wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// This share of each mesh's triangles and points.
    Ratio(f32),
    /// At most so many, counting each copy that is drawn. The run fails if that cannot be met.
    Budget(u64),
    /// As few as the error allows. Points all stay.
    Error,
}
