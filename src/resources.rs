//! Sets up the thread pool, the memory limit and the cache of a run.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use gltfpack_pipeline::{Cache, Error, Packer, Resources, Result};
use rayon::ThreadPoolBuilder;

use crate::arguments::Run;

/// The default size limit of the cache, in bytes.
const DEFAULT_CACHE_LIMIT: u64 = 4_000_000_000;

/// Starts the global thread pool. The calling thread joins it, except in a batch, where that thread has to block.
pub(crate) fn start_pool(run: &Run) -> Result<()> {
    let threads = run.resources.threads;
    let pool = ThreadPoolBuilder::new().num_threads(threads);
    let started = if run.is_batch { pool } else { pool.use_current_thread() }.build_global();
    started.map_err(|error| Error::limit(format_args!("cannot start {threads} threads: {error}")))
}

/// Starts the thread pool, and creates a packer with the run's limits.
///
/// A single model is cached only on request, since it is usually run by a build system that tracks changes itself.
pub(crate) fn start_packer(run: &Run) -> Result<Packer> {
    start_pool(run)?;
    let limits = &run.resources;
    let user_caches = || match cfg!(target_os = "wasi") {
        // WASI has no home folder, so the host names this one.
        true => std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from),
        false => Some(etcetera::choose_base_strategy().ok()?.cache_dir()),
    };
    let user_cache = || Some(user_caches()?.join(env!("CARGO_PKG_NAME")));
    let wants_cache = run.is_batch || limits.cache_limit.is_some();
    let folder = limits.cache_folder.clone().or_else(|| wants_cache.then(user_cache)?).filter(|_| !limits.no_cache);
    let mut resources = Resources::default();
    resources.cache = folder.map(|folder| Cache::new(&folder, limits.cache_limit.unwrap_or(DEFAULT_CACHE_LIMIT)));
    resources.memory_limit = limits.memory_limit;
    resources.texture_threads = limits.texture_threads;
    Packer::new(resources)
}

/// Finishes the packer's work on the cache, and returns a warning if the cache could not be written.
pub(crate) fn finish(packer: &Packer) -> Option<String> {
    packer.finish().err().map(|error| format!("the cache could not be updated: {error}; --no-cache turns it off"))
}
