//! The options and results of simplification.

use crate::{Index, index};

/// The options for simplification. The default preserves borders and seams, and has no error limit.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The largest allowed error, which holds even if the target is then missed. No point of the result is further than
    /// this from the source, and no point of the source is further from the result. For that distance, a limit below a
    /// millionth of the scale counts as a millionth.
    pub limit: Option<Limit>,
    /// Applies the limit only to the estimate in [`Simplified::error`], which saves measuring the true distance.
    pub estimate_only: bool,
    /// Allows collapses across attribute seams, at the cost of their attribute error. Without it, a faceted mesh cannot
    /// be simplified.
    pub permissive: bool,
    /// Moves the remaining vertices to where they fit the source best. The new values are in [`Simplified::moved`].
    pub update: bool,
    /// Keeps every vertex of an open border, so that the mesh still meets its neighbours.
    pub lock_border: bool,
    /// Declares that the indices use only a few of the vertices. Time then depends on the used vertices, and so does
    /// the scale.
    pub sparse: bool,
    /// Removes whole connected components that are smaller than the error.
    pub prune: bool,
    /// Favours triangles of even size, which deform better.
    pub regularize: Regularize,
    /// Treats the edges along which a surface folds back on itself, such as the rim of a two-sided leaf, as borders.
    pub preserve_folds: bool,
    /// Limits the attribute error of a collapse to the width of the area that it affects.
    pub clamp_attribute_error: bool,
    /// Keeps the triangle order of large meshes too, as blending needs. A mesh is then simplified in parallel only if
    /// its order is spatially coherent.
    pub keep_order: bool,
}

/// An upper limit on the simplification error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// The limit is a ratio of [`Simplified::scale`].
    Relative(f32),
    /// The limit is in the units of the positions.
    Absolute(f32),
}

impl Limit {
    pub(super) fn relative(limit: Option<Self>, scale: f32) -> f32 {
        match limit {
            None => f32::INFINITY,
            Some(Self::Relative(ratio)) => ratio,
            Some(Self::Absolute(length)) => length / scale.max(f32::MIN_POSITIVE),
        }
    }
}

/// The amount of accuracy to give up for triangles of even size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Regularize {
    /// Triangle sizes have no effect on the error.
    #[default]
    Off,
    /// Even triangles are slightly preferred, at a small cost in accuracy.
    Light,
    /// Even triangles are strongly preferred.
    Full,
}

/// A simplified mesh. It has at least one triangle if the source had one with three distinct positions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Simplified<I = u32> {
    /// The remaining triangles, which index the source's vertices.
    pub indices: Vec<I>,
    /// An estimate of the largest distance from the source, attributes included, as a ratio of `scale`.
    pub error: f32,
    /// The longest side of the vertices' bounding box, in the units of the positions.
    pub scale: f32,
    /// The reason why more triangles remain than the target, or `None` if the target was met.
    pub obstacle: Option<Obstacle>,
    /// The new values of the remaining vertices. It is empty without [`Options::update`].
    pub moved: Moved,
}

impl Simplified {
    pub(super) fn narrow<I: Index>(self) -> Simplified<I> {
        let Self { indices, error, scale, obstacle, moved } = self;
        Simplified { indices: index::narrow(indices), error, scale, obstacle, moved }
    }
}

impl<I> Simplified<I> {
    /// Returns the error in the units of the positions.
    pub fn absolute_error(&self) -> f32 {
        self.error * self.scale
    }
}

/// The constraint that keeps most of the remaining vertices from collapsing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Obstacle {
    /// The vertices are locked by their flags or by [`Options::lock_border`].
    Locks,
    /// The vertices lie where attribute seams meet.
    Seams,
    /// A collapse would flip a triangle, or leave no triangle.
    Shape,
    /// A collapse would exceed [`Options::limit`].
    Limit,
}

/// New positions and attributes for some vertices. Normals need normalizing, and other attributes may have left their
/// range.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Moved {
    /// The indices of the vertices that have new values.
    pub vertices: Vec<u32>,
    /// The new position of each entry of `vertices`.
    pub positions: Vec<[f32; 3]>,
    /// The new attributes of each entry of `vertices`, with one value per weight.
    pub attributes: Vec<f32>,
}

/// One step of simplifying a mesh, which is a collapse or the removal of a component.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The estimated error of the step, in the units of the positions, and weighted as [`with_importance`](super::Vertices::with_importance) says.
    pub error: f32,
    /// The number of triangles that the step removes.
    pub triangles: u32,
}
