//! How to simplify, and what comes of it.

use crate::{Index, index};

/// How to simplify. The default keeps borders and seams, and has no limit on the error.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// No step passes this error, even if the target is then missed. No point of the result is further than this from
    /// the source, and no point of the source is further from the result. A limit below a millionth of the scale
    /// counts as that for the distance.
    pub limit: Option<Limit>,
    /// Holds only the estimate in [`Simplified::error`] to the limit, and saves measuring the distance.
    pub estimate_only: bool,
    /// Collapses across seams, at the cost that the attributes give. Without it a faceted mesh gets stuck.
    pub permissive: bool,
    /// Moves the vertices that remain to where they fit best. See [`Simplified::moved`].
    pub update: bool,
    /// Keeps every vertex of an open border, so that the mesh still meets its neighbours.
    pub lock_border: bool,
    /// The indices use few of the vertices. Time then follows their number, and the scale their extent.
    pub sparse: bool,
    /// Removes whole components that are smaller than the error.
    pub prune: bool,
    /// Favours triangles of even size, which deform better.
    pub regularize: Regularize,
    /// Holds the lines along which a surface folds back on itself, such as the rim of a two-sided leaf, as borders.
    pub preserve_folds: bool,
    /// Attributes add no more to an error than the width of the patch that they are wrong on.
    pub clamp_attribute_error: bool,
    /// Leaves the triangles of a large mesh in their order too, as blending needs. Only one that is in a coherent order
    /// is then simplified on all cores.
    pub keep_order: bool,
}

/// A bound on the error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// As a share of [`Simplified::scale`].
    Relative(f32),
    /// In the units of the positions.
    Absolute(f32),
}

impl Limit {
    pub(super) fn relative(limit: Option<Self>, scale: f32) -> f32 {
        match limit {
            None => f32::INFINITY,
            Some(Self::Relative(share)) => share,
            Some(Self::Absolute(length)) => length / scale.max(f32::MIN_POSITIVE),
        }
    }
}

/// How much accuracy to give up for triangles of even size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "degrees of one thing")]
pub enum Regularize {
    #[default]
    Off,
    Light,
    Full,
}

/// A simplified mesh. It has at least one triangle if its source had one with three distinct positions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Simplified<I = u32> {
    /// Triangles over the source's vertices.
    pub indices: Vec<I>,
    /// An estimate of the greatest distance from the source, attributes included, as a share of `scale`.
    pub error: f32,
    /// The longest side of the box around the vertices.
    pub scale: f32,
    /// Why there are more triangles than were asked for.
    pub obstacle: Option<Obstacle>,
    /// With [`Options::update`], new values for the vertices in use.
    pub moved: Moved,
}

impl Simplified {
    pub(super) fn narrow<I: Index>(self) -> Simplified<I> {
        let Self { indices, error, scale, obstacle, moved } = self;
        Simplified { indices: index::narrow(indices), error, scale, obstacle, moved }
    }
}

impl<I> Simplified<I> {
    /// The error in the units of the positions.
    pub fn absolute_error(&self) -> f32 {
        self.error * self.scale
    }
}

/// What holds most of the vertices that remain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Obstacle {
    /// Their flags, or [`Options::lock_border`].
    Locks,
    /// Seams that meet.
    Seams,
    /// A triangle would flip, or none would be left.
    Shape,
    /// [`Options::limit`].
    Limit,
}

/// New values for some vertices. Normals need normalizing, and other attributes may have left their range.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Moved {
    /// Which ones.
    pub vertices: Vec<u32>,
    /// One for each of `vertices`.
    pub positions: Vec<[f32; 3]>,
    /// As many for each of `vertices` as there are weights.
    pub attributes: Vec<f32>,
}

/// One step on the way from a mesh to its simplest form.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// In the units of the positions.
    pub error: f32,
    /// How many triangles it removes.
    pub triangles: u32,
}
