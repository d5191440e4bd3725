//! From streams to accessors.

use foldhash::HashMap;
use rayon::prelude::*;

use super::WriteOptions;
use super::slots::Slots;
use super::views::{Location, PlannedView, Usage, ViewKey, Views};
use crate::model::stream::{Origin, StreamMeta, copy_elements};
use crate::schema::{self, Codec, HasMeta, Real, Uint};
use crate::{
    Attribute, Attributes, Bytes, Component, Document, DracoStream, Error, Filter, Format, Geometry, Meta, Mode,
    Result, Stream,
};

/// This is the largest `byteStride` that glTF allows.
const MAX_STRIDE: usize = 252;

/// The storage says where the elements of an accessor are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Storage {
    Dense(Location),
    Sparse {
        count: usize,
        indices: Location,
        index_type: Component,
        values: Location,
    },
    /// The elements are this attribute of the Draco stream in this view. The indices come after the last attribute.
    Draco {
        view: usize,
        attribute: usize,
    },
    Zeros,
}

/// Streams with equal keys share an accessor.
#[derive(Clone, PartialEq, Eq, Hash)]
struct AccessorKey {
    storage: Storage,
    format: Format,
    count: usize,
    origin: Option<u32>,
    metas: Option<Box<StreamMeta>>,
}

pub(super) struct Accessors<'a> {
    options: &'a WriteOptions,
    stable_indices: bool,
    /// An unknown extension may fill the accessors that have no data, so they are written unchanged.
    keeps_placeholders: bool,
    /// The key is the accessor's index in the input.
    placeholders: HashMap<Option<u32>, Uint>,
    pub(super) views: Views,
    slots: Slots<schema::Accessor>,
    by_key: HashMap<AccessorKey, usize>,
    /// These accessors need `min` and `max`.
    bounded: HashMap<usize, Stream>,
    /// This maps the addresses of shared streams to their accessors. Keeping the bytes keeps each address unique.
    known: HashMap<(usize, Format, Usage, Origin), (Bytes, Uint)>,
}

impl<'a> Accessors<'a> {
    /// Starts from the accessors and views that the document keeps for its extensions.
    pub(super) fn new(document: &mut Document, keeps_placeholders: bool, options: &'a WriteOptions) -> Result<Self> {
        let kept = std::mem::take(&mut document.accessors).0.into_iter().enumerate().map(|(index, accessor)| {
            let parse = |fields: crate::JsonMap| serde_json::from_value::<schema::Accessor>(fields.into());
            let invalid = |error| Error::invalid("invalid accessor", error).with_place(format!("/accessors/{index}"));
            Ok(accessor.fields.map(parse).transpose().map_err(invalid)?.map(|json| json.with_meta(accessor.meta)))
        });
        Ok(Self {
            options,
            stable_indices: document.stable_indices,
            keeps_placeholders,
            placeholders: HashMap::default(),
            views: Views::new(std::mem::take(&mut document.views).0),
            slots: Slots::new(kept.collect::<Result<Vec<_>>>()?),
            by_key: HashMap::default(),
            bounded: HashMap::default(),
            known: HashMap::default(),
        })
    }

    /// Returns the index that an object had in the input, if it must keep that index.
    pub(super) fn reserved(&self, origin: Option<u32>) -> Option<u32> {
        origin.filter(|_| self.stable_indices)
    }

    fn is_placeholder(&self, stream: &Stream) -> bool {
        self.keeps_placeholders && stream.is_placeholder()
    }

    /// Adds the accessor of a placeholder stream, with its original type and bounds.
    fn add_placeholder(&mut self, stream: &Stream) -> Option<Uint> {
        let Origin { accessor, metas, placeholder, .. } = &stream.origin;
        let fields = placeholder.as_deref().filter(|_| self.is_placeholder(stream))?;
        let json: schema::Accessor = serde_json::from_value(fields.clone().into()).ok()?;
        let json = json.with_meta(metas.as_ref().map(|metas| metas.accessor.clone()).unwrap_or_default());
        let place = self.reserved(*accessor);
        Some(*self.placeholders.entry(*accessor).or_insert_with(|| self.slots.insert(place, json).into()))
    }

    /// Calls `add` only for the first use of a stream, since any number of objects may share it.
    fn once(
        &mut self,
        stream: &Stream,
        stored: Format,
        usage: Usage,
        add: impl FnOnce(&mut Self, Usage) -> Uint,
    ) -> Uint {
        let is_shared = stream.bytes().is_shared();
        let key = (stream.bytes().address(), stored, usage.clone(), stream.origin.clone());
        if let Some(&(_, index)) = self.known.get(&key) {
            return index;
        }
        let index = self.add_placeholder(stream).unwrap_or_else(|| add(self, usage));
        self.known.extend(is_shared.then(|| (key, (stream.bytes().clone(), index))));
        index
    }

    pub(super) fn add(&mut self, stream: &Stream, usage: Usage) -> Uint {
        self.once(stream, stream.format(), usage, |this, usage| this.add_dense(stream, usage))
    }

    fn add_dense(&mut self, stream: &Stream, usage: Usage) -> Uint {
        let stride = if usage.is_vertex_buffer() { stream.format().padded_size() } else { stream.format().size() };
        let compression = self.options.compression.as_ref();
        let keeps_filter =
            stride == stream.stride() && compression.is_some_and(|how| how.extension.allows(stream.filter()));
        let plain = if keeps_filter { std::borrow::Cow::Borrowed(stream) } else { stream.unfiltered() };
        let needs_bounds = usage == Usage::Times;
        let location = self.store(stream, usage, stride, plain.filter(), plain.bytes_at_stride(stride));
        self.declare(stream, stream.format(), Storage::Dense(location), needs_bounds)
    }

    pub(super) fn add_indices(&mut self, geometry: &Geometry) -> Option<Uint> {
        let stream = geometry.indices.as_ref()?;
        let whole_triangles = geometry.mode == Mode::Triangles && stream.count().is_multiple_of(3);
        let codec = if whole_triangles && geometry.can_rotate_triangles { Codec::Triangles } else { Codec::Indices };
        Some(self.add_index_list(stream, geometry.vertex_count(), codec))
    }

    /// Adds an index buffer whose values are all below `bound`.
    pub(super) fn add_index_list(&mut self, stream: &Stream, bound: usize, codec: Codec) -> Uint {
        let component = index_type(bound);
        let format = Format { component, normalized: false, ..stream.format() };
        self.once(stream, format, Usage::Indices(codec), |this, usage| {
            let location = this.store(stream, usage, component.size(), Filter::None, narrow_indices(stream, component));
            this.declare(stream, format, Storage::Dense(location), false)
        })
    }

    pub(super) fn add_attributes(&mut self, attributes: &Attributes, in_target: bool) -> schema::Attributes {
        let stride: usize = attributes.values().map(|stream| stream.format().padded_size()).sum();
        let interleaves = self.options.interleave && !in_target && attributes.len() > 1 && stride <= MAX_STRIDE;
        if interleaves && !attributes.values().any(|stream| self.is_placeholder(stream)) {
            return self.add_interleaved(attributes, stride);
        }
        let mut add = |attribute: &Attribute, stream: &Stream| {
            let kind = attribute.semantic();
            let has_meta = stream.origin.metas.as_ref().is_some_and(|metas| !metas.sparse.iter().all(Meta::is_empty));
            let index = match (stream.sparse || has_meta, in_target) {
                (true, _) => self.once(stream, stream.format(), Usage::SparseValues(kind), |this, usage| {
                    this.add_sparse(stream, usage)
                }),
                (false, true) => self.add(stream, Usage::MorphDelta(kind)),
                (false, false) => self.add(stream, Usage::Attribute(kind)),
            };
            if *attribute == Attribute::Position {
                self.bounded.insert(index.get(), stream.clone());
            }
            index
        };
        attributes.iter().map(|(attribute, stream)| (attribute.to_string(), add(attribute, stream))).collect()
    }

    /// Adds the accessors for the attributes and the indices that the Draco stream in `view` decodes to.
    pub(super) fn add_draco(
        &mut self,
        geometry: &Geometry,
        draco: &DracoStream,
        view: usize,
    ) -> (schema::Attributes, Option<Uint>) {
        let mut attributes = schema::Attributes::default();
        for (attribute, (name, stream)) in geometry.attributes.iter().enumerate() {
            let index =
                self.declare_count(stream, stream.format(), draco.vertex_count, Storage::Draco { view, attribute });
            self.bounded.extend((*name == Attribute::Position).then(|| (index, draco.positions.clone())));
            attributes.insert(name.to_string(), index.into());
        }
        let indices = geometry.indices.as_ref().map(|stream| {
            let format = Format { component: index_type(draco.vertex_count), ..stream.format() };
            self.declare_count(stream, format, draco.index_count, Storage::Draco { view, attribute: attributes.len() })
                .into()
        });
        (attributes, indices)
    }

    fn add_interleaved(&mut self, attributes: &Attributes, stride: usize) -> schema::Attributes {
        let Some(first) = attributes.values().next() else { return Default::default() };
        let mut bytes = Bytes::zeroed(first.count() * stride);
        let mut offsets = Vec::new();
        let mut offset = 0;
        for stream in attributes.values() {
            let plain = stream.unfiltered();
            copy_elements(
                &mut bytes.make_mut()[offset..],
                stride,
                plain.bytes(),
                plain.stride(),
                plain.format().size(),
            );
            offsets.push(offset);
            offset += stream.format().padded_size();
        }
        let start = self.store(first, Usage::Interleaved, stride, Filter::None, bytes);
        let declare = |((attribute, stream), offset): ((&Attribute, &Stream), usize)| {
            let storage = Storage::Dense(Location { offset: start.offset + offset, ..start });
            (attribute.to_string(), self.declare(stream, stream.format(), storage, *attribute == Attribute::Position))
        };
        attributes.iter().zip(offsets).map(declare).collect()
    }

    fn add_sparse(&mut self, stream: &Stream, usage: Usage) -> Uint {
        let mut plain = stream.unfiltered().into_owned();
        let size = plain.format().size();
        let elements = plain.bytes().chunks_exact(plain.stride()).zip(0..);
        let positions: Vec<u32> =
            elements.filter(|(element, _)| element[..size].iter().any(|&byte| byte != 0)).map(|(_, at)| at).collect();
        if positions.is_empty() {
            return self.declare(stream, stream.format(), Storage::Zeros, false);
        }
        plain.select(&positions);
        let count = positions.len();
        let index_type = index_type(stream.count());
        let positions = narrow_indices(&Stream::from_indices(positions), index_type);
        let indices = self.store(stream, Usage::SparseIndices, index_type.size(), Filter::None, positions);
        let values = self.store(stream, usage, size, Filter::None, plain.bytes_at_stride(size));
        self.declare(stream, stream.format(), Storage::Sparse { count, indices, index_type, values }, false)
    }

    fn store(&mut self, stream: &Stream, usage: Usage, stride: usize, filter: Filter, bytes: Bytes) -> Location {
        let meta = stream.origin.metas.as_ref().map(|metas| &metas.view).filter(|meta| !meta.is_empty()).cloned();
        self.views.add(ViewKey { usage, stride, filter, origin: self.reserved(stream.origin.view), meta }, bytes)
    }

    fn declare(&mut self, stream: &Stream, format: Format, storage: Storage, needs_bounds: bool) -> Uint {
        let index = self.declare_count(stream, format, stream.count(), storage);
        self.bounded.extend(needs_bounds.then(|| (index, stream.clone())));
        index.into()
    }

    fn declare_count(&mut self, stream: &Stream, format: Format, count: usize, storage: Storage) -> usize {
        let metas = stream
            .origin
            .metas
            .clone()
            .filter(|metas| !metas.sparse.iter().chain([&metas.accessor]).all(Meta::is_empty));
        let key = AccessorKey { storage, format, count, origin: self.reserved(stream.origin.accessor), metas };
        *self.by_key.entry(key).or_insert_with_key(|key| self.slots.insert(key.origin, key.json()))
    }

    /// Writes the accessors and returns the views. A reserved index that is still vacant gets an accessor of one zero.
    pub(super) fn finish(mut self, root: &mut schema::Root) -> Result<Vec<PlannedView>> {
        // That accessor needs no buffer view, but some loaders insist on one.
        let mut zero = None;
        let component_type = Uint(Component::U8 as u64);
        let mut placeholder = || {
            let buffer_view = Some((*zero.get_or_insert_with(|| self.views.add_placeholder())).into());
            schema::Accessor { component_type, count: Uint(1), buffer_view, ..Default::default() }
        };
        root.accessors =
            self.slots.into_entries().into_iter().map(|json| json.unwrap_or_else(&mut placeholder)).collect();
        root.accessors.par_iter_mut().enumerate().try_for_each(|(index, json)| {
            if let Some(stream) = self.bounded.get(&index).filter(|_| json.min.is_empty() || json.max.is_empty()) {
                let too_large =
                    || Error::at(format!("/accessors/{index}"), "the output positions overflow 32-bit floats");
                (json.min, json.max) = bounds(stream).ok_or_else(too_large)?;
            }
            Ok::<_, Error>(())
        })?;
        Ok(self.views.finish())
    }
}

impl AccessorKey {
    fn json(&self) -> schema::Accessor {
        let StreamMeta { accessor, sparse: [sparse_meta, indices_meta, values_meta], .. } =
            self.metas.as_deref().cloned().unwrap_or_default();
        let mut json = schema::Accessor {
            r#type: self.format.accessor_type,
            component_type: Uint(self.format.component as u64),
            normalized: self.format.normalized,
            count: self.count.into(),
            ..Default::default()
        };
        let array = |at: Location, component: Option<Component>| schema::SparseArray {
            buffer_view: at.view.into(),
            byte_offset: at.offset.into(),
            component_type: component.map(|component| Uint(component as u64)),
            ..Default::default()
        };
        match self.storage {
            Storage::Dense(at) => {
                json.buffer_view = Some(at.view.into());
                json.byte_offset = at.offset.into();
            }
            Storage::Sparse { count, indices, index_type, values } => {
                let indices = array(indices, Some(index_type)).with_meta(indices_meta);
                let values = array(values, None).with_meta(values_meta);
                let sparse = schema::Sparse { count: count.into(), indices, values, ..Default::default() };
                json.sparse = Some(Box::new(sparse.with_meta(sparse_meta)));
            }
            Storage::Draco { .. } | Storage::Zeros => {}
        }
        json.with_meta(accessor)
    }
}

/// The largest value of an index type restarts primitives, so 16 bits serve up to 65,535 vertices. Bytes are never
/// used: the codecs do not take them, and neither do several graphics APIs.
pub(super) fn index_type(vertex_count: usize) -> Component {
    if vertex_count > usize::from(u16::MAX) { Component::U32 } else { Component::U16 }
}

fn narrow_indices(indices: &Stream, component: Component) -> Bytes {
    if component == Component::U32 {
        return indices.bytes().clone();
    }
    let mut bytes = Bytes::zeroed(indices.count() * 2);
    let narrow: &mut [u16] = bytemuck::cast_slice_mut(bytes.make_mut());
    narrow.iter_mut().zip(indices.indices()).for_each(|(narrow, &index)| *narrow = index as u16);
    bytes
}

/// Returns `min` and `max`, which describe the stored values after any filter, or `None` if a value is not finite.
fn bounds(stream: &Stream) -> Option<(Vec<Real>, Vec<Real>)> {
    let (min, max) = stream.stored_range()?.into_iter().map(|range| range.map(Real::single).into()).unzip();
    Some((min, max))
}
