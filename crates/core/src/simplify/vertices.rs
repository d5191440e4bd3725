//! The vertex data that the simplifier takes.

use std::ops::BitOr;

use crate::{Vectors, VertexStream};

/// The vertices of a mesh to simplify. Vertices with equal positions move together, and form an attribute seam.
///
/// Weld equal vertices first, because a seam is preserved even if both of its sides are identical.
#[derive(Clone, Copy, Debug)]
pub struct Vertices<'a> {
    pub(crate) positions: Vectors<'a, 3>,
    /// This is `None` if there are no weights.
    attributes: Option<VertexStream<'a>>,
    pub(crate) weights: &'a [f32],
    pub(crate) flags: &'a [VertexFlags],
    pub(crate) groups: &'a [u32],
    pub(super) importance: &'a [f32],
}

impl<'a> Vertices<'a> {
    /// Creates vertices that have only positions.
    pub fn new(positions: impl Into<Vectors<'a, 3>>) -> Self {
        Self { positions: positions.into(), attributes: None, weights: &[], flags: &[], groups: &[], importance: &[] }
    }

    /// Adds attributes, with one value per weight for each vertex.
    ///
    /// A value that is off by `d` over an area of width `w` counts as a distance of `weight * d * w`. A weight of about
    /// 0.5 suits normals, 1 suits colours and skin weights, and [`uv_weight`](super::uv_weight) suits UVs.
    ///
    /// # Panics
    /// Panics if `attributes` does not have one value per weight for each vertex.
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

    /// Adds attributes like [`with_attributes`](Self::with_attributes), from floats that are interleaved with other
    /// data.
    ///
    /// # Panics
    /// Panics if the stream does not have a float for each weight of each vertex.
    #[must_use]
    pub fn with_attribute_stream(self, attributes: VertexStream<'a>, weights: &'a [f32]) -> Self {
        let fits = attributes.len() == self.positions.len() && attributes.size() == size_of_val(weights);
        assert!(fits, "each vertex needs a value for each weight");
        Self { attributes: Some(attributes), weights, ..self }
    }

    /// Adds flags for each vertex. A flag applies to all vertices at the same position.
    ///
    /// # Panics
    /// Panics if there are flags for some vertices only.
    #[must_use]
    pub fn with_flags(self, flags: &'a [VertexFlags]) -> Self {
        assert!([0, self.positions.len()].contains(&flags.len()), "there must be flags for all vertices or for none");
        Self { flags, ..self }
    }

    /// Adds a group for each vertex, such as its material. A seam between two groups is preserved in every mode.
    ///
    /// # Panics
    /// Panics if there are groups for some vertices only.
    #[must_use]
    pub fn with_groups(self, groups: &'a [u32]) -> Self {
        assert!([0, self.positions.len()].contains(&groups.len()), "there must be groups for all vertices or for none");
        Self { groups, ..self }
    }

    /// Adds the importance of each vertex, such as how much contrast it has or how often it is seen.
    ///
    /// The order of collapses then aims at the least error in a picture: each error is multiplied by the importance, and
    /// by the root of the width of the area that it affects. The limit and the reported error are unaffected.
    ///
    /// # Panics
    /// Panics if there are values for some vertices only.
    #[must_use]
    pub fn with_importance(self, importance: &'a [f32]) -> Self {
        assert!(
            [0, self.positions.len()].contains(&importance.len()),
            "there must be a value for all vertices or for none"
        );
        Self { importance, ..self }
    }

    /// Returns the attributes of a vertex, as the bytes of one float per weight.
    #[inline]
    pub(super) fn attributes(&self, vertex: u32) -> &'a [[u8; 4]] {
        self.attributes.map_or(&[], |stream| stream.get(vertex).as_chunks().0)
    }

    /// Returns the squared difference between the weighted attributes of two vertices.
    pub(super) fn attribute_distance(&self, a: u32, b: u32) -> f32 {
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

/// The simplification flags of one vertex, which can be combined with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VertexFlags(pub(super) u8);

impl VertexFlags {
    /// The vertex has no flags.
    pub const NONE: Self = Self(0);
    /// The vertex is neither removed nor moved.
    pub const LOCK: Self = Self(1);
    /// The vertex's seams are preserved even in permissive mode.
    pub const PROTECT: Self = Self(1 << 1);
    /// The vertex is removed later than it otherwise would be.
    pub const PRIORITY: Self = Self(1 << 2);
    /// Another partition also uses the point.
    pub(super) const SHARED: Self = Self(1 << 3);
    /// The quadrics of the point's borders and seams have been added to the metric.
    pub(super) const EDGES_ADDED: Self = Self(1 << 4);
    /// The point's collapse took the mesh too far from the source, and was undone.
    pub(super) const UNDONE: Self = Self(1 << 5);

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
