//! Searches for the bit-packing of a vertex stream that is smallest after brotli.

use gltfpack_core::codec::vertex::{self, DEFAULT_LEAST_SAVING, Effort, Version};
use rayon::prelude::*;

use crate::compressed_size::{quick_brotli_size, rough_brotli_size};

/// A search tries these thresholds. The first wins a tie, since it gives the shorter encoding.
const LEAST_SAVINGS: [f32; 5] = [0.0, 0.25, DEFAULT_LEAST_SAVING, 0.65, 1.0];
/// A sample consists of runs of this many elements.
const SAMPLE_PART: usize = 1 << 11;

/// A search compares encodings of a view by their size after brotli.
pub(super) struct Search {
    savings: &'static [f32],
    /// These apply to version 1. Byte deltas are longer than 16-bit deltas, but sometimes compress better.
    efforts: &'static [Effort],
    brotli_size: fn(&[u8]) -> u64,
    /// This is the cost of a byte before brotli, relative to a byte after it.
    raw_weight: f64,
    /// A longer view is judged by a sample of about this many elements.
    pub(super) sample: usize,
}

impl Search {
    /// Scans gain nothing from loose packing, and would grow by a sixth. For a long view a small trial costs little.
    pub(super) const LONG_VIEW: Self = Self {
        savings: LEAST_SAVINGS.split_at(3).0,
        efforts: &[Effort::Best],
        brotli_size: quick_brotli_size,
        raw_weight: 0.2,
        sample: 1 << 13,
    };
    /// A small file is worth a search for each view. Whole bytes let brotli find the parts that repeat.
    pub(super) const SMALL_FILE: Self = Self {
        savings: &LEAST_SAVINGS,
        brotli_size: rough_brotli_size,
        raw_weight: 0.02,
        sample: 1 << 14,
        ..Self::LONG_VIEW
    };
    pub(super) const THOROUGH: Self = Self {
        savings: &LEAST_SAVINGS,
        efforts: &[Effort::Best, Effort::Fast],
        brotli_size: quick_brotli_size,
        raw_weight: 0.01,
        sample: 1 << 17,
    };

    pub(super) fn cost(&self, bytes: &[u8]) -> f64 {
        (self.brotli_size)(bytes) as f64 + bytes.len() as f64 * self.raw_weight
    }

    pub(super) fn encode(&self, bytes: &[u8], stride: usize, version: Version) -> Vec<u8> {
        let parts = bytes.chunks(SAMPLE_PART * stride).step_by((bytes.len() / stride / self.sample).max(1));
        let sample = Vec::from_iter(parts).concat();
        let efforts = if version == Version::V0 { &self.efforts[..1] } else { self.efforts };
        let choices = efforts.iter().flat_map(|&effort| self.savings.iter().map(move |&saving| (effort, saving)));
        let rate = |(effort, saving): (Effort, f32)| {
            (self.cost(&vertex::encode_loosely(&sample, stride, version, effort, saving)), effort, saving)
        };
        let rated: Vec<_> = Vec::from_iter(choices).into_par_iter().map(rate).collect();
        let (_, effort, saving) = rated.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are choices");
        vertex::encode_loosely(bytes, stride, version, effort, saving)
    }
}
