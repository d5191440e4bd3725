//! The encoders of the Basis Universal formats: mip levels in, a [`Payload`] out.
#![allow(clippy::needless_range_loop, reason = "an iterator's methods may be compiled without the instruction set")]

mod blocks;
mod etc1;
mod etc1s;
mod file;
mod lanes;
mod reference;
mod uastc;

use std::borrow::Cow;
use std::cell::Cell;

use rayon::prelude::*;

use crate::{Class, Pixels, Result};
pub(crate) use etc1s::has_sound_codes;
use lanes::InstructionSet;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Settings {
    pub(crate) format: Format,
    /// From 1 to 10. The reference takes the nearest whole number.
    pub(crate) quality: f32,
    pub(crate) encoder: BasisEncoder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Etc1s,
    Uastc,
}

/// What encodes ETC1S and UASTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BasisEncoder {
    /// Our own encoders.
    #[default]
    Native,
    /// The same with a wider search, which takes two to four times as long.
    Thorough,
    /// Binomial's Basis Universal.
    Reference,
}

/// The encoded levels, from the largest down.
pub(crate) enum Payload {
    Etc1s(Codebooks, Vec<Slices>),
    /// The 16-byte blocks of each level, row by row.
    Uastc(Vec<Vec<u8>>),
}

/// The BasisLZ streams that all levels share.
pub(crate) struct Codebooks {
    pub(crate) endpoint_count: u16,
    pub(crate) selector_count: u16,
    pub(crate) endpoints: Vec<u8>,
    pub(crate) selectors: Vec<u8>,
    pub(crate) tables: Vec<u8>,
}

/// The BasisLZ streams of one level.
pub(crate) struct Slices {
    pub(crate) color: Vec<u8>,
    /// Empty exactly if all levels are opaque.
    pub(crate) alpha: Vec<u8>,
}

thread_local! {
    static FORCED_SET: Cell<Option<InstructionSet>> = const { Cell::new(None) };
}

/// For tests: what `work` gives when KTX2 is encoded with each instruction set that this processor has.
#[doc(hidden)]
pub fn with_each_instruction_set<T>(work: impl Fn() -> T) -> Vec<T> {
    let best = InstructionSet::new();
    let mut sets = vec![Some(best), Some(InstructionSet::baseline())];
    #[cfg(target_arch = "x86_64")]
    sets.extend([best.as_sse4_2().map(InstructionSet::Sse4_2), best.as_avx2().map(InstructionSet::Avx2)]);
    let with = |set| {
        FORCED_SET.set(set);
        let result = work();
        FORCED_SET.set(None);
        result
    };
    sets.drain(..).map(with).collect()
}

/// Levels that are owned are freed as early as can be.
pub(crate) fn encode(levels: Cow<[Pixels]>, settings: Settings, class: Class) -> Result<Payload> {
    let simd = FORCED_SET.get().unwrap_or_else(InstructionSet::new);
    let Settings { format, quality, encoder } = settings;
    let is_thorough = encoder == BasisEncoder::Thorough;
    match (format, encoder) {
        (Format::Etc1s, BasisEncoder::Reference) => reference::etc1s(&levels, quality.round() as u8, class),
        (Format::Etc1s, _) => Ok(etc1s::encode(simd, &levels, quality, class, is_thorough)),
        (Format::Uastc, BasisEncoder::Reference) => reference::uastc(&levels, quality.round() as u8),
        (Format::Uastc, _) => {
            let blocks = |pixels: &Pixels| uastc::encode(simd, pixels, quality, class, is_thorough);
            Ok(Payload::Uastc(match levels {
                Cow::Borrowed(levels) => levels.par_iter().map(blocks).collect(),
                Cow::Owned(levels) => levels.into_par_iter().map(|pixels| blocks(&pixels)).collect(),
            }))
        }
    }
}

/// The price of a bit, between those of the ten whole qualities.
fn bit_price(prices: &[f32; 10], quality: f32, class: Class) -> f32 {
    let below = (quality as usize).min(9);
    let price = prices[below - 1] + (prices[below] - prices[below - 1]) * (quality - below as f32);
    // An error in a normal shows as a facet in every highlight.
    if class == Class::Normal { 0.7 * price } else { price }
}
