//! Compressing the views and placing them in buffers.

use bytemuck::cast_slice;
use gltfpack_core::codec::{sequence, triangles, vertex};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::views::PlannedView;
use super::{Compression, Content, Meshopt, Sizes, WriteOptions};
use crate::schema::{self, Codec, Labelled, Whole};
use crate::{Bytes, JsonMap};

/// Extensions may keep 64-bit values in views of their own.
const OPAQUE_ALIGNMENT: usize = 8;
const ALIGNMENT: usize = 4;

pub(super) struct Binary {
    /// Buffer 0.
    pub(super) bytes: Bytes,
    /// Buffer 1, if any view is compressed.
    pub(super) fallback: Option<Fallback>,
    pub(super) sizes: Sizes,
}

/// The buffer that compressed views decompress into.
pub(super) struct Fallback {
    len: usize,
    /// Only when the file is to be written.
    pub(super) bytes: Option<Bytes>,
}

impl Fallback {
    pub(super) fn buffer(&self, extension: &str, uri: Option<String>) -> schema::Buffer {
        let extensions = JsonMap::from_iter([(extension.to_owned(), json!({ "fallback": true }))]);
        schema::Buffer {
            byte_length: self.len.into(),
            uri,
            extensions: Some(Box::new(extensions)),
            ..Default::default()
        }
    }
}

/// A buffer, as arrays with their offsets.
#[derive(Default)]
struct Buffer {
    arrays: Vec<(usize, Bytes)>,
    len: usize,
}

impl Buffer {
    fn append(&mut self, bytes: Option<Bytes>, len: usize, alignment: usize) -> Whole {
        let offset = self.len.next_multiple_of(alignment);
        self.arrays.extend(bytes.map(|bytes| (offset, bytes)));
        self.len = offset + len;
        offset.into()
    }
}

fn join(mut arrays: Vec<(usize, Bytes)>, len: usize) -> Bytes {
    if let [(_, only)] = &mut arrays[..]
        && only.len() == len
    {
        return std::mem::take(only);
    }
    let mut joined = Bytes::zeroed(len);
    let destination = joined.make_mut();
    arrays.into_iter().for_each(|(offset, bytes)| destination[offset..][..bytes.len()].copy_from_slice(&bytes));
    joined
}

/// The bytes of a view in buffer 0, and in the fallback if that is written.
fn encode(view: &mut PlannedView, compression: Option<&Compression>) -> (Bytes, Option<Bytes>) {
    let mut bytes = join(std::mem::take(&mut view.arrays), view.len);
    let Some((compression, (codec, element))) = compression.zip(view.codec) else { return (bytes, None) };
    let version = if compression.extension == Meshopt::Khr { vertex::Version::V1 } else { vertex::Version::V0 };
    let encoded = match (codec, element) {
        (Codec::Attributes, _) => vertex::encode(&bytes, element, version, compression.effort),
        (Codec::Triangles, 2) => triangles::encode::<u16>(cast_slice(&bytes), triangles::Version::V1),
        (Codec::Triangles, _) => triangles::encode::<u32>(cast_slice(&bytes), triangles::Version::V1),
        (Codec::Indices, 2) => sequence::encode::<u16>(cast_slice(&bytes)),
        (Codec::Indices, _) => sequence::encode::<u32>(cast_slice(&bytes)),
    };
    let fallback = compression.fallback.is_some().then(|| {
        view.filter.decode(bytes.make_mut(), element);
        bytes
    });
    (encoded[..].into(), fallback)
}

/// Writes `root.buffer_views` and returns their bytes.
pub(super) fn lay_out(mut views: Vec<PlannedView>, root: &mut schema::Root, options: &WriteOptions) -> Binary {
    let compression = options.compression.as_ref();
    let encoded: Vec<_> = views.par_iter_mut().with_max_len(1).map(|view| encode(view, compression)).collect();

    // Like content stands together for the general-purpose compressor, and images last, so that geometry arrives first.
    let mut placed: Vec<_> = views.into_iter().zip(encoded).enumerate().collect();
    placed.sort_by_key(|(_, (view, _))| view.content);
    root.buffer_views = vec![schema::View::default(); placed.len()];
    let (mut main, mut fallback, mut sizes) = (Buffer::default(), Buffer::default(), Sizes::default());
    for (index, (mut view, (stored, plain))) in placed {
        let stored_len = stored.len();
        sizes.add(view.content, view.label, view.len, stored_len);
        let alignment = if view.content == Content::Other && stored_len > 1 { OPAQUE_ALIGNMENT } else { ALIGNMENT };
        let mut json = schema::View {
            byte_offset: main.append(Some(stored), stored_len, alignment),
            byte_length: view.len.into(),
            byte_stride: view.stride.map(Whole::from),
            target: view.target.map(|target| Whole(target.into())),
            ..Default::default()
        };
        if let Some((compression, (mode, element))) = compression.zip(view.codec) {
            let packed = schema::PackedView {
                byte_offset: json.byte_offset,
                byte_length: stored_len.into(),
                byte_stride: element.into(),
                count: (view.len / element).into(),
                mode,
                filter: view.filter,
                ..Default::default()
            };
            let packed = serde_json::to_value(packed).unwrap_or(Value::Null);
            view.meta.extensions.insert(compression.extension.name().to_owned(), packed);
            (json.buffer, json.byte_offset) = (Whole(1), fallback.append(plain, view.len, ALIGNMENT));
        }
        root.buffer_views[index] = json.with_meta(view.meta);
    }
    let Buffer { arrays, len } = fallback;
    let fallback = (len > 0).then(|| Fallback { len, bytes: (!arrays.is_empty()).then(|| join(arrays, len)) });
    Binary { bytes: join(main.arrays, main.len), fallback, sizes }
}
