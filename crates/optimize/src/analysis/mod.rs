//! Read-only facts about a document. Nothing here imports a pass.

mod efficiency;
mod instances;
mod materials;
mod primitives;
mod sampling;
mod scene;
mod statistics;

pub use efficiency::Efficiency;
pub(crate) use instances::*;
pub(crate) use materials::*;
pub(crate) use primitives::*;
pub(crate) use sampling::*;
pub(crate) use scene::*;
pub use statistics::{GpuMemory, Statistics};
