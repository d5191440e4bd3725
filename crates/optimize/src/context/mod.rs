//! The resources that the passes may use. None of them changes an output.

mod cache;
mod claims;
mod memory;
mod progress;

use std::sync::Arc;

use rayon::ThreadPool;

pub(crate) use cache::CacheKey;
pub use cache::{CachedImage, ImageCache};
pub(crate) use claims::Claim;
use claims::Claims;
pub use memory::{MemoryBudget, MemoryUse, Reservation};
pub use progress::Progress;

/// The resources that any number of concurrent runs can share. None of them changes an output.
///
/// The default has no memory limit and no cache, and encodes images on the current rayon pool.
#[derive(Default)]
pub struct Context {
    /// This budget limits how many images are decoded and encoded at a time.
    pub memory: MemoryBudget,
    /// Images are encoded on this pool if there is one, and otherwise on the current rayon pool.
    pub texture_pool: Option<ThreadPool>,
    /// This cache saves encoding the same image with the same settings again.
    pub image_cache: Option<Arc<dyn ImageCache>>,
    pub(crate) claims: Claims,
}

/// Returns whether this thread may block until another run makes progress.
///
/// A thread of a rayon pool may not. It runs other tasks while it waits for its own, so the work that it would wait for
/// may be further down its own stack.
fn may_block() -> bool {
    rayon::current_thread_index().is_none()
}
