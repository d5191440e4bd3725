//! Chooses and applies the meshopt encoding of a buffer view.

use bytemuck::cast_slice;
use gltfpack_core::codec::vertex::{self, DEFAULT_LEAST_SAVING, Effort, Version};
use gltfpack_core::codec::{sequence, triangles};
use rayon::prelude::*;

use super::parts::Parts;
use super::views::PlannedView;
use super::{Compression, Meshopt, SizeTarget};
use crate::compressed_size::quick_brotli_size;
use crate::schema::Codec;
use crate::{Bytes, Filter};

/// A search tries these thresholds. The first wins a tie, since it gives the shorter encoding.
const LEAST_SAVINGS: [f32; 5] = [0.0, 0.25, DEFAULT_LEAST_SAVING, 0.65, 1.0];
/// A compressed view needs about this many more bytes of JSON.
const EXTENSION_BYTES: usize = 100;
/// A longer view is not tried uncompressed, since that trial would dominate the time.
const MAX_UNCOMPRESSED_TRIAL: usize = 1 << 18;
/// A sample consists of runs of this many elements.
const SAMPLE_PART: usize = 1 << 11;

/// A search compares encodings of a view by their size after brotli.
struct Search {
    savings: &'static [f32],
    /// These apply to version 1. Byte deltas are longer than 16-bit deltas, but sometimes compress better.
    efforts: &'static [Effort],
    /// This is the cost of a byte before brotli, relative to a byte after it.
    raw_weight: f64,
    /// A longer view is judged by a sample of about this many elements.
    sample: usize,
}

/// Scans gain nothing from loose packing, and would grow by a sixth. For a long view a small trial costs little.
const QUICK: Search =
    Search { savings: LEAST_SAVINGS.split_at(3).0, efforts: &[Effort::Best], raw_weight: 0.2, sample: 1 << 13 };
const THOROUGH: Search =
    Search { savings: &LEAST_SAVINGS, efforts: &[Effort::Best, Effort::Fast], raw_weight: 0.01, sample: 1 << 17 };

pub(super) struct Encoded {
    /// These bytes go in buffer 0.
    pub(super) stored: Parts,
    /// The uncompressed bytes exist only if a fallback file is written.
    pub(super) plain: Option<Parts>,
}

/// Encodes a view. If `may_stay_plain` is set and compression saves nothing, the view is stored uncompressed.
pub(super) fn encode(view: &mut PlannedView, compression: Option<&Compression>, may_stay_plain: bool) -> Encoded {
    let parts = std::mem::take(&mut view.parts);
    let Some((compression, (codec, element))) = compression.zip(view.codec) else {
        return Encoded { stored: parts, plain: None };
    };
    let mut bytes = parts.into_bytes();
    let encoded = match (codec, element) {
        (Codec::Attributes, _) => vertices(&bytes, element, compression),
        (Codec::Triangles, 2) => triangles::encode::<u16>(cast_slice(&bytes), triangles::Version::V1),
        (Codec::Triangles, _) => triangles::encode::<u32>(cast_slice(&bytes), triangles::Version::V1),
        (Codec::Indices, 2) => sequence::encode::<u16>(cast_slice(&bytes)),
        (Codec::Indices, _) => sequence::encode::<u32>(cast_slice(&bytes)),
    };
    // Without its filter a view would be rounded a second time when the file is packed again.
    if may_stay_plain && view.filter == Filter::None && is_better_plain(&bytes, &encoded, compression.size_target) {
        view.codec = None;
        return Encoded { stored: bytes.into(), plain: None };
    }
    let plain = compression.fallback.is_some().then(|| {
        view.filter.decode(bytes.make_mut(), element);
        bytes.into()
    });
    Encoded { stored: Bytes::from(&encoded[..]).into(), plain }
}

fn is_better_plain(plain: &[u8], encoded: &[u8], size_target: SizeTarget) -> bool {
    match size_target {
        SizeTarget::Shortest => false,
        _ if plain.len() <= encoded.len() + EXTENSION_BYTES => true,
        // Values that repeat in no fixed order compress better than their deltas do.
        SizeTarget::Searched if plain.len() <= MAX_UNCOMPRESSED_TRIAL => THOROUGH.cost(plain) < THOROUGH.cost(encoded),
        _ => false,
    }
}

fn vertices(bytes: &[u8], stride: usize, &Compression { extension, size_target, .. }: &Compression) -> Vec<u8> {
    let version = if extension == Meshopt::Khr { Version::V1 } else { Version::V0 };
    let (effort, least_saving) = match size_target {
        SizeTarget::Shortest => (Effort::Best, 0.0),
        SizeTarget::Compressible if bytes.len() / stride < 8 * QUICK.sample => (Effort::Best, DEFAULT_LEAST_SAVING),
        SizeTarget::Compressible => QUICK.run(bytes, stride, version),
        SizeTarget::Searched => THOROUGH.run(bytes, stride, version),
    };
    vertex::encode_loosely(bytes, stride, version, effort, least_saving)
}

impl Search {
    fn cost(&self, bytes: &[u8]) -> f64 {
        quick_brotli_size(bytes) as f64 + bytes.len() as f64 * self.raw_weight
    }

    fn run(&self, bytes: &[u8], stride: usize, version: Version) -> (Effort, f32) {
        let parts = bytes.chunks(SAMPLE_PART * stride).step_by((bytes.len() / stride / self.sample).max(1));
        let sample = Vec::from_iter(parts).concat();
        let efforts = if version == Version::V0 { &self.efforts[..1] } else { self.efforts };
        let choices = efforts.iter().flat_map(|&effort| self.savings.iter().map(move |&saving| (effort, saving)));
        let rate = |(effort, saving): (Effort, f32)| {
            let encoded = vertex::encode_loosely(&sample, stride, version, effort, saving);
            (self.cost(&encoded), (effort, saving))
        };
        let rated: Vec<_> = Vec::from_iter(choices).into_par_iter().map(rate).collect();
        rated.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are choices").1
    }
}
