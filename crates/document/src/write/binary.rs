//! Placing the views in buffers.

use rayon::prelude::*;
use serde_json::{Value, json};

use super::encode::{Encoded, MAX_SMALL_FILE, encode};
use super::parts::Parts;
use super::views::PlannedView;
use super::{Content, Sizes, WriteOptions};
use crate::schema::{self, HasMeta, Uint};
use crate::{Bytes, JsonMap};

/// Extensions may keep 64-bit values in views of their own.
pub(super) const OPAQUE_ALIGNMENT: usize = 8;
const ALIGNMENT: usize = 4;

pub(super) struct Binary {
    /// The parts make up buffer 0.
    pub(super) parts: Parts,
    /// The fallback is buffer 1, which exists if any view is compressed.
    pub(super) fallback: Option<Fallback>,
    pub(super) sizes: Sizes,
}

/// Compressed views decompress into the fallback buffer.
pub(super) struct Fallback {
    len: usize,
    /// The bytes exist only if a fallback file is written.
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

/// Writes `root.buffer_views` and returns their bytes.
pub(super) fn lay_out(mut views: Vec<PlannedView>, root: &mut schema::Root, options: &WriteOptions) -> Binary {
    let compression = options.compression.as_ref();
    // The largest view is always compressed, so that the required extensions do not depend on the size of the model.
    let largest = (0..views.len()).max_by_key(|&index| views[index].codec.map(|_| views[index].parts.len()));
    let compressible: usize = views.iter().filter(|view| view.codec.is_some()).map(|view| view.parts.len()).sum();
    let encode = |(index, view): (usize, &mut PlannedView)| {
        (view.parts.len(), encode(view, compression, compressible <= MAX_SMALL_FILE, Some(index) != largest))
    };
    let encoded: Vec<_> = views.par_iter_mut().enumerate().with_max_len(1).map(encode).collect();

    // Similar data is adjacent so that it compresses better, and images come last so that geometry arrives first.
    let mut placed: Vec<_> = views.into_iter().zip(encoded).enumerate().collect();
    placed.sort_by_key(|(_, (view, _))| view.content);
    root.buffer_views = vec![schema::View::default(); placed.len()];
    let mut main = Parts::default();
    let mut fallback = Parts::default();
    let mut sizes = Sizes::default();
    for (index, (mut view, (len, Encoded { stored, plain }))) in placed {
        let stored_len = stored.len();
        sizes.add(view.content, view.label, view.decoded_size.unwrap_or(len), stored_len);
        let alignment = if view.content == Content::Other && stored_len > 1 { OPAQUE_ALIGNMENT } else { ALIGNMENT };
        let mut json = schema::View {
            byte_offset: main.append(stored, alignment).into(),
            byte_length: len.into(),
            byte_stride: view.stride.map(Uint::from),
            target: view.target.map(|target| Uint(target.into())),
            ..Default::default()
        };
        if let Some((compression, (mode, element))) = compression.zip(view.codec) {
            let packed = schema::MeshoptView {
                byte_offset: json.byte_offset,
                byte_length: stored_len.into(),
                byte_stride: element.into(),
                count: (len / element).into(),
                mode,
                filter: view.filter,
                ..Default::default()
            };
            let packed = serde_json::to_value(packed).unwrap_or(Value::Null);
            view.meta.extensions.insert(compression.extension.name().to_owned(), packed);
            let offset = fallback.append(plain.unwrap_or(Parts::zeros(len)), ALIGNMENT);
            json.buffer = Uint(1);
            json.byte_offset = offset.into();
        }
        root.buffer_views[index] = json.with_meta(view.meta);
    }
    let len = fallback.len();
    let is_written = compression.is_some_and(|compression| compression.fallback.is_some());
    let fallback = (len > 0).then(|| Fallback { len, bytes: is_written.then(|| fallback.into_bytes()) });
    Binary { parts: main, fallback, sizes }
}
