//! The encoders of the Basis Universal formats, which turn mip levels into a [`Payload`] for a KTX2 file.
#![allow(clippy::needless_range_loop, reason = "an iterator's methods may be compiled without the instruction set")]

mod blocks;
mod etc1;
mod etc1s;
mod extrema;
pub(crate) mod lanes;
#[cfg_attr(not(feature = "basis-universal"), path = "../fallback/reference.rs")]
mod reference;
mod uastc;

use std::borrow::Cow;
use std::cell::Cell;

use rayon::prelude::*;

use crate::{Class, Importance, Pixels, Result};
pub(crate) use etc1s::has_valid_huffman_tables;
use lanes::InstructionSet;

/// Bilinear filtering leaves about this ratio of the squared error of a block codec.
const FILTERED_POWER: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Settings {
    pub(crate) format: Format,
    /// The distortion that one bit is worth. The reference encoder takes the quality level that is nearest to it.
    pub(crate) lambda: f32,
    pub(crate) class: Class,
    pub(crate) encoder: BasisEncoder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Etc1s,
    Uastc,
}

impl Format {
    /// Returns the lambda of each quality level.
    pub(crate) fn lambdas(self) -> [f32; 10] {
        match self {
            Self::Etc1s => [61.0, 31.0, 21.0, 16.0, 12.0, 8.8, 6.7, 5.2, 3.0, 1.4],
            Self::Uastc => [6.0, 3.8, 2.6, 1.9, 1.4, 1.0, 0.75, 0.55, 0.22, 0.01],
        }
    }

    fn nearest_level(self, lambda: f32) -> u8 {
        1 + self.lambdas().array_windows().filter(|[coarse, fine]| lambda * lambda < coarse * fine).count() as u8
    }
}

/// The implementation that encodes ETC1S and UASTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BasisEncoder {
    /// This crate's own encoders are used.
    #[default]
    Native,
    /// This crate's own encoders are used with a wider search, which takes two to four times as long.
    Thorough,
    /// Binomial's Basis Universal is used. It needs the `basis-universal` feature.
    Reference,
}

/// The encoded mip levels, starting with the base level.
pub(crate) enum Payload {
    Etc1s(Codebooks, Vec<Slices>),
    /// Each level holds its 16-byte blocks, row by row.
    Uastc(Vec<Vec<u8>>),
}

/// The BasisLZ codebooks and Huffman tables, which all levels share.
pub(crate) struct Codebooks {
    pub(crate) endpoint_count: u16,
    pub(crate) selector_count: u16,
    pub(crate) endpoints: Vec<u8>,
    pub(crate) selectors: Vec<u8>,
    pub(crate) tables: Vec<u8>,
}

/// The BasisLZ slices of one mip level.
pub(crate) struct Slices {
    pub(crate) color: Vec<u8>,
    /// The alpha slice is empty if and only if all levels are opaque.
    pub(crate) alpha: Vec<u8>,
}

thread_local! {
    static FORCED_SET: Cell<Option<InstructionSet>> = const { Cell::new(None) };
}

/// Runs `work` once for each instruction set that this processor supports, and returns the results. Tests use it to
/// check that the KTX2 encoders give the same bytes with all of them.
#[doc(hidden)]
pub fn with_each_instruction_set<T>(work: impl Fn() -> T) -> Vec<T> {
    let best = InstructionSet::new();
    let mut sets = vec![Some(best), Some(InstructionSet::baseline())];
    #[cfg(target_arch = "x86_64")]
    sets.extend([best.as_sse4_2().map(InstructionSet::Sse4_2), best.as_avx2().map(InstructionSet::Avx2)]);
    let run_with = |set| {
        FORCED_SET.set(set);
        let result = work();
        FORCED_SET.set(None);
        result
    };
    sets.drain(..).map(run_with).collect()
}

/// Encodes a mip chain. Owned levels are freed as early as possible.
pub(crate) fn encode(levels: Cow<[Pixels]>, settings: Settings, importance: &Importance) -> Result<Payload> {
    let simd = FORCED_SET.get().unwrap_or_else(InstructionSet::new);
    let Settings { format, lambda, class, encoder } = settings;
    let is_thorough = encoder == BasisEncoder::Thorough;
    let unfiltered_lambda = lambda / FILTERED_POWER;
    match (format, encoder) {
        (Format::Etc1s, BasisEncoder::Reference) => reference::etc1s(&levels, format.nearest_level(lambda), class),
        (Format::Etc1s, _) => Ok(etc1s::encode(simd, &levels, importance, unfiltered_lambda, is_thorough)),
        (Format::Uastc, BasisEncoder::Reference) => reference::uastc(&levels, format.nearest_level(lambda)),
        (Format::Uastc, _) => {
            let blocks = |level: usize, pixels: &Pixels| {
                let weights = importance.of_mip_blocks(pixels.size(), level);
                uastc::encode(simd, pixels, &weights, unfiltered_lambda, is_thorough)
            };
            Ok(Payload::Uastc(match levels {
                Cow::Borrowed(levels) => levels.par_iter().enumerate().map(|(i, pixels)| blocks(i, pixels)).collect(),
                Cow::Owned(levels) => {
                    levels.into_par_iter().enumerate().map(|(i, pixels)| blocks(i, &pixels)).collect()
                }
            }))
        }
    }
}
