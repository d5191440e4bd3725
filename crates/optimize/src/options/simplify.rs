//! The options for simplification.

use std::path::{Path, PathBuf};

use super::Role;

/// The options for simplification and levels of detail. The default leaves meshes as they are.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SimplifyOptions {
    /// If this is set, each mesh is first replaced by a closed shell with vertex colours. The longest side of the scene
    /// has this many voxels, from 4 to 256.
    pub remesh: Option<u32>,
    /// This flag removes the triangles that no view from outside shows, in any pose.
    pub remove_hidden: bool,
    /// Gaussian splats keep their spherical harmonics up to this degree, from 0 to 3.
    pub splat_degree: Option<u32>,
    /// The most detailed level is simplified to this target.
    pub target: Option<Target>,
    /// This limits the distance from the source in the rest pose, in both directions. It is a ratio of the mesh's size,
    /// or of the scene's under a budget. The default is 0.01, up to 0.02 for a mesh that is small in its scene, 0.0001
    /// for [`Target::Error`], and 0.1 for levels of detail.
    pub error: Option<f32>,
    /// This flag allows collapses across the seams of normals and colours, which a faceted model needs. A budget implies it.
    pub permissive: bool,
    /// This flag moves the remaining vertices to where they fit best. A budget implies it, unless there are levels.
    pub update: bool,
    /// This flag reaches each ratio whatever the error.
    pub at_any_cost: bool,
    /// This flag keeps the vertices of open borders.
    pub lock_borders: bool,
    /// Each coarser level of detail has this ratio of the output's triangles, in decreasing order. These levels are
    /// always simplified permissively.
    pub levels: Vec<f32>,
    /// This flag writes each level to its own file, in place of `MSFT_lod`.
    pub level_files: bool,
}

impl SimplifyOptions {
    /// The default limit on the error, as a ratio of the scene's size under a budget, and otherwise of the mesh's.
    pub const DEFAULT_ERROR: f32 = 0.01;
    /// The default limit for [`Target::Error`]. It is about one and a half steps of the default quantization grid.
    pub const INVISIBLE_ERROR: f32 = 1e-4;

    /// Returns the files that are written for the coarser levels, such as `scene.lod1.glb` for `scene.glb`.
    pub fn level_paths(&self, output: &Path) -> Vec<PathBuf> {
        (1..=self.levels.len()).filter(|_| self.level_files).map(|level| Role::Level(level).path(output)).collect()
    }
}

/// The number of triangles that simplification aims for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// Each mesh keeps this ratio of its triangles, points and splats, from 0 to 1.
    Ratio(f32),
    /// The scene draws at most this many triangles, counting each copy. The run fails if that cannot be met.
    Budget(u64),
    /// Each mesh keeps as few triangles as the error allows, and all its points.
    Error,
}
