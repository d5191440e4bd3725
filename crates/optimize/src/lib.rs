#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod analysis;
mod context;
pub mod export;
pub mod options;
mod passes;
mod report;
mod support;
mod tunable;

pub use analysis::{Compatibility, Dimensions, Efficiency, Features, GpuMemory, Statistics};
pub use context::{CachedImage, Context, ImageCache, MemoryBudget, MemoryUse, Progress, Reservation};
pub use options::Options;
use options::*;
pub use passes::mesh::{GeometryTuning, MeshTuning};
pub use passes::textures::{EncodedImage, TunableImage, check_image_sizes, describe_images};
pub use passes::{AtlasSources, count_draw_calls, edit, optimize};
pub use report::{HeaderReport, INVALID_KEPT, ImageReport, LevelReport, Report, SimplifyEffort};
pub use tunable::{Freedom, MeshGroups, Tunable, TunedGeometry};

/// The name and version that outputs and reports give as their generator.
pub const GENERATOR: &str = concat!("gltfpack-rs ", env!("CARGO_PKG_VERSION"));
/// The start of `asset.generator` in the outputs of every version.
pub const GENERATOR_PREFIX: &str = "gltfpack-rs ";
