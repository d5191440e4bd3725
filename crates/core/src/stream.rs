//! A borrowed view of one vertex attribute.

use bytemuck::Pod;

/// The values of one attribute, one for each vertex, as plain bytes that may be interleaved with others.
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
    /// If `T` has no size.
    pub fn new<T: Pod>(vertices: &'a [T]) -> Self {
        Self::from_bytes(bytemuck::cast_slice(vertices), size_of::<T>())
    }

    /// Views tightly packed values of `size` bytes each.
    ///
    /// # Panics
    /// If `size` is zero or does not divide the length of `bytes`.
    pub fn from_bytes(bytes: &'a [u8], size: usize) -> Self {
        assert!(bytes.len().is_multiple_of(size), "{} bytes are not a whole number of {size}-byte values", bytes.len());
        Self::strided(bytes, size, size)
    }

    /// Views values of `size` bytes that start `stride` bytes apart. The last one needs no padding after it.
    ///
    /// # Panics
    /// If `size` is zero or greater than `stride`.
    pub fn strided(bytes: &'a [u8], size: usize, stride: usize) -> Self {
        assert!((1..=stride).contains(&size), "a value of {size} bytes does not fit a stride of {stride}");
        let len = bytes.len().checked_sub(size).map_or(0, |rest| rest / stride + 1);
        Self { bytes, size, stride, len }
    }

    /// The number of vertices.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no vertices.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub(crate) fn get(&self, vertex: u32) -> &'a [u8] {
        let start = vertex as usize * self.stride;
        &self.bytes[start..start + self.size]
    }

    /// The first bytes of a value, which tell most vertices apart without a call to `memcmp`.
    #[inline]
    pub(crate) fn head(&self, vertex: u32) -> u64 {
        let value = self.get(vertex);
        match (value.first_chunk(), value.first_chunk()) {
            (Some(&eight), _) => u64::from_le_bytes(eight),
            (_, Some(&four)) => u32::from_le_bytes(four).into(),
            _ => value[0].into(),
        }
    }

    /// Whether two vertices have the same bits.
    #[inline]
    pub(crate) fn same(&self, a: u32, b: u32) -> bool {
        self.head(a) == self.head(b) && (matches!(self.size, 4 | 8) || self.get(a) == self.get(b))
    }
}
