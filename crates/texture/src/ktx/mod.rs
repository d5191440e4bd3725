//! The KTX 2.0 container, within the limits that `KHR_texture_basisu` sets.

mod read;
mod write;
#[cfg_attr(not(feature = "zstd"), path = "../fallback/zstandard.rs")]
mod zstandard;

pub(crate) use read::{read_fields, read_header, region};
pub use write::with_key_value_data;
pub(crate) use write::{Layout, write};

const UASTC_BLOCK_BYTES: u64 = 16;

// These channel ids come from the Khronos Data Format Specification.
const RGB: u8 = 0;
const ETC1S_RRR: u8 = 3;
const ETC1S_GGG: u8 = 4;
const ETC1S_AAA: u8 = 15;
const UASTC_RGBA: u8 = 3;
const UASTC_RRR: u8 = 4;
const UASTC_RRRG: u8 = 5;
