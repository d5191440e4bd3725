//! What a block tells the transcoders, so that they need not search.
//!
//! Hints are judged against what the block shows and not against its source, so equal blocks tend to get equal bytes.

mod bc1;
mod eac;
mod etc1;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::modes::{MODES, Split};
use super::search::Choice;
use crate::basis::lanes::{LANES, each, from_bytes, to_bytes};
pub(super) use etc1::solid as solid_etc1;

#[derive(Clone, Copy)]
pub(super) struct Hints {
    /// Whether BC1 can take over the endpoints, and whether the weights.
    pub(super) bc1: [bool; 2],
    /// The flip bit, the differential bit, the two tables and the bias.
    pub(super) etc1: [u8; 5],
    /// The table and the multiplier of the alpha of ETC2.
    pub(super) eac: [u8; 2],
}

#[simd]
pub(super) fn find<S: Simd, const C: usize>(simd: S, choice: &Choice<S, C>, is_thorough: bool) -> [Hints; LANES] {
    let modes = to_bytes(choice.mode).map(|index| MODES.get(usize::from(index)));
    let has_bias = from_bytes(simd, &modes.map(|mode| mode.is_some_and(|mode| mode.has_all_hints).into())).simd_gt(0.0);
    let top =
        from_bytes(simd, &modes.map(|mode| mode.filter(|mode| mode.split == Split::None).map_or(0, |mode| mode.top())));
    let colors = choice.shown.first_chunk().expect("three channels or four");
    let ends = each!(end in 2 => each!(channel in 3 => choice.ends[0][end][channel]));
    let bc1 = bc1::find(simd, colors, &ends, &choice.weights[0], top).map(|keeps| keeps.to_bitmask());
    let etc1 = etc1::find(simd, colors, has_bias, is_thorough);
    let eac = if C == 4 { eac::find(simd, &choice.shown[C - 1]) } else { eac::FLAT.map(|value| [value; LANES]) };
    std::array::from_fn(|lane| Hints {
        bc1: bc1.map(|lanes| lanes >> lane & 1 == 1),
        etc1: etc1.map(|field| field[lane]),
        eac: eac.map(|field| field[lane]),
    })
}
