//! The vertices that the simplifier is given.

use std::ops::BitOr;

use crate::{Vectors, VertexStream};

/// The vertices of a mesh. Those with equal positions move together, and form a seam.
///
/// Weld equal vertices first, since a seam holds even where both of its sides are alike.
#[derive(Clone, Copy, Debug)]
pub struct Vertices<'a> {
    pub(crate) positions: Vectors<'a, 3>,
    /// None if there are no weights.
    attributes: Option<VertexStream<'a>>,
    pub(crate) weights: &'a [f32],
    pub(crate) flags: &'a [VertexFlags],
    pub(crate) groups: &'a [u32],
}

impl<'a> Vertices<'a> {
    /// Positions alone.
    pub fn new(positions: impl Into<Vectors<'a, 3>>) -> Self {
        Self { positions: positions.into(), attributes: None, weights: &[], flags: &[], groups: &[] }
    }

    /// Adds as many values for each vertex as there are `weights`.
    ///
    /// A value that is off by `d` over a patch of width `w` counts as a distance of `weight * d * w`. About 0.5 suits
    /// normals, 1 suits colours and skin weights, and [`uv_weight`](super::uv_weight) suits UVs.
    ///
    /// # Panics
    /// If there are not that many.
    #[must_use]
    pub fn with_attributes(self, attributes: &'a [f32], weights: &'a [f32]) -> Self {
        assert_eq!(attributes.len(), self.positions.len() * weights.len(), "each vertex needs a value for each weight");
        if weights.is_empty() {
            return Self { attributes: None, weights, ..self };
        }
        self.with_attribute_stream(
            VertexStream::from_bytes(bytemuck::cast_slice(attributes), size_of_val(weights)),
            weights,
        )
    }

    /// As [`with_attributes`](Self::with_attributes), for floats that are interleaved with something else.
    ///
    /// # Panics
    /// If the stream does not have a float for each weight of each vertex.
    #[must_use]
    pub fn with_attribute_stream(self, attributes: VertexStream<'a>, weights: &'a [f32]) -> Self {
        let fits = attributes.len() == self.positions.len() && attributes.size() == size_of_val(weights);
        assert!(fits, "each vertex needs a value for each weight");
        Self { attributes: Some(attributes), weights, ..self }
    }

    /// Adds flags for each vertex. A flag holds for all vertices at that position.
    ///
    /// # Panics
    /// If there are flags for some vertices only.
    #[must_use]
    pub fn with_flags(self, flags: &'a [VertexFlags]) -> Self {
        assert!([0, self.positions.len()].contains(&flags.len()), "there must be flags for all vertices or for none");
        Self { flags, ..self }
    }

    /// Adds a group for each vertex, such as its material. A seam between two groups holds in every mode.
    ///
    /// # Panics
    /// If there are groups for some vertices only.
    #[must_use]
    pub fn with_groups(self, groups: &'a [u32]) -> Self {
        assert!([0, self.positions.len()].contains(&groups.len()), "there must be groups for all vertices or for none");
        Self { groups, ..self }
    }

    /// The bytes of a float for each weight.
    #[inline]
    pub(super) fn attributes(&self, vertex: u32) -> &'a [[u8; 4]] {
        self.attributes.map_or(&[], |stream| stream.get(vertex).as_chunks().0)
    }

    /// The squared difference between the weighted attributes of two vertices.
    pub(super) fn contrast(&self, a: u32, b: u32) -> f32 {
        let pairs = self.attributes(a).iter().zip(self.attributes(b)).zip(self.weights);
        pairs
            .map(|((&a, &b), weight)| ((f32::from_ne_bytes(a) - f32::from_ne_bytes(b)) * weight).powi(2))
            .sum::<f32>()
            .abs()
    }

    pub(crate) fn positions_of(&self, vertices: &[u32]) -> Vec<[f32; 3]> {
        vertices.iter().map(|&vertex| self.positions.get(vertex)).collect()
    }

    pub(crate) fn attributes_of(&self, vertices: &[u32]) -> Vec<f32> {
        let mut values = Vec::with_capacity(vertices.len() * self.weights.len());
        for &vertex in vertices {
            values.extend(self.attributes(vertex).iter().copied().map(f32::from_ne_bytes));
        }
        values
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
    /// Its collapse took the mesh too far from the source, and was undone.
    pub(super) const HELD: Self = Self(1 << 5);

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
