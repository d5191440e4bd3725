//! The list of meshlets that a builder returns.

use super::local::LocalVertices;
use crate::bounds::{Cone, Sphere};
use crate::{Index, Vectors, index, mesh};

/// A list of meshlets, whose vertices and triangles are stored in two shared arrays.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Meshlets {
    /// The range of each meshlet in `vertices` and `triangles`.
    pub spans: Vec<Span>,
    /// The vertex lists of all meshlets, as indices of the mesh's vertices.
    pub vertices: Vec<u32>,
    /// The triangles of all meshlets, as indices into each meshlet's own range of `vertices`.
    pub triangles: Vec<[u8; 3]>,
}

/// The ranges of one meshlet in the arrays of [`Meshlets`]. Offsets count elements, not bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The index of the meshlet's first entry in [`Meshlets::vertices`].
    pub vertex_offset: u32,
    /// The number of vertices in the meshlet.
    pub vertex_count: u32,
    /// The index of the meshlet's first entry in [`Meshlets::triangles`].
    pub triangle_offset: u32,
    /// The number of triangles in the meshlet.
    pub triangle_count: u32,
}

/// A borrowed view of one meshlet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meshlet<'a> {
    /// The meshlet's vertices, as indices of the mesh's vertices.
    pub vertices: &'a [u32],
    /// The meshlet's triangles, as indices into `vertices`.
    pub triangles: &'a [[u8; 3]],
}

impl Meshlets {
    /// Returns the number of meshlets.
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Returns whether the list has no meshlets.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Returns the meshlet at `index`.
    ///
    /// # Panics
    /// Panics if there is no such meshlet.
    pub fn get(&self, index: usize) -> Meshlet<'_> {
        let span = self.spans[index];
        Meshlet {
            vertices: &self.vertices[span.vertex_offset as usize..][..span.vertex_count as usize],
            triangles: &self.triangles[span.triangle_offset as usize..][..span.triangle_count as usize],
        }
    }

    /// Iterates over the meshlets in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Meshlet<'_>> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Appends a copy of a meshlet.
    pub fn push(&mut self, meshlet: Meshlet) {
        self.vertices.extend_from_slice(meshlet.vertices);
        self.triangles.extend_from_slice(meshlet.triangles);
        self.close(meshlet.vertices.len(), meshlet.triangles.len());
    }

    /// Appends a meshlet for each triangle list in `clusters`, which index the mesh's vertices. Each meshlet lists its
    /// vertices in order of first use.
    ///
    /// ```
    /// let mut meshlets = gltfpack_core::meshlet::Meshlets::default();
    /// meshlets.push_clusters(&[&[70u32, 90, 80, 80, 90, 60]]);
    /// assert_eq!((meshlets.vertices, meshlets.triangles), (vec![70, 90, 80, 60], vec![[0, 1, 2], [2, 1, 3]]));
    /// ```
    ///
    /// # Panics
    /// Panics if a cluster is not a whole number of triangles, or uses more than 256 vertices.
    pub fn push_clusters<I: Index>(&mut self, clusters: &[&[I]]) {
        let mut local = LocalVertices::new();
        for cluster in clusters.iter().map(|cluster| index::widen(cluster)) {
            let triangles = mesh::triangles(&cluster);
            let taken = local.fill(triangles, super::Limits::MAX.vertices, self);
            assert!(taken == triangles.len(), "a meshlet has at most 256 vertices");
        }
    }

    /// Appends all meshlets of `other`.
    pub fn append(&mut self, other: Self) {
        if self.spans.capacity() == 0 {
            *self = other;
            return;
        }
        let vertices = self.vertices.len() as u32;
        let triangles = self.triangles.len() as u32;
        self.spans.extend(other.spans.iter().map(|span| Span {
            vertex_offset: span.vertex_offset + vertices,
            triangle_offset: span.triangle_offset + triangles,
            ..*span
        }));
        self.vertices.extend(other.vertices);
        self.triangles.extend(other.triangles);
        mesh::check_count(self.vertices.len().max(self.triangles.len()));
    }

    /// Creates an empty list with room for the meshlets of an ordinary mesh.
    pub(crate) fn with_capacity(triangle_count: usize) -> Self {
        let vertices = Vec::with_capacity(triangle_count);
        let triangles = Vec::with_capacity(triangle_count);
        Self { spans: Vec::with_capacity(triangle_count / 64), vertices, triangles }
    }

    /// Concatenates the meshlets of `parts` in order.
    pub(crate) fn concat(parts: Vec<Self>) -> Self {
        let mut meshlets = Self {
            spans: Vec::with_capacity(parts.iter().map(Self::len).sum()),
            vertices: Vec::with_capacity(parts.iter().map(|part| part.vertices.len()).sum()),
            triangles: Vec::with_capacity(parts.iter().map(|part| part.triangles.len()).sum()),
        };
        parts.into_iter().for_each(|part| meshlets.append(part));
        meshlets
    }

    /// Ends a meshlet that consists of the last `vertex_count` vertices and `triangle_count` triangles.
    pub(crate) fn close(&mut self, vertex_count: usize, triangle_count: usize) {
        self.spans.push(Span {
            vertex_offset: (self.vertices.len() - vertex_count) as u32,
            vertex_count: vertex_count as u32,
            triangle_offset: (self.triangles.len() - triangle_count) as u32,
            triangle_count: triangle_count as u32,
        });
    }
}

impl<'a> Meshlet<'a> {
    /// Iterates over the meshlet's triangles, as indices of the mesh's vertices.
    pub fn corners(self) -> impl ExactSizeIterator<Item = [u32; 3]> + Clone + 'a {
        self.triangles.iter().map(move |triangle| triangle.map(|corner| self.vertices[usize::from(corner)]))
    }

    /// Returns a bounding sphere of the meshlet's vertices.
    pub fn sphere<'p>(self, positions: impl Into<Vectors<'p, 3>>) -> Sphere {
        Sphere::around_indexed(self.vertices, positions.into())
    }

    /// Returns the meshlet's normal cone. `sphere` must be its bounding [`sphere`](Self::sphere).
    pub fn cone<'p>(self, positions: impl Into<Vectors<'p, 3>>, sphere: Sphere) -> Cone {
        self.cone_over(positions.into(), sphere)
    }

    fn cone_over(self, positions: Vectors<3>, sphere: Sphere) -> Cone {
        Cone::around(self.corners().map(|triangle| triangle.map(|vertex| positions.get(vertex))), sphere)
    }
}
