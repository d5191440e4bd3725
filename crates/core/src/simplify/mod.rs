//! Reduces the number of triangles or points while keeping the appearance.
//!
//! [`simplify`] collapses edges by the quadric error metric of Garland and Heckbert, with Hoppe's extension for
//! attributes. Its options and vertex flags correspond to those of meshoptimizer's simplifier.
//!
//! ```
//! use gltfpack_core::simplify::{Limit, Options, Vertices, simplify};
//!
//! let positions = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 2.0, 0.0], [0.0, 2.0, 0.0], [1.0, 1.0, 0.0]];
//! let indices: [u32; 12] = [0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4];
//! let mut options = Options::default();
//! options.limit = Some(Limit::Relative(0.01));
//! let square = simplify(&indices, &Vertices::new(&positions), 0, &options);
//! assert_eq!((square.indices.len(), square.error), (6, 0.0));
//! ```

mod bound;
mod choice;
mod collapse;
mod collapse_distance;
mod components;
mod fans;
mod feature_edges;
mod grid;
mod history;
mod metric;
mod options;
mod point_cloud;
mod queue;
mod seams;
mod sloppy;
mod stages;
mod state;
mod surface;
mod update;
mod vertices;

pub use components::prune;
pub use options::{Limit, Moved, Obstacle, Options, Regularize, Simplified, Step};
pub use point_cloud::points;
pub use sloppy::sloppy;
pub(crate) use sloppy::sloppy_sealed;
pub use vertices::{VertexFlags, Vertices};

use std::marker::PhantomData;

use crate::bounding_cube::BoundingCube;
use crate::{Index, Vectors, index, mesh};
use state::SimplifierState;

/// Collapses edges until at most `target` triangles are left, or no collapse is allowed.
///
/// ```
/// use gltfpack_core::simplify::{Options, Vertices, simplify};
///
/// let positions = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 2.0, 0.0], [0.0, 2.0, 0.0], [0.1, 0.1, 0.0]];
/// let indices: [u16; 12] = [0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4];
/// assert_eq!(simplify(&indices, &Vertices::new(&positions), 2, &Options::default()).indices.len(), 6);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `vertices`.
pub fn simplify<I: Index>(indices: &[I], vertices: &Vertices, target: usize, options: &Options) -> Simplified<I> {
    Simplifier::new(indices, vertices, options).reduce(target)
}

/// A simplifier that reduces one mesh further and further, for a chain of levels of detail.
///
/// Each level is made from the previous one, and its error is still measured from the source.
///
/// ```
/// use gltfpack_core::simplify::{Options, Simplifier, Vertices};
///
/// let positions = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 2.0, 0.0], [0.0, 2.0, 0.0], [0.1, 0.1, 0.0]];
/// let indices: [u16; 12] = [0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4];
/// let mut simplifier = Simplifier::new(&indices, &Vertices::new(&positions), &Options::default());
/// let [exact, rough] = [2, 1].map(|target| simplifier.reduce(target));
/// assert!(exact.error < 1e-3 && rough.error > 0.1);
/// ```
pub struct Simplifier<'a, I = u32>(SimplifierState<'a>, PhantomData<I>);

impl<'a, I: Index> Simplifier<'a, I> {
    /// Creates a simplifier for a source mesh.
    ///
    /// # Panics
    /// Panics if `indices` is not a triangle list over `vertices`.
    pub fn new(indices: &[I], vertices: &Vertices<'a>, options: &Options) -> Self {
        Self(SimplifierState::new(&index::widen(indices), vertices, options), PhantomData)
    }

    /// Continues until at most `target` triangles are left, or no collapse is allowed.
    pub fn reduce(&mut self, target: usize) -> Simplified<I> {
        self.0.reduce(target).narrow()
    }

    /// Simplifies as far as possible, and returns the steps sorted by error. They tell how many triangles any error
    /// would save, which helps to divide a triangle budget among meshes. The errors are estimates, and the limit
    /// applies only to those.
    pub fn steps(self) -> Vec<Step> {
        self.0.steps()
    }

    /// Replaces [`Options::limit`] and [`Options::permissive`] for the following steps.
    ///
    /// The distance from the source stays within the largest limit so far, unless a step was made without a limit.
    pub fn allow(&mut self, limit: Option<Limit>, permissive: bool) {
        self.0.allow(limit, permissive);
    }

    /// Returns the number of triangles that are left.
    pub fn triangle_count(&self) -> usize {
        self.0.triangle_count()
    }
}

/// Returns the length that relative errors are ratios of, which is the longest side of the positions' bounding box.
///
/// ```
/// assert_eq!(gltfpack_core::simplify::scale(&[[0.0, 0.0, 0.0], [1.0, 4.0, 2.0]]), 4.0);
/// ```
pub fn scale<'a>(positions: impl Into<Vectors<'a, 3>>) -> f32 {
    BoundingCube::around(positions.into()).side.min(f32::MAX)
}

/// Returns an attribute weight for both components of `uvs`, based on their density. With it, a texture that slides by
/// some distance counts about as much as a surface that moves by that distance, once `target` triangles are left. The
/// weight is zero if the UVs cover no area.
///
/// ```
/// let uvs = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
/// assert_eq!(gltfpack_core::simplify::uv_weight(&[0u16, 1, 2], &uvs, 50), 10.0);
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `uvs`.
pub fn uv_weight<'a>(indices: &[impl Index], uvs: impl Into<Vectors<'a, 2>>, target: usize) -> f32 {
    let area = uv_area(&index::widen(indices), uvs.into());
    Some((target.max(1) as f64 / area).sqrt() as f32).filter(|weight| weight.is_finite()).unwrap_or(0.0)
}

fn uv_area(indices: &[u32], uvs: Vectors<2>) -> f64 {
    let area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| glam::Vec2::from(uvs.get(vertex)).as_dvec2());
        (b - a).perp_dot(c - a).abs() / 2.0
    };
    mesh::triangles(indices).iter().map(area).filter(|area| area.is_finite()).sum()
}
