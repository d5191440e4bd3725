#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod cache;
mod compare;
#[cfg_attr(not(feature = "process"), expect(unreachable_pub, reason = "only `process` exports from it"))]
mod files;
mod input;
mod inputs;
mod inspect;
mod output;
mod packer;
mod panic;
#[cfg(feature = "process")]
#[doc(hidden)]
pub mod process;
mod report;
mod search;
mod shared_atlas;
mod system;
mod verify;

pub use gltfpack_compare::{Comparison, Details, Limits as ComparisonLimits, Lost, Measure, Motion, Picture, Tally};
pub use gltfpack_document::{Content, Error, ErrorKind, Limits as InputLimits, Resolver, Result, Size, Source};
pub use gltfpack_document::{Warning, Warnings};
pub use gltfpack_optimize::options::*;
pub use gltfpack_optimize::{
    Compatibility, Dimensions, Efficiency, GpuMemory, HeaderReport, ImageReport, LevelReport, SimplifyEffort,
    Statistics,
};
pub use gltfpack_optimize::{GENERATOR, Progress};
pub use gltfpack_texture::EXACT_PSNR;

pub use cache::Cache;
pub use compare::{compare, comparison_limits};
pub use input::Origin;
pub use inspect::{Advice, Inspection, Profile, ProfileCheck, inspect};
pub use packer::{Destination, Packer, Resources, pack, pack_bytes};
pub use report::{ClipReport, Report, Written};
pub use search::LookReport;

/// The examples of the manual's page on the library, which run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct LibraryPage;
