//! Streams, which hold the elements of an accessor independently of any file layout.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use bytemuck::Pod;
use gltfpack_core::{Remap, VertexStream};
use rayon::prelude::*;

use crate::{AccessorType, Bytes, Component, Filter, Format, JsonMap, Meta};

/// A stream holds the elements of an accessor in their stored type. A clone shares them.
///
/// Two streams are equal when they store the same bytes in the same way, wherever they came from.
#[derive(Clone, Debug)]
pub struct Stream {
    format: Format,
    stride: usize,
    filter: Filter,
    bytes: Bytes,
    /// If this is set, the writer uses a sparse accessor that stores only the non-zero elements.
    pub sparse: bool,
    pub(crate) origin: Origin,
}

/// The origin records a stream's accessor and buffer view in the input, with their names, extras and extensions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub(crate) accessor: Option<u32>,
    pub(crate) view: Option<u32>,
    pub(crate) metas: Option<Box<StreamMeta>>,
    /// If the accessor has no data, this is its JSON without the name, extras and extensions.
    pub(crate) placeholder: Option<Box<JsonMap>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct StreamMeta {
    pub(crate) accessor: Meta,
    pub(crate) view: Meta,
    /// These belong to the `sparse` object, its `indices` and its `values`.
    pub(crate) sparse: [Meta; 3],
}

impl Stream {
    /// Creates a stream of elements that take `stride` bytes each. Bytes past the size of the format are padding.
    ///
    /// # Panics
    /// Panics if the stride is smaller than an element, or does not divide the number of bytes.
    pub fn new(format: Format, stride: usize, bytes: Bytes) -> Self {
        assert!(stride >= format.size() && bytes.len().is_multiple_of(stride), "bytes are not whole elements");
        Self { format, stride, filter: Filter::None, bytes, sparse: false, origin: Origin::default() }
    }

    /// Creates a stream of `count` zeroed elements, which `fill` then writes in place.
    pub fn build<T: Pod>(format: Format, count: usize, fill: impl FnOnce(&mut [T])) -> Self {
        let mut bytes = Bytes::zeroed(count * size_of::<T>());
        fill(bytemuck::cast_slice_mut(bytes.make_mut()));
        Self::new(format, size_of::<T>(), bytes)
    }

    /// Creates a stream from a copy of `elements`.
    pub fn from_slice<T: Pod>(format: Format, elements: &[T]) -> Self {
        Self::new(format, size_of::<T>(), bytemuck::cast_slice(elements).into())
    }

    /// Creates a stream of floats from a flat list of components.
    pub fn from_floats(accessor_type: AccessorType, components: &[f32]) -> Self {
        Self::new(Format::float(accessor_type), accessor_type.width() * 4, bytemuck::cast_slice(components).into())
    }

    /// Creates a stream of floats that takes over the memory of `vectors`.
    ///
    /// # Panics
    /// Panics if `N` is not from 1 to 4.
    pub fn from_vectors<const N: usize>(vectors: Vec<[f32; N]>) -> Self {
        let accessor_type = [AccessorType::Scalar, AccessorType::Vec2, AccessorType::Vec3, AccessorType::Vec4][N - 1];
        let words = bytemuck::cast_vec(vectors.into_flattened());
        Self::new(Format::float(accessor_type), 4 * N, Bytes::from_words(words))
    }

    /// Creates a stream of 32-bit indices. The writer narrows them where it can.
    pub fn from_indices(indices: Vec<u32>) -> Self {
        Self::new(Format::plain(Component::U32, AccessorType::Scalar), 4, Bytes::from_words(indices))
    }

    /// Marks the bytes as encoded with `filter`. The format describes the decoded elements.
    ///
    /// # Panics
    /// Panics if the filter does not allow the stride.
    #[must_use]
    pub fn filtered(self, filter: Filter) -> Self {
        assert!(filter.allows_stride(self.stride), "{filter:?} does not allow a stride of {}", self.stride);
        Self { filter, ..self }
    }

    /// Replaces the data with that of `other`, but keeps the accessor's index, name, extras and extensions.
    pub fn set(&mut self, other: Self) {
        *self = Self { origin: std::mem::take(&mut self.origin), ..other };
    }

    /// Returns the name, extras, extensions and pins of the accessor, or `None` if the input had none for this stream.
    pub fn meta_mut(&mut self) -> Option<&mut Meta> {
        self.origin.metas.as_mut().map(|metas| &mut metas.accessor)
    }

    /// Returns whether the stream is still the zeros of an accessor without data, which an extension may fill.
    pub fn is_placeholder(&self) -> bool {
        let count = self.origin.placeholder.as_ref().and_then(|accessor| accessor.get("count")?.as_u64());
        count == Some(self.count() as u64) && self.bytes.iter().all(|&byte| byte == 0)
    }

    /// Returns the format of an element.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Returns the meshopt filter that the stored bytes are encoded with.
    pub fn filter(&self) -> Filter {
        self.filter
    }

    /// Returns whether the values are integers, or floats that a filter has rounded.
    pub fn is_quantized(&self) -> bool {
        !self.format().is_float() || self.filter() != Filter::None
    }

    /// Returns the distance between elements in bytes.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Returns the number of elements.
    pub fn count(&self) -> usize {
        self.bytes.len() / self.stride
    }

    /// Returns the stored bytes.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// Returns the stored bytes in the form that the algorithms of `gltfpack-core` take.
    pub fn view(&self) -> VertexStream<'_> {
        VertexStream::from_bytes(&self.bytes, self.stride)
    }

    /// Returns the elements of a stream that [`Stream::from_indices`] made.
    pub fn indices(&self) -> &[u32] {
        bytemuck::cast_slice(&self.bytes)
    }

    /// Edits the elements of a stream that [`Stream::from_indices`] made.
    pub fn edit_indices<R>(&mut self, edit: impl FnOnce(&mut Vec<u32>) -> R) -> R {
        let mut indices = std::mem::take(&mut self.bytes).into_words();
        let result = edit(&mut indices);
        self.bytes = Bytes::from_words(indices);
        result
    }

    /// Edits the values as floats, which is how they are stored afterwards.
    pub fn edit_values<R>(&mut self, edit: impl FnOnce(&mut [f32]) -> R) -> R {
        if let Cow::Owned(values) = self.values() {
            self.set(Self::from_floats(self.format.accessor_type, &values));
        }
        edit(bytemuck::cast_slice_mut(self.bytes.make_mut()))
    }

    /// Moves the elements according to a remap table.
    pub fn remap(&mut self, remap: &Remap) {
        let mut bytes = Bytes::zeroed(remap.vertex_count() * self.stride);
        remap.apply_to_bytes(bytes.make_mut(), &self.bytes, self.stride);
        self.bytes = bytes;
    }

    /// Keeps the elements at `positions`, in that order. The cost depends on their number, not on the stream's size.
    pub fn select(&mut self, positions: &[u32]) {
        let mut bytes = Bytes::zeroed(positions.len() * self.stride);
        for (element, &position) in bytes.make_mut().chunks_exact_mut(self.stride).zip(positions) {
            element.copy_from_slice(&self.bytes[position as usize * self.stride..][..self.stride]);
        }
        self.bytes = bytes;
    }

    /// Returns the stream with its filter decoded.
    #[must_use]
    pub fn unfiltered(&self) -> Cow<'_, Self> {
        if self.filter == Filter::None {
            return Cow::Borrowed(self);
        }
        let mut plain = Self { filter: Filter::None, ..self.clone() };
        self.filter.decode(plain.bytes.make_mut(), self.stride);
        Cow::Owned(plain)
    }

    /// Returns a flat list of all components, as the numbers that a shader would see.
    pub fn values(&self) -> Cow<'_, [f32]> {
        let mut values = self.stored_values();
        if self.format.normalized {
            let one = self.format.component.one();
            values.to_mut().iter_mut().for_each(|value| *value = (*value / one).max(-1.0));
        }
        values
    }

    /// Returns [`Stream::values`] as vectors of `N` components.
    ///
    /// # Panics
    /// Panics if the elements do not have `N` components.
    pub fn vectors<const N: usize>(&self) -> Cow<'_, [[f32; N]]> {
        assert_eq!(self.format.accessor_type.width(), N);
        match self.values() {
            Cow::Borrowed(values) => Cow::Borrowed(values.as_chunks().0),
            Cow::Owned(values) => Cow::Owned(values.as_chunks().0.to_vec()),
        }
    }

    /// Returns a flat list of all components, without applying `normalized`.
    fn stored_values(&self) -> Cow<'_, [f32]> {
        if self.format.is_float() && self.filter == Filter::None && self.stride == self.format.size() {
            return Cow::Borrowed(bytemuck::cast_slice(&self.bytes));
        }
        let mut values = Vec::with_capacity(self.count() * self.format.accessor_type.width());
        self.for_each_component(|value| values.push(value as f32));
        Cow::Owned(values)
    }

    /// Calls `visit` with the exact stored value of every component, after decoding the filter.
    fn for_each_component(&self, visit: impl FnMut(f64)) {
        fn run<T: Pod + Into<f64>>(stream: &Stream, mut visit: impl FnMut(f64)) {
            let (rows, columns) = stream.format.accessor_type.rows_and_columns();
            let column_stride = stream.format.column_stride() / size_of::<T>();
            for element in bytemuck::cast_slice::<u8, T>(&stream.bytes).chunks_exact(stream.stride / size_of::<T>()) {
                for column in 0..columns {
                    element[column * column_stride..][..rows].iter().for_each(|&value| visit(value.into()));
                }
            }
        }
        let plain = self.unfiltered();
        match self.format.component {
            Component::I8 => run::<i8>(&plain, visit),
            Component::U8 => run::<u8>(&plain, visit),
            Component::I16 => run::<i16>(&plain, visit),
            Component::U16 => run::<u16>(&plain, visit),
            Component::I32 => run::<i32>(&plain, visit),
            Component::U32 => run::<u32>(&plain, visit),
            Component::F32 => run::<f32>(&plain, visit),
        }
    }

    /// Returns the minimum and maximum of each component of scalars or vectors, after decoding the filter. Returns
    /// `None` if any value is not finite.
    pub(crate) fn stored_range(&self) -> Option<Vec<[f32; 2]>> {
        const RUN: usize = 1 << 13;
        fn of_lane<T: Pod + Into<f64> + PartialOrd + Sync>(stream: &Stream, lane: usize) -> Option<[f32; 2]> {
            let step = stream.stride / size_of::<T>();
            let of_run = |run: &[T]| {
                let mut min = run[lane];
                let mut max = run[lane];
                let mut is_ordered = true;
                for &value in run[lane..].iter().step_by(step) {
                    is_ordered &= value.partial_cmp(&value).is_some();
                    min = if value < min { value } else { min };
                    max = if value > max { value } else { max };
                }
                Some([min, max].map(|end| end.into() as f32))
                    .filter(|ends| is_ordered && ends.iter().all(|end| end.is_finite()))
            };
            let runs = bytemuck::cast_slice::<u8, T>(&stream.bytes).par_chunks(RUN * step).with_min_len(8);
            runs.map(of_run).try_reduce_with(|[a, b], [c, d]| Some([a.min(c), b.max(d)])).flatten()
        }
        let of_lane = match self.format.component {
            Component::I8 => of_lane::<i8>,
            Component::U8 => of_lane::<u8>,
            Component::I16 => of_lane::<i16>,
            Component::U16 => of_lane::<u16>,
            Component::I32 => of_lane::<i32>,
            Component::U32 => of_lane::<u32>,
            Component::F32 => of_lane::<f32>,
        };
        let plain = self.unfiltered();
        (0..self.format.accessor_type.width()).map(|lane| of_lane(&plain, lane)).collect()
    }

    /// Returns the bytes with the elements `stride` bytes apart, padded with zeros.
    pub fn bytes_at_stride(&self, stride: usize) -> Bytes {
        if stride == self.stride {
            return self.bytes.clone();
        }
        let mut bytes = Bytes::zeroed(self.count() * stride);
        copy_elements(bytes.make_mut(), stride, &self.bytes, self.stride, self.format.size());
        bytes
    }
}

/// Copies the first `size` bytes of each element between two strided arrays, until either ends.
pub(crate) fn copy_elements(to: &mut [u8], to_stride: usize, from: &[u8], from_stride: usize, size: usize) {
    for (to, from) in to.chunks_mut(to_stride).zip(from.chunks(from_stride)) {
        to[..size].copy_from_slice(&from[..size]);
    }
}

impl Eq for Stream {}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        (self.format, self.stride, self.filter, &self.bytes) == (other.format, other.stride, other.filter, &other.bytes)
    }
}

impl Hash for Stream {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.format, self.filter, &self.bytes).hash(state);
    }
}
