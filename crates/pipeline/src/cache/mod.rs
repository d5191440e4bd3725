//! A folder of results, each named after the hash of all that went into it.
//!
//! An entry is written in one step and never changed, and it carries a checksum. So any number of processes can share
//! the folder, and a damaged entry is only a miss.

mod claims;
mod entry;
mod models;
mod trim;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use gltfpack_document::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use claims::Claim;
pub(crate) use models::Shelf;

use crate::{GENERATOR, files};
use claims::{Claims, Pending};

pub(crate) type Key = blake3::Hash;

/// Keeps encoded images and whole outputs from one run to the next.
pub struct Cache {
    folder: PathBuf,
    limit: u64,
    /// Of the running program, so that no build ever gets the results of another.
    identity: Key,
    /// Bytes that were added since the size was last checked.
    added: AtomicU64,
    claims: Claims,
    failure: OnceLock<Error>,
}

impl Cache {
    /// In `folder`, which is made when it is first needed. Past `limit` bytes, what was used longest ago goes.
    pub fn new(folder: &Path, limit: u64) -> Self {
        let mut identity = blake3::Hasher::new();
        identity.update(GENERATOR.as_bytes());
        // A program that cannot read itself is known by its version alone.
        _ = std::env::current_exe().and_then(File::open).and_then(|program| identity.update_reader(program).map(drop));
        let folder = folder.join("entries");
        let identity = identity.finalize();
        Self { folder, limit, identity, added: 0.into(), claims: Claims::default(), failure: OnceLock::new() }
    }

    /// Brings the folder within its limit.
    ///
    /// # Errors
    /// If an entry could not be stored. No run has failed for that.
    pub(crate) fn finish(&self) -> Result<(), Error> {
        self.added.store(0, Ordering::Relaxed);
        trim::to(&self.folder, self.limit);
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub(crate) fn key(&self, parts: &[&[u8]]) -> Key {
        let mut hasher = blake3::Hasher::new_keyed(self.identity.as_bytes());
        parts.iter().for_each(|part| _ = hasher.update(&(part.len() as u64).to_le_bytes()).update(part));
        hasher.finalize()
    }

    fn path(&self, key: Key) -> PathBuf {
        let name = key.to_hex();
        self.folder.join(&name[..1]).join(name.as_str())
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: Key) -> Option<(T, Vec<Vec<u8>>)> {
        let path = self.path(key);
        let found = entry::decode(key, &fs::read(&path).ok()?)?;
        _ = File::options().append(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(found)
    }

    pub(crate) fn put(&self, key: Key, header: &impl Serialize, files: &[&[u8]]) {
        let front = entry::front(key, header, files);
        let path = self.path(key);
        let parts = [&[&front[..]], files].concat();
        let size: u64 = parts.iter().map(|part| part.len() as u64).sum();
        if size > self.limit {
            return;
        }
        if let Err(error) = files::make_folder_for(&path).and_then(|()| files::Staged::write(&path, &parts)?.commit()) {
            _ = self.failure.set(error);
        } else if self.added.fetch_add(size, Ordering::Relaxed) + size > self.limit / 4 {
            _ = self.finish();
        }
    }

    /// Says that this run is making an entry, unless another run of this process has said so.
    pub(crate) fn claim(&self, key: Key) -> Result<Claim<'_>, Pending<'_>> {
        self.claims.claim(key)
    }
}
