//! Transposes the result of a search from vector lanes into individual blocks.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::history::PackedBlock;
use super::modes::MODES;
use super::search::{Encoding, SOLID};
use super::{hints, pack};
use crate::basis::blocks::transposed;
use crate::basis::lanes::{LANES, TEXELS, array_of, to_bytes};

/// The fields of the encodings that the search chose for a batch, as bytes.
pub(super) struct EncodedBatch {
    modes: [u8; LANES],
    splits: [u8; LANES],
    /// The endpoints are indexed by line, endpoint, channel and lane.
    endpoints: [[[[u8; LANES]; 4]; 2]; 2],
    /// The weights are indexed by line, lane and texel.
    weights: [[[u8; TEXELS]; LANES]; 2],
    /// The decoded texels are indexed by channel, lane and texel.
    decoded: [[[u8; TEXELS]; LANES]; 4],
    hints: [hints::Hints; LANES],
    solid_hints: [[u8; LANES]; 5],
}

impl EncodedBatch {
    #[simd]
    pub(super) fn new<S: Simd, const C: usize>(simd: S, encoding: &Encoding<S, C>, is_thorough: bool) -> Self {
        let modes = to_bytes(encoding.mode);
        let opaque = [u8::MAX; LANES];
        let planes = [&encoding.weights[0], &encoding.weights[1]].into_iter().chain(&encoding.decoded);
        let mut by_lane = [[opaque; LANES]; 6];
        for (rows, plane) in by_lane.iter_mut().zip(planes) {
            *rows = transposed(simd, array_of!(i in TEXELS => to_bytes(plane[i])));
        }
        let [first, second, decoded @ ..] = by_lane;
        let color = array_of!(channel in 3 => encoding.endpoints[0][0][channel]);
        Self {
            modes,
            splits: to_bytes(encoding.split),
            endpoints: array_of!(line in 2 => array_of!(endpoint in 2 => array_of!(channel in 4 => {
                if channel < C { to_bytes(encoding.endpoints[line][endpoint][channel]) } else { opaque }
            }))),
            weights: [first, second],
            decoded,
            hints: hints::find(simd, encoding, is_thorough),
            solid_hints: if modes.contains(&SOLID) { hints::solid_etc1(simd, color) } else { [[0; LANES]; 5] },
        }
    }

    /// Packs the block in `lane`. Unless it is solid, its mode and the stored weights of its first line are returned
    /// too.
    pub(super) fn block(&self, lane: usize) -> (PackedBlock, Option<(u8, [u8; TEXELS])>) {
        let mut lines = [0, 1].map(|line| pack::Line {
            endpoints: self.endpoints[line].each_ref().map(|endpoint| endpoint.each_ref().map(|channel| channel[lane])),
            weights: self.weights[line][lane],
        });
        let mode = MODES.get(usize::from(self.modes[lane]));
        let bytes = match mode {
            Some(mode) => pack::interpolated(mode, self.splits[lane], &mut lines, &self.hints[lane]),
            None => pack::solid(lines[0].endpoints[0], self.solid_hints.each_ref().map(|field| field[lane])),
        };
        (
            PackedBlock { bytes, decoded: self.decoded.each_ref().map(|channel| channel[lane]) },
            mode.map(|_| (self.modes[lane], lines[0].weights)),
        )
    }
}
