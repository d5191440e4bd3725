//! The entries that runs of this process are making, so that no other makes them at the same time.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use foldhash::HashSet;

use super::Key;
use crate::memory::may_wait;

#[derive(Default)]
pub(super) struct Claims {
    keys: Mutex<HashSet<Key>>,
    released: Condvar,
}

/// Dropping it releases the key.
pub(crate) struct Claim<'a>(&'a Claims, Key);

/// Another run's claim.
pub(crate) struct Pending<'a>(&'a Claims, Key);

impl Claims {
    fn keys(&self) -> MutexGuard<'_, HashSet<Key>> {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn claim(&self, key: Key) -> Result<Claim<'_>, Pending<'_>> {
        if self.keys().insert(key) { Ok(Claim(self, key)) } else { Err(Pending(self, key)) }
    }
}

impl Pending<'_> {
    /// Until it is released. The caller must hold no claim, or two runs could wait for each other.
    pub(crate) fn wait(&self) {
        drop(self.0.released.wait_while(self.0.keys(), |keys| may_wait() && keys.contains(&self.1)));
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.keys().remove(&self.1);
        self.0.released.notify_all();
    }
}
