//! What the simplifier is given, and what it gives back.

use std::ops::BitOr;

/// The vertices of a mesh. Those with equal positions move together, and form a seam.
///
/// Weld equal vertices first, since a seam holds even where both of its sides are alike.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Vertices<'a> {
    /// One for each vertex.
    pub positions: &'a [[f32; 3]],
    /// As many values for each vertex as there are `weights`.
    pub attributes: &'a [f32],
    /// A value that is off by `d` over a patch of width `w` counts as a distance of `weight * d * w`. About 0.5 suits
    /// normals, 1 suits colours and skin weights, and [`uv_weight`](super::uv_weight) suits UVs.
    pub weights: &'a [f32],
    /// Empty, or one for each vertex. A flag holds for all vertices at that position.
    pub flags: &'a [VertexFlags],
    /// Empty, or one for each vertex, such as its material. A seam between two groups holds in every mode.
    pub groups: &'a [u32],
}

impl<'a> Vertices<'a> {
    /// Positions alone.
    pub fn new(positions: &'a [[f32; 3]]) -> Self {
        Self { positions, attributes: &[], weights: &[], flags: &[], groups: &[] }
    }

    /// See [`attributes`](Self::attributes) and [`weights`](Self::weights).
    #[must_use]
    pub fn with_attributes(self, attributes: &'a [f32], weights: &'a [f32]) -> Self {
        Self { attributes, weights, ..self }
    }

    /// See [`flags`](Self::flags).
    #[must_use]
    pub fn with_flags(self, flags: &'a [VertexFlags]) -> Self {
        Self { flags, ..self }
    }

    /// See [`groups`](Self::groups).
    #[must_use]
    pub fn with_groups(self, groups: &'a [u32]) -> Self {
        Self { groups, ..self }
    }

    pub(crate) fn check(&self) {
        let count = self.positions.len();
        assert_eq!(self.attributes.len(), count * self.weights.len(), "each vertex needs a value for each weight");
        assert!([0, count].contains(&self.flags.len()), "there must be flags for all vertices or for none");
        assert!([0, count].contains(&self.groups.len()), "there must be groups for all vertices or for none");
    }
}

/// Wishes for one vertex, combined with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VertexFlags(pub(super) u8);

impl VertexFlags {
    /// No wish.
    pub const NONE: Self = Self(0);
    /// It stays where it is.
    pub const LOCK: Self = Self(1);
    /// Its seams hold in permissive mode too.
    pub const PROTECT: Self = Self(1 << 1);
    /// It goes later than it otherwise would.
    pub const PRIORITY: Self = Self(1 << 2);
    /// Another patch has it too.
    pub(super) const SHARED: Self = Self(1 << 3);
    /// The borders and seams that meet at it are part of its error already.
    pub(super) const OUTLINED: Self = Self(1 << 4);

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(super) fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }
}

impl BitOr for VertexFlags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// How to simplify. The default keeps borders and seams, and has no limit on the error.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// No step passes this error, even if the target is then missed.
    pub limit: Option<Limit>,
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
pub struct Simplified {
    /// Triangles over the source's vertices.
    pub indices: Vec<u32>,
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
