//! The threads, the memory and the cache that a run may use.

use etcetera::BaseStrategy;
use gltfpack_pipeline::{Cache, Error, Packer, Resources, Result};
use rayon::ThreadPoolBuilder;

use crate::arguments::ResourceLimits;

const DEFAULT_CACHE_LIMIT: u64 = 4_000_000_000;

impl ResourceLimits {
    /// The calling thread is one of the pool's, unless it has a batch to lead.
    pub(crate) fn start_pool(&self, is_batch: bool) -> Result<()> {
        let pool = ThreadPoolBuilder::new().num_threads(self.threads);
        let started = if is_batch { pool } else { pool.use_current_thread() }.build_global();
        started.map_err(|error| Error::input(format_args!("cannot start {} threads: {error}", self.threads)))
    }

    /// Starts the pool too. A single model has a cache only if it is asked for: whoever runs those has a build system.
    pub(crate) fn packer(&self, is_batch: bool) -> Result<Packer> {
        self.start_pool(is_batch)?;
        let of_user = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join(env!("CARGO_PKG_NAME")));
        let wants_cache = is_batch || self.cache_limit.is_some();
        let folder = self.cache_folder.clone().or_else(|| wants_cache.then(of_user)?).filter(|_| !self.no_cache);
        let mut resources = Resources::default();
        resources.cache = folder.map(|folder| Cache::new(&folder, self.cache_limit.unwrap_or(DEFAULT_CACHE_LIMIT)));
        resources.memory_limit = self.memory_limit;
        resources.texture_threads = self.texture_threads;
        Packer::new(resources)
    }
}

/// A warning, if the cache could not be written.
pub(crate) fn finish(packer: &Packer) -> Option<String> {
    packer.finish().err().map(|error| format!("the cache is not kept up: {error}; --no-cache does without one"))
}
