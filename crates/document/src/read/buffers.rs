//! Loads buffers and buffer views, and decodes meshopt compression.

use std::sync::atomic::{AtomicU64, Ordering};

use gltfpack_core::codec::{sequence, triangles, vertex};

use super::uri::{self, Resource};
use super::{Limits, Resolver, Source, draco, ensure, limits, lookup, parse_extension, take_extension, try_each};
use crate::extensions::{MESHOPT_EXT, MESHOPT_KHR};
use crate::schema::{self, Codec, HasMeta, Uint};
use crate::{Bytes, Error, Filter, JsonMap, Kind, Meta, Result};

/// No codec exceeds this ratio, so a larger claimed size is rejected before it is allocated.
const MAX_COMPRESSION_RATIO: u64 = 1024;

/// This holds the validated buffer views of a file.
pub(super) struct Views {
    pub(super) all: Vec<View>,
    /// These views belong to a Draco fallback whose buffer is absent. They are empty, and no accessor uses them.
    pub(super) absent: Vec<usize>,
    /// This merges the names, extras and extensions of the buffers. The first buffer wins a conflict.
    pub(super) buffer_meta: Meta,
    pub(super) limits: Limits,
    /// This is the total size of the buffers in bytes.
    pub(super) stored: u64,
    /// This counts the bytes that [`Views::read_whole`] has copied.
    copied: AtomicU64,
}

pub(super) struct View {
    source: Source,
    /// This is the filter that has yet to be decoded, and the size of its elements.
    pub(super) filter: (Filter, usize),
    pub(super) stride: Option<usize>,
    pub(super) target: Option<u32>,
    pub(super) meta: Meta,
}

impl Views {
    pub(super) fn open(
        root: &mut schema::Root,
        binary_chunk: Option<Source>,
        resolver: &dyn Resolver,
        limits: &Limits,
    ) -> Result<Self> {
        let mut buffer_meta = Meta::default();
        for buffer in root.buffers.iter_mut().rev() {
            let meta = buffer.take_meta();
            buffer_meta.name = meta.name.or(buffer_meta.name);
            buffer_meta.extras = meta.extras.or(buffer_meta.extras);
            buffer_meta
                .extensions
                .extend(JsonMap::clone(&meta.extensions).into_iter().filter(|(name, _)| !is_meshopt(name)));
        }
        // A buffer's error counts only if a view needs it: the fallback for compressed views is often absent.
        let buffers = try_each(std::mem::take(&mut root.buffers), |index, buffer| {
            Ok(open_buffer(index, &buffer, binary_chunk.as_ref().filter(|_| index == 0), resolver))
        })?;
        let views = std::mem::take(&mut root.buffer_views);
        let is_unreadable = |index: Uint| {
            views.get(index.get()).is_some_and(|view| matches!(buffers.get(view.buffer.get()), Some(Err(_))))
        };
        let absent = draco::detach_fallback(root, is_unreadable);
        let stored = limits::stored_size(buffers.iter().flatten());
        limits.check_growth(
            Kind::BufferView.pointer(),
            limits::total(views.iter().map(|view| view.byte_length.0)),
            stored,
        )?;
        limits.check_growth(Kind::Accessor.pointer(), limits::accessor_claim(root), stored)?;
        let all = try_each(views, |index, view| match absent.contains(&index) {
            true => Ok(View::empty()),
            false => View::open(index, view, &buffers),
        })?;
        Ok(Self { all, absent: Vec::from_iter(absent), buffer_meta, limits: *limits, stored, copied: 0.into() })
    }

    pub(super) fn get(&self, index: Uint, place: impl std::fmt::Display) -> Result<&View> {
        lookup(&self.all, index, Kind::BufferView.pointer(), place)
    }

    /// Reads a view for an extension. Any number of extensions may use one view, so each copy counts towards the
    /// limits.
    pub(super) fn read_whole(&self, index: Uint, place: &str) -> Result<Bytes> {
        let view = self.get(index, place)?;
        let copied = self.copied.fetch_add(view.source.size(), Ordering::Relaxed) + view.source.size();
        self.limits.check_growth(place, copied, self.stored)?;
        view.read(0, view.size(), place)
    }
}

fn is_meshopt(extension: &str) -> bool {
    extension == MESHOPT_EXT || extension == MESHOPT_KHR
}

fn open_buffer(
    index: usize,
    buffer: &schema::Buffer,
    chunk: Option<&Source>,
    resolver: &dyn Resolver,
) -> Result<Source> {
    let place = format!("/buffers/{index}");
    let fail = |problem: &str| Error::at(&place, problem);
    let Some(uri) = &buffer.uri else {
        return chunk.cloned().ok_or_else(|| fail("has no uri, and there is no binary chunk for it"));
    };
    match uri::resolve(uri, resolver).map_err(|error| error.with_place(&place))? {
        Resource::Inline { source, .. } | Resource::File { source, .. } => Ok(source),
        Resource::Remote(uri) => Err(fail(&format!("{uri:?} is not fetched; download it and use a relative path"))),
    }
}

/// Returns the bytes of a view. The buffer's actual size is used, not its `byteLength`.
fn locate(buffers: &[Result<Source>], buffer: Uint, offset: Uint, len: Uint, place: &str) -> Result<Source> {
    let source = lookup(buffers, buffer, "/buffers", place)?.as_ref().map_err(Error::clone)?;
    source.slice(offset.0, len.0).ok_or_else(|| {
        let end = offset.0 + len.0;
        let size = source.size();
        Error::at(place, format!("ends at byte {end}, but /buffers/{} has only {size}; is it truncated?", buffer.0))
    })
}

impl View {
    fn empty() -> Self {
        Self { source: Vec::new().into(), filter: (Filter::None, 1), stride: None, target: None, meta: Meta::default() }
    }

    fn open(index: usize, mut view: schema::View, buffers: &[Result<Source>]) -> Result<Self> {
        let place = format!("/bufferViews/{index}");
        let mut meta = view.take_meta();
        let packed = [MESHOPT_EXT, MESHOPT_KHR].map(|name| take_extension(&mut meta.extensions, name));
        let (source, filter) = match packed.into_iter().flatten().next() {
            None => (locate(buffers, view.buffer, view.byte_offset, view.byte_length, &place)?, (Filter::None, 1)),
            Some(packed) => {
                let packed: schema::MeshoptView = parse_extension(&packed, &place)?;
                let encoded = locate(buffers, packed.buffer, packed.byte_offset, packed.byte_length, &place)?;
                let decoded = decompress(&packed, view.byte_length, &encoded, &place)?;
                (decoded.into(), (packed.filter, packed.byte_stride.get()))
            }
        };
        let stride = view.byte_stride.map(Uint::get).filter(|&stride| stride != 0);
        Ok(Self { source, filter, stride, target: view.target.map(|target| target.0 as u32), meta })
    }

    pub(super) fn size(&self) -> usize {
        self.source.size() as usize
    }

    /// Reads bytes without decoding the filter.
    pub(super) fn read_filtered(&self, offset: usize, len: usize, place: &str) -> Result<Bytes> {
        let part = self.source.slice(offset as u64, len as u64).ok_or_else(|| {
            let end = offset.saturating_add(len);
            Error::at(place, format!("needs {end} bytes, but its buffer view has {}", self.size()))
        })?;
        part.read().map_err(|error| Error::from(error).with_place(place))
    }

    /// Reads bytes and decodes the filter.
    pub(super) fn read(&self, offset: usize, len: usize, place: &str) -> Result<Bytes> {
        let (filter, element) = self.filter;
        if filter == Filter::None || offset.saturating_add(len) > self.size() {
            return self.read_filtered(offset, len, place);
        }
        let skipped = offset % element;
        let mut bytes = self.read_filtered(offset - skipped, (skipped + len).next_multiple_of(element), place)?;
        filter.decode(bytes.make_mut(), element);
        Ok(bytes[skipped..][..len].into())
    }
}

fn decompress(packed: &schema::MeshoptView, len: Uint, encoded: &Source, place: &str) -> Result<Bytes> {
    let count = packed.count.get();
    let stride = packed.byte_stride.get();
    ensure(count.checked_mul(stride) == Some(len.get()), place, || "its byteLength is not count times byteStride")?;
    let allowed = match packed.mode {
        Codec::Attributes => stride > 0 && packed.filter.allows_stride(stride),
        Codec::Triangles | Codec::Indices => (stride == 2 || stride == 4) && packed.filter == Filter::None,
    };
    ensure(allowed, place, || format!("its mode and filter do not allow a byteStride of {stride}"))?;
    let plausible = len.0 <= encoded.size().saturating_mul(MAX_COMPRESSION_RATIO);
    ensure(plausible, place, || format!("{} compressed bytes cannot hold {}", encoded.size(), len.0))?;

    let encoded = encoded.read().map_err(|error| Error::from(error).with_place(place))?;
    let mut decoded = Bytes::zeroed(len.get());
    let bytes = decoded.make_mut();
    let result = match (packed.mode, stride) {
        (Codec::Attributes, _) => vertex::decode(bytes, stride, &encoded),
        (Codec::Triangles, 2) => triangles::decode::<u16>(bytemuck::cast_slice_mut(bytes), &encoded),
        (Codec::Triangles, _) => triangles::decode::<u32>(bytemuck::cast_slice_mut(bytes), &encoded),
        (Codec::Indices, 2) => sequence::decode::<u16>(bytemuck::cast_slice_mut(bytes), &encoded),
        (Codec::Indices, _) => sequence::decode::<u32>(bytemuck::cast_slice_mut(bytes), &encoded),
    };
    result.map_err(|error| Error::invalid("its compressed data is corrupt", error).with_place(place))?;
    Ok(decoded)
}
