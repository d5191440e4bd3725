//! The optimizer behind `gltfpack-rs`: a model goes in, and the same scene comes out in fewer bytes.
//!
//! ```no_run
//! use gltfpack_pipeline::{Destination, Level, Options, Origin, pack};
//!
//! let mut options = Options::default();
//! options.compression.level = Level::High;
//! let report = pack(Origin::File("scene.gltf".as_ref()), Destination::File("scene.glb".as_ref()), &options, &())?;
//! println!("{} bytes, {} draw calls", report.output_size, report.output.draw_calls);
//! # Ok::<(), gltfpack_pipeline::Error>(())
//! ```
//!
//! Work runs on the current rayon pool, and the output is the same for any number of threads.

mod animation;
mod budget;
mod cache;
mod checks;
mod extras;
mod fault;
mod files;
mod inspect;
mod job;
mod labels;
mod memory;
mod mesh;
mod meshlets;
mod options;
mod origin;
mod packed;
mod passes;
mod pins;
mod progress;
mod quantize;
mod remesh;
mod repair;
mod report;
mod rule;
mod scene;
mod simplify;
mod statistics;
mod support;
mod textures;
mod tgx;

pub use cache::Cache;
pub use checks::{Checks, compare, compare_within};
pub use extras::ExtraIndices;
pub use files::{abandon_outputs, remove_leftovers, replace_file};
pub use gltfpack_compare::{Comparison, Details, Limits, Lost, Measure, Motion, Picture, Tally};
pub use gltfpack_core::meshlet::Limits as MeshletLimits;
pub use gltfpack_core::micromap::{Format as OpacityFormat, Options as OpacityMapOptions};
pub use gltfpack_document::{
    Content, Error, Folder, Limits as InputLimits, Meshopt, References, Resolver, Result, Size, Source, Warning,
};
pub use gltfpack_texture::{BasisEncoder, Codec, EXACT_PSNR, Quality, Resize};
pub use inspect::{Advice, Efficiency, Inspection, inspect};
pub use job::{Destination, Packer, Resources, pack};
pub use memory::Reservation;
pub use mesh::MeshRule;
pub use meshlets::{MeshletKind, MeshletOptions};
pub use options::{
    AnimationOptions, Compression, Copies, Effort, Keep, Keys, Level, MeshOptions, Options, Pattern, PositionFormat,
    Quantization,
};
pub use origin::{Origin, Reading};
pub use progress::Progress;
pub use report::{ImageReport, Report, Written};
pub use simplify::{Effort as SimplifyEffort, LevelReport, SimplifyOptions, Target};
pub use statistics::{GpuMemory, Statistics};
pub use textures::{TextureOptions, TextureRule, TextureSettings};
pub use tgx::HeaderReport;

/// What outputs and reports name as their generator.
pub const GENERATOR: &str = concat!("gltfpack-rs ", env!("CARGO_PKG_VERSION"));
/// How `asset.generator` starts in the outputs of any version.
const GENERATOR_PREFIX: &str = "gltfpack-rs ";
