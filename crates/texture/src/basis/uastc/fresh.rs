//! From the lanes of a search to single blocks.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::history::Written;
use super::modes::MODES;
use super::search::{Choice, SOLID};
use super::{hints, pack};
use crate::basis::blocks::transposed;
use crate::basis::lanes::{LANES, TEXELS, each, to_bytes};

/// The fields of a batch's own encodings, as bytes.
pub(super) struct Fresh {
    modes: [u8; LANES],
    splits: [u8; LANES],
    /// By line, end and channel.
    ends: [[[[u8; LANES]; 4]; 2]; 2],
    /// By line and lane.
    weights: [[[u8; TEXELS]; LANES]; 2],
    /// By channel and lane.
    shown: [[[u8; TEXELS]; LANES]; 4],
    hints: [hints::Hints; LANES],
    solid_hints: [[u8; LANES]; 5],
}

impl Fresh {
    #[simd]
    pub(super) fn new<S: Simd, const C: usize>(simd: S, choice: &Choice<S, C>, is_thorough: bool) -> Self {
        let modes = to_bytes(choice.mode);
        let opaque = [u8::MAX; LANES];
        let planes = [&choice.weights[0], &choice.weights[1]].into_iter().chain(&choice.shown);
        let mut by_lane = [[opaque; LANES]; 6];
        for (rows, plane) in by_lane.iter_mut().zip(planes) {
            *rows = transposed(simd, each!(at in TEXELS => to_bytes(plane[at])));
        }
        let [first, second, shown @ ..] = by_lane;
        let color = each!(channel in 3 => choice.ends[0][0][channel]);
        Self {
            modes,
            splits: to_bytes(choice.split),
            ends: each!(line in 2 => each!(end in 2 => each!(channel in 4 => {
                if channel < C { to_bytes(choice.ends[line][end][channel]) } else { opaque }
            }))),
            weights: [first, second],
            shown,
            hints: hints::find(simd, choice, is_thorough),
            solid_hints: if modes.contains(&SOLID) { hints::solid_etc1(simd, color) } else { [[0; LANES]; 5] },
        }
    }

    /// With its mode and the weights of its first line as they are stored, unless it is solid.
    pub(super) fn block(&self, lane: usize) -> (Written, Option<(u8, [u8; TEXELS])>) {
        let mut lines = [0, 1].map(|line| pack::Line {
            ends: self.ends[line].each_ref().map(|end| end.each_ref().map(|channel| channel[lane])),
            weights: self.weights[line][lane],
        });
        let mode = MODES.get(usize::from(self.modes[lane]));
        let bytes = match mode {
            Some(mode) => pack::interpolated(mode, self.splits[lane], &mut lines, &self.hints[lane]),
            None => pack::solid(lines[0].ends[0], self.solid_hints.each_ref().map(|field| field[lane])),
        };
        (
            Written { bytes, shown: self.shown.each_ref().map(|channel| channel[lane]) },
            mode.map(|_| (self.modes[lane], lines[0].weights)),
        )
    }
}
