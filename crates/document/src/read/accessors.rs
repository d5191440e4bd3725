//! From accessors to streams.

use std::fmt::Display;
use std::sync::OnceLock;

use super::buffers::{View, Views};
use super::{ensure, limits, lookup, try_each};
use crate::model::stream::{Origin, StreamMeta, copy_elements};
use crate::schema::{self, HasMeta, Uint};
use crate::{AccessorType, Bytes, Component, Error, Filter, Format, JsonMap, Kind, Meta, Result, Stream};

/// This holds the accessors of a file, and a stream for each one that a core object uses.
pub(super) struct Accessors {
    pub(super) json: Vec<schema::Accessor>,
    streams: Vec<Option<Stream>>,
    /// Index buffers are widened once, since many primitives may share one.
    widened: Vec<OnceLock<Option<Box<Indices>>>>,
    /// These buffer views hold Draco streams, meshlets or opacity maps.
    pub(super) consumed_views: Vec<usize>,
    filled: foldhash::HashSet<Uint>,
}

impl Accessors {
    pub(super) fn load(root: &mut schema::Root, views: &Views) -> Result<Self> {
        let json = std::mem::take(&mut root.accessors);
        let mut used = vec![false; json.len()];
        for index in core_uses(root) {
            used.get_mut(index.get()).into_iter().for_each(|used| *used = true);
        }
        reject_signed_32_bit(root, &json)?;
        let streams = try_each(used, |index, used| used.then(|| read(index, &json[index], views)).transpose())?;
        let widened = streams.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { json, streams, widened, consumed_views: Vec::new(), filled: Default::default() })
    }

    /// Gives an accessor its decoded data. Returns its index, or a new one if it is absent or has other data already.
    pub(super) fn fill(&mut self, index: Option<Uint>, data: Stream) -> Uint {
        let index = index.filter(|&index| self.filled.insert(index)).unwrap_or(self.streams.len().into());
        match self.streams.get_mut(index.get()) {
            Some(Some(stream)) => {
                stream.set(data);
                stream.origin.placeholder = None;
            }
            _ => self.streams.push(Some(data)),
        }
        self.widened.resize_with(self.streams.len(), OnceLock::new);
        index
    }

    /// Returns the stream of an accessor that a core object uses.
    pub(super) fn get(&self, index: Uint, place: impl Display) -> Result<Stream> {
        let stream = lookup(&self.streams, index, Kind::Accessor.pointer(), place)?;
        Ok(stream.clone().expect("`core_uses` lists every accessor that an object takes"))
    }

    /// Returns an accessor as 32-bit indices, and fails unless all are below `limit`.
    pub(super) fn indices(&self, index: Uint, limit: usize, place: impl Display + Copy) -> Result<Stream> {
        let stream = self.get(index, place)?;
        Indices::below(self.widened[index.get()].get_or_init(|| Indices::widen(stream)).as_deref(), limit, place)
    }

    /// Returns whether an accessor is sparse and has no base data.
    pub(super) fn is_sparse(&self, index: Uint) -> bool {
        self.json.get(index.get()).is_some_and(|json| json.sparse.is_some() && json.buffer_view.is_none())
    }

    pub(super) fn is_used(&self, index: usize) -> bool {
        self.streams[index].is_some()
    }
}

fn core_uses(root: &schema::Root) -> impl Iterator<Item = Uint> {
    let primitives = root.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|primitive| {
        attributes_of(primitive).chain(primitive.indices).chain(super::triangle_data::accessors_of(primitive))
    });
    let samplers = root.animations.iter().flat_map(|animation| &animation.samplers);
    primitives
        .chain(root.skins.iter().filter_map(|skin| skin.inverse_bind_matrices))
        .chain(samplers.flat_map(|sampler| [sampler.input, sampler.output]))
        .chain(limits::instance_accessors(root))
}

/// Only vertex attributes have a repair for signed 32-bit integers, so any other use would make the output invalid.
fn reject_signed_32_bit(root: &schema::Root, json: &[schema::Accessor]) -> Result<()> {
    let is_signed_32_bit =
        |index: &Uint| json.get(index.get()).is_some_and(|own| own.component_type.0 == Component::I32 as u64);
    let primitives = root.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let attributes: foldhash::HashSet<Uint> = primitives.flat_map(attributes_of).filter(is_signed_32_bit).collect();
    match core_uses(root).filter(is_signed_32_bit).find(|index| !attributes.contains(index)) {
        Some(Uint(index)) => Err(Error::at(format!("/accessors/{index}"), "5124 is not a componentType of glTF 2.0")),
        None => Ok(()),
    }
}

fn attributes_of(primitive: &schema::Primitive) -> impl Iterator<Item = Uint> {
    primitive.targets.iter().chain([&primitive.attributes]).flat_map(|set| set.values().copied())
}

fn component(code: Option<Uint>, place: &str) -> Result<Component> {
    let code = code.unwrap_or_default().0;
    Component::from_code(code).ok_or_else(|| Error::at(place, format!("{code} is not a componentType of glTF 2.0")))
}

pub(super) fn format_of(accessor: &schema::Accessor, place: &str) -> Result<Format> {
    let component = component(Some(accessor.component_type), place)?;
    Ok(Format { component, accessor_type: accessor.r#type, normalized: accessor.normalized && component.size() < 4 })
}

pub(super) fn read(index: usize, accessor: &schema::Accessor, views: &Views) -> Result<Stream> {
    let place = format!("/accessors/{index}");
    let format = format_of(accessor, &place)?;
    let view = accessor.buffer_view.map(|view| views.get(view, &place)).transpose()?;
    let mut stream = match view {
        Some(view) => read_array(view, accessor.byte_offset.get(), format, accessor.count.get(), &place)?,
        None => Stream::new(format, format.size(), Bytes::zeroed(accessor.count.get() * format.size())),
    };
    let mut metas = StreamMeta {
        accessor: accessor.clone().take_meta(),
        view: view.map(|view| view.meta.clone()).unwrap_or_default(),
        sparse: Default::default(),
    };
    if let Some(sparse) = &accessor.sparse {
        stream = substitute(&stream, sparse, views, &format!("{place}/sparse"))?;
        let mut sparse = sparse.clone();
        metas.sparse = [sparse.take_meta(), sparse.indices.take_meta(), sparse.values.take_meta()];
    }
    let has_meta = ![&metas.accessor, &metas.view].into_iter().chain(&metas.sparse).all(Meta::is_empty);
    stream.origin = Origin {
        accessor: Some(index as u32),
        view: accessor.buffer_view.map(|view| view.0 as u32),
        metas: has_meta.then(|| Box::new(metas)),
        placeholder: (view.is_none() && accessor.sparse.is_none()).then(|| Box::new(fields_of(accessor.clone()))),
    };
    Ok(stream)
}

/// Returns the properties of an accessor, without its name, extras and extensions.
pub(super) fn fields_of(mut accessor: schema::Accessor) -> JsonMap {
    accessor.take_meta();
    match serde_json::to_value(accessor) {
        Ok(serde_json::Value::Object(fields)) => fields,
        _ => unreachable!("a struct of numbers is written as an object"),
    }
}

fn read_array(view: &View, offset: usize, format: Format, count: usize, place: &str) -> Result<Stream> {
    let size = format.size();
    let stride = view.stride.unwrap_or(size);
    ensure(stride >= size, place, || format!("its elements of {size} bytes overlap at a byteStride of {stride}"))?;

    // Filtered elements stay as they are, so that writing them again loses nothing.
    let (filter, element) = view.filter;
    let fits_filter = match filter {
        Filter::None => false,
        Filter::Exponential => format.is_float() && offset.is_multiple_of(4),
        _ => stride == element && offset.is_multiple_of(element) && format.component.size() * 4 == element,
    };
    let whole_len = count.saturating_mul(stride);
    if fits_filter && stride == format.padded_size() && offset.saturating_add(whole_len) <= view.size() {
        return Ok(Stream::new(format, stride, view.read_filtered(offset, whole_len, place)?).filtered(filter));
    }

    let stored = view.read(offset, whole_len.saturating_sub(stride - size), place)?;
    if stride == size {
        return Ok(Stream::new(format, size, stored));
    }
    let mut tight = Bytes::zeroed(count * size);
    copy_elements(tight.make_mut(), size, &stored, stride, size);
    Ok(Stream::new(format, size, tight))
}

fn substitute(base: &Stream, sparse: &schema::Sparse, views: &Views, place: &str) -> Result<Stream> {
    let format = base.format();
    let size = base.format().size();
    ensure(sparse.count.get() <= base.count(), place, || "has more elements than its accessor")?;
    let array = |array: &schema::SparseArray, format: Format| -> Result<Stream> {
        let view = views.get(array.buffer_view, place)?;
        let bytes = view.read(array.byte_offset.get(), sparse.count.get() * format.size(), place)?;
        Ok(Stream::new(format, format.size(), bytes))
    };
    let positions =
        array(&sparse.indices, Format::plain(component(sparse.indices.component_type, place)?, AccessorType::Scalar))?;
    let positions = Indices::below(Indices::widen(positions).as_deref(), base.count(), place)?;
    let values = array(&sparse.values, format)?;

    let mut bytes = base.unfiltered().bytes_at_stride(size);
    let elements = bytes.make_mut();
    for (&position, value) in positions.indices().iter().zip(values.bytes().chunks_exact(size)) {
        elements[position as usize * size..][..size].copy_from_slice(value);
    }
    Ok(Stream::new(format, size, bytes))
}

struct Indices {
    /// The indices are 32 bits wide.
    stream: Stream,
    largest: u32,
}

impl Indices {
    /// Returns `None` for a type that indices cannot have.
    fn widen(mut stream: Stream) -> Option<Box<Self>> {
        fn widen<T: bytemuck::Pod + Into<u32>>(bytes: &[u8]) -> Stream {
            Stream::from_indices(bytemuck::cast_slice::<u8, T>(bytes).iter().map(|&index| index.into()).collect())
        }
        let Format { component, accessor_type, .. } = stream.format();
        match component {
            _ if !component.is_unsigned()
                || accessor_type != AccessorType::Scalar
                || stream.filter() != Filter::None =>
            {
                return None;
            }
            Component::U8 => stream.set(widen::<u8>(stream.bytes())),
            Component::U16 => stream.set(widen::<u16>(stream.bytes())),
            _ => {}
        }
        Some(Box::new(Self { largest: stream.indices().iter().copied().fold(0, u32::max), stream }))
    }

    fn below(indices: Option<&Self>, limit: usize, place: impl Display + Copy) -> Result<Stream> {
        let Self { stream, largest } =
            indices.ok_or_else(|| Error::at(place, "indices must be unsigned integer scalars"))?;
        let in_range = stream.count() == 0 || (*largest as usize) < limit;
        ensure(in_range, place, || format!("index {largest} is out of range; there are {limit} vertices"))?;
        Ok(stream.clone())
    }
}
