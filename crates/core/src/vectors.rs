//! A borrowed view of positions, normals or UVs.

use std::borrow::Cow;

use bytemuck::Pod;

use crate::VertexStream;

/// A view of `N` floats per vertex, which may be interleaved with other attributes.
///
/// Functions accept anything that converts into this type, so a slice, an array or a `Vec` of `[f32; N]` needs no
/// wrapping. Functions that read a whole mesh first pack interleaved values into a temporary array.
///
/// ```
/// use gltfpack_core::{Vectors, bounds::Sphere};
///
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Vertex {
///     uv: [f32; 2],
///     position: [f32; 3],
/// }
///
/// let vertices = [-1.0, 1.0].map(|x| Vertex { uv: [0.5; 2], position: [x, 0.0, 0.0] });
/// let typed = Vectors::field(&vertices, |vertex| &vertex.position);
/// let raw = Vectors::strided(&bytemuck::cast_slice(&vertices)[8..], 20);
/// let packed = [[-1.0, 0.0, 0.0], [1.0, 0.0, 0.0]];
/// assert_eq!(Sphere::around_points(typed), Sphere::around_points(&packed));
/// assert_eq!(Sphere::around_points(raw), Sphere::around_points(&packed));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Vectors<'a, const N: usize>(VertexStream<'a>);

impl<'a, const N: usize> Vectors<'a, N> {
    /// Views a slice of any type that is `N` floats, such as the vectors of a maths library.
    pub fn new<T: Pod>(vectors: &'a [T]) -> Self {
        Self::field(vectors, |vector| vector)
    }

    /// Views one field of a vertex type. The field must be `N` floats.
    ///
    /// # Panics
    /// Panics if `field` returns something that is not part of the vertex.
    pub fn field<V: Pod, T: Pod>(vertices: &'a [V], field: impl FnOnce(&V) -> &T) -> Self {
        const { assert!(size_of::<T>() == size_of::<[f32; N]>(), "the type must be as large as its floats") };
        Self(VertexStream::field(vertices, field))
    }

    /// Views vectors that start `stride` bytes apart, at any alignment. The last one needs no padding after it.
    ///
    /// # Panics
    /// Panics if `stride` is less than the size of a vector.
    pub fn strided(bytes: &'a [u8], stride: usize) -> Self {
        Self(VertexStream::strided(bytes, size_of::<[f32; N]>(), stride))
    }

    /// Returns the number of vertices.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns whether the view has no vertices.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(crate) fn get(&self, vertex: u32) -> [f32; N] {
        self.0.read(vertex)
    }

    pub(crate) fn iter(self) -> impl ExactSizeIterator<Item = [f32; N]> + Clone + 'a {
        (0..self.len()).map(move |vertex| self.get(vertex as u32))
    }

    pub(crate) fn packed(self) -> Cow<'a, [[f32; N]]> {
        self.0.as_slice().map_or_else(|| self.iter().collect(), Cow::Borrowed)
    }
}

impl<'a, const N: usize, S: AsRef<[[f32; N]]> + ?Sized> From<&'a S> for Vectors<'a, N> {
    fn from(vectors: &'a S) -> Self {
        Self(VertexStream::new(vectors.as_ref()))
    }
}

impl<'a, const N: usize> From<Vectors<'a, N>> for VertexStream<'a> {
    fn from(vectors: Vectors<'a, N>) -> Self {
        vectors.0
    }
}
