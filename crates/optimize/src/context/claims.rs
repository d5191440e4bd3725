//! The images that concurrent runs are encoding, so that no two runs encode the same one.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use foldhash::HashSet;

use super::{CacheKey, may_block};

#[derive(Default)]
pub(crate) struct Claims {
    keys: Mutex<HashSet<CacheKey>>,
    released: Condvar,
}

/// This run's claim on an image. Dropping it releases the image.
pub(crate) struct Claim<'a> {
    claims: &'a Claims,
    key: CacheKey,
}

/// Another run's claim on an image.
pub(crate) struct Pending<'a> {
    claims: &'a Claims,
    key: CacheKey,
}

impl Claims {
    fn keys(&self) -> MutexGuard<'_, HashSet<CacheKey>> {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Claims an image for this run, unless another run has claimed it.
    pub(crate) fn claim(&self, key: CacheKey) -> Result<Claim<'_>, Pending<'_>> {
        if self.keys().insert(key) { Ok(Claim { claims: self, key }) } else { Err(Pending { claims: self, key }) }
    }
}

impl Pending<'_> {
    /// Waits until the other run releases the image. The caller must hold no claim, or two runs could deadlock.
    pub(crate) fn wait(&self) {
        drop(self.claims.released.wait_while(self.claims.keys(), |keys| may_block() && keys.contains(&self.key)));
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.claims.keys().remove(&self.key);
        self.claims.released.notify_all();
    }
}
