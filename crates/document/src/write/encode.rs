//! Chooses and applies the meshopt encoding of a buffer view.

use bytemuck::cast_slice;
use gltfpack_core::codec::vertex::{self, DEFAULT_LEAST_SAVING, Effort, Version};
use gltfpack_core::codec::{sequence, triangles};

use super::packing::Search;
use super::parts::Parts;
use super::views::PlannedView;
use super::{Compression, Meshopt, SizeTarget};
use crate::schema::Codec;
use crate::{Bytes, Filter};

/// A compressed view needs about this many more bytes of JSON.
const EXTENSION_BYTES: usize = 100;
/// A longer view is not tried uncompressed, since that trial would dominate the time.
const MAX_UNCOMPRESSED_TRIAL: usize = 1 << 18;
/// A file with up to this many bytes to compress is small.
pub(super) const MAX_SMALL_FILE: usize = 6 << 20;

pub(super) struct Encoded {
    /// These bytes go in buffer 0.
    pub(super) stored: Parts,
    /// The uncompressed bytes exist only if a fallback file is written.
    pub(super) plain: Option<Parts>,
}

/// Encodes a view. If `may_stay_plain` is set and compression saves nothing, the view is stored uncompressed.
pub(super) fn encode(
    view: &mut PlannedView,
    compression: Option<&Compression>,
    is_small_file: bool,
    may_stay_plain: bool,
) -> Encoded {
    let parts = std::mem::take(&mut view.parts);
    let Some((compression, (codec, element))) = compression.zip(view.codec) else {
        return Encoded { stored: parts, plain: None };
    };
    let mut bytes = parts.into_bytes();
    let search = match compression.size_target {
        SizeTarget::Searched => Some(&Search::THOROUGH),
        SizeTarget::Compressible => is_small_file.then_some(&Search::SMALL_FILE),
        SizeTarget::Shortest => None,
    };
    let encoded = match (codec, element) {
        (Codec::Attributes, _) => vertices(&bytes, element, compression, search),
        (Codec::Triangles, 2) => triangles::encode::<u16>(cast_slice(&bytes), triangles::Version::V1),
        (Codec::Triangles, _) => triangles::encode::<u32>(cast_slice(&bytes), triangles::Version::V1),
        (Codec::Indices, 2) => sequence::encode::<u16>(cast_slice(&bytes)),
        (Codec::Indices, _) => sequence::encode::<u32>(cast_slice(&bytes)),
    };
    // Without its filter a view would be rounded a second time when the file is packed again.
    let may_stay_plain =
        may_stay_plain && view.filter == Filter::None && compression.size_target != SizeTarget::Shortest;
    if may_stay_plain && is_better_plain(&bytes, &encoded, search) {
        view.codec = None;
        return Encoded { stored: bytes.into(), plain: None };
    }
    let plain = compression.fallback.is_some().then(|| {
        view.filter.decode(bytes.make_mut(), element);
        bytes.into()
    });
    Encoded { stored: Bytes::from(&encoded[..]).into(), plain }
}

fn is_better_plain(plain: &[u8], encoded: &[u8], search: Option<&Search>) -> bool {
    // Values that repeat in no fixed order compress better than their deltas do.
    let is_cheaper =
        |search: &Search| plain.len() <= MAX_UNCOMPRESSED_TRIAL && search.cost(plain) < search.cost(encoded);
    plain.len() <= encoded.len() + EXTENSION_BYTES || search.is_some_and(is_cheaper)
}

fn vertices(bytes: &[u8], stride: usize, compression: &Compression, search: Option<&Search>) -> Vec<u8> {
    let version = if compression.extension == Meshopt::Khr { Version::V1 } else { Version::V0 };
    let with_saving = |least_saving: f32| vertex::encode_loosely(bytes, stride, version, Effort::Best, least_saving);
    match search {
        Some(search) => search.encode(bytes, stride, version),
        None if compression.size_target == SizeTarget::Shortest => with_saving(0.0),
        None if bytes.len() / stride < 8 * Search::LONG_VIEW.sample => with_saving(DEFAULT_LEAST_SAVING),
        None => Search::LONG_VIEW.encode(bytes, stride, version),
    }
}
