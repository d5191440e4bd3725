//! A borrowed view of one vertex attribute.

use std::ptr;

use bytemuck::Pod;

/// A view of one vertex attribute as plain bytes, which may be interleaved with other attributes.
///
/// ```
/// use gltfpack_core::{VertexStream, weld};
///
/// let vertices: [[u16; 2]; 3] = [[7, 1], [7, 2], [8, 1]];
/// assert_eq!(weld::exact(&[VertexStream::new(&vertices)]).table(), [0, 1, 2]);
/// assert_eq!(weld::exact(&[VertexStream::field(&vertices, |vertex| &vertex[0])]).table(), [0, 0, 1]);
/// assert_eq!(weld::exact(&[VertexStream::strided(&bytemuck::cast_slice(&vertices)[2..], 2, 4)]).table(), [0, 1, 0]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct VertexStream<'a> {
    bytes: &'a [u8],
    size: usize,
    stride: usize,
    len: usize,
}

impl<'a> VertexStream<'a> {
    /// Views a slice with one element for each vertex.
    ///
    /// # Panics
    /// Panics if `T` has no size.
    pub fn new<T: Pod>(vertices: &'a [T]) -> Self {
        Self::from_bytes(bytemuck::cast_slice(vertices), size_of::<T>())
    }

    /// Views one field of a vertex type.
    ///
    /// # Panics
    /// Panics if `T` has no size, or `field` returns something that is not part of the vertex.
    pub fn field<V: Pod, T: Pod>(vertices: &'a [V], field: impl FnOnce(&V) -> &T) -> Self {
        let offset_in = |vertex: &V| ptr::from_ref(field(vertex)).addr().wrapping_sub(ptr::from_ref(vertex).addr());
        let offset = vertices.first().map_or(0, offset_in);
        assert!(offset.saturating_add(size_of::<T>()) <= size_of::<V>(), "the field must be part of the vertex");
        Self::strided(&bytemuck::cast_slice(vertices)[offset..], size_of::<T>(), size_of::<V>())
    }

    /// Views tightly packed values of `size` bytes each.
    ///
    /// # Panics
    /// Panics if `size` is zero or does not divide the length of `bytes`.
    pub fn from_bytes(bytes: &'a [u8], size: usize) -> Self {
        assert!(bytes.len().is_multiple_of(size), "{} bytes are not a whole number of {size}-byte values", bytes.len());
        Self::strided(bytes, size, size)
    }

    /// Views values of `size` bytes that start `stride` bytes apart. The last one needs no padding after it.
    ///
    /// # Panics
    /// Panics if `size` is zero or greater than `stride`.
    pub fn strided(bytes: &'a [u8], size: usize, stride: usize) -> Self {
        assert!((1..=stride).contains(&size), "a value of {size} bytes does not fit a stride of {stride}");
        let len = bytes.len().checked_sub(size).map_or(0, |rest| rest / stride + 1);
        Self { bytes, size, stride, len }
    }

    /// Returns the number of vertices.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether the stream has no vertices.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub(crate) fn get(&self, vertex: u32) -> &'a [u8] {
        let start = vertex as usize * self.stride;
        &self.bytes[start..start + self.size]
    }

    /// Reads a value as a `T`, which must have the size of a value.
    #[inline]
    pub(crate) fn read<T: Pod>(&self, vertex: u32) -> T {
        bytemuck::pod_read_unaligned(&self.bytes[vertex as usize * self.stride..][..size_of::<T>()])
    }

    /// Returns the values without copying, if they are tightly packed and aligned for `T`.
    pub(crate) fn as_slice<T: Pod>(&self) -> Option<&'a [T]> {
        let is_packed = self.size == size_of::<T>() && self.stride == self.size;
        is_packed.then(|| bytemuck::try_cast_slice(&self.bytes[..self.len * self.size]).ok())?
    }

    /// Returns the size of one value in bytes.
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// Returns the first bytes of a value, which tell most vertices apart without a call to `memcmp`.
    #[inline]
    pub(crate) fn head(&self, vertex: u32) -> u64 {
        let value = self.get(vertex);
        match (value.first_chunk(), value.first_chunk()) {
            (Some(&eight), _) => u64::from_le_bytes(eight),
            (_, Some(&four)) => u32::from_le_bytes(four).into(),
            _ => value[0].into(),
        }
    }

    /// Returns whether two vertices have the same bits.
    #[inline]
    pub(crate) fn same(&self, a: u32, b: u32) -> bool {
        self.head(a) == self.head(b) && (matches!(self.size, 4 | 8) || self.get(a) == self.get(b))
    }
}
