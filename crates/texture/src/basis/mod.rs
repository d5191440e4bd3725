//! All that an encoder of the Basis Universal formats has to do: mip levels in, a [`Payload`] out.

mod file;
mod reference;

use crate::{Pixels, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Settings {
    Etc1s(Etc1s),
    Uastc(Uastc),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Etc1s {
    /// From 1 to 255. It sets the sizes of the codebooks.
    pub(crate) quality: u8,
    /// A block may take a worse endpoint or selector that is cheaper to store.
    pub(crate) trades_error: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Uastc {
    /// How many modes are tried, from 0 to 2.
    pub(crate) effort: u8,
    /// How much error a bit after Zstandard is worth. Zero leaves each block at its best.
    pub(crate) rate_weight: f32,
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

/// With `is_color`, errors are weighed as the eye weighs them. Otherwise all channels count alike.
pub(crate) fn encode(levels: &[Pixels], settings: Settings, is_color: bool) -> Result<Payload> {
    match settings {
        Settings::Etc1s(settings) => reference::etc1s(levels, settings, is_color),
        Settings::Uastc(settings) => reference::uastc(levels, settings),
    }
}
