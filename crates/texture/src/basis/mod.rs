//! The encoders of the Basis Universal formats, which turn mip levels into a [`Payload`] for a KTX2 file.
#![allow(clippy::needless_range_loop, reason = "an iterator's methods may be compiled without the instruction set")]

mod blocks;
mod etc1;
mod etc1s;
mod lanes;
#[cfg_attr(not(feature = "basis-universal"), path = "../fallback/reference.rs")]
mod reference;
mod uastc;

use std::borrow::Cow;
use std::cell::Cell;

use rayon::prelude::*;

use crate::{Class, Pixels, Result};
pub(crate) use etc1s::has_valid_huffman_tables;
use lanes::InstructionSet;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Settings {
    pub(crate) format: Format,
    /// The quality runs from 1 to 10. The reference encoder rounds it to an integer.
    pub(crate) quality: f32,
    pub(crate) encoder: BasisEncoder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Etc1s,
    Uastc,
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

/// Returns the Lagrange multiplier of rate-distortion optimization, which is the squared error that one bit is worth.
/// It is interpolated between the values for the ten integer qualities.
fn lambda(lambdas: &[f32; 10], quality: f32, class: Class) -> f32 {
    let below = (quality as usize).min(9);
    let lambda = lambdas[below - 1] + (lambdas[below] - lambdas[below - 1]) * (quality - below as f32);
    // Normal maps get more bits, because their errors show as facets in every highlight.
    if class == Class::Normal { 0.7 * lambda } else { lambda }
}
