//! Computes the transcoding hints of a block, which save transcoders a search.
//!
//! Hints are scored against the decoded block and not against its source, so equal blocks tend to get equal bytes.

mod bc1;
mod eac;
mod etc1;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::modes::{MODES, Split};
use super::search::Encoding;
use crate::basis::lanes::{LANES, array_of, from_bytes, to_bytes};
pub(super) use etc1::solid as solid_etc1;

#[derive(Clone, Copy)]
pub(super) struct Hints {
    /// These flags say whether BC1 can reuse the endpoints, and whether it can reuse the weights.
    pub(super) bc1: [bool; 2],
    /// The ETC1 hints are the flip bit, the differential bit, the two intensity tables and the bias.
    pub(super) etc1: [u8; 5],
    /// The table and the multiplier for ETC2 EAC alpha.
    pub(super) eac: [u8; 2],
}

#[simd]
pub(super) fn find<S: Simd, const C: usize>(simd: S, encoding: &Encoding<S, C>, is_thorough: bool) -> [Hints; LANES] {
    let modes = to_bytes(encoding.mode).map(|index| MODES.get(usize::from(index)));
    let has_bias = from_bytes(simd, &modes.map(|mode| mode.is_some_and(|mode| mode.has_all_hints).into())).simd_gt(0.0);
    let max_weight = from_bytes(
        simd,
        &modes.map(|mode| mode.filter(|mode| mode.split == Split::None).map_or(0, |mode| mode.max_weight())),
    );
    let colors = encoding.decoded.first_chunk().expect("three channels or four");
    let endpoints = array_of!(endpoint in 2 => array_of!(channel in 3 => encoding.endpoints[0][endpoint][channel]));
    let bc1 = bc1::find(simd, colors, &endpoints, &encoding.weights[0], max_weight).map(|reuses| reuses.to_bitmask());
    let etc1 = etc1::find(simd, colors, has_bias, is_thorough);
    let eac = if C == 4 { eac::find(simd, &encoding.decoded[C - 1]) } else { eac::FLAT.map(|value| [value; LANES]) };
    std::array::from_fn(|lane| Hints {
        bc1: bc1.map(|lanes| lanes >> lane & 1 == 1),
        etc1: etc1.map(|field| field[lane]),
        eac: eac.map(|field| field[lane]),
    })
}
