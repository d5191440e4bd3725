//! A folder of results, each named after the hash of all that it depends on.
//!
//! An entry is written atomically, is never changed, and carries a checksum. So any number of processes can share the
//! folder, and a damaged entry is only a miss.

mod entry;
mod outputs;
mod trim;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use blake3::Hash as Key;
use gltfpack_document::{Error, Result};
use gltfpack_optimize::{CachedImage, GENERATOR, ImageCache};
use gltfpack_texture::Codec;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use outputs::OutputEntry;

use crate::files::{self, Staged};

/// A cache on disk that keeps encoded images and whole outputs for later runs.
pub struct Cache {
    folder: PathBuf,
    limit: u64,
    /// Every key depends on the hash of the running program, so that no build gets the results of another.
    program_hash: Key,
    bytes_since_trim: AtomicU64,
    first_failure: OnceLock<Error>,
}

impl Cache {
    /// Opens a cache in `folder`, which is created when the first entry is stored.
    ///
    /// When the cache holds more than `limit` bytes, the least recently used entries are removed.
    pub fn new(folder: &Path, limit: u64) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(GENERATOR.as_bytes());
        // A program that cannot read its own file is identified by its version alone.
        _ = std::env::current_exe().and_then(File::open).and_then(|program| hasher.update_reader(program).map(drop));
        Self {
            folder: folder.join("entries"),
            limit,
            program_hash: hasher.finalize(),
            bytes_since_trim: 0.into(),
            first_failure: OnceLock::new(),
        }
    }

    /// Trims the cache to its limit, and fails if an entry could not be stored.
    pub(crate) fn finish(&self) -> Result<()> {
        self.trim();
        self.first_failure.get().cloned().map_or(Ok(()), Err)
    }

    fn trim(&self) {
        self.bytes_since_trim.store(0, Ordering::Relaxed);
        trim::to_limit(&self.folder, self.limit);
    }

    fn key(&self, parts: &[&[u8]]) -> Key {
        let mut hasher = blake3::Hasher::new_keyed(self.program_hash.as_bytes());
        parts.iter().for_each(|part| _ = hasher.update(&(part.len() as u64).to_le_bytes()).update(part));
        hasher.finalize()
    }

    fn path(&self, key: Key) -> PathBuf {
        let name = key.to_hex();
        self.folder.join(&name[..1]).join(name.as_str())
    }

    /// Returns the header and the files of an entry, and marks it as used.
    fn load<T: DeserializeOwned>(&self, key: Key) -> Option<(T, Vec<Vec<u8>>)> {
        let path = self.path(key);
        let entry = entry::decode(key, &fs::read(&path).ok()?)?;
        _ = File::options().append(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(entry)
    }

    fn store(&self, key: Key, header: &impl Serialize, files: &[&[u8]]) {
        let prefix = entry::encode_prefix(key, header, files);
        let parts = [&[&prefix[..]], files].concat();
        let size: u64 = parts.iter().map(|part| part.len() as u64).sum();
        if size > self.limit {
            return;
        }
        let path = self.path(key);
        if let Err(error) = files::create_parent_folder(&path).and_then(|()| Staged::write(&path, &parts)?.commit()) {
            _ = self.first_failure.set(error);
        } else if self.bytes_since_trim.fetch_add(size, Ordering::Relaxed) + size > self.limit / 4 {
            self.trim();
        }
    }
}

impl ImageCache for Cache {
    fn get(&self, key: &[u8; 32]) -> Option<CachedImage> {
        let ((codec_name, psnr), mut files): ((String, _), _) = self.load(self.key(&[b"image", key]))?;
        let codec = Codec::ALL.into_iter().find(|codec| codec.name() == codec_name)?;
        Some(CachedImage { file: files.pop(), codec, psnr })
    }

    fn put(&self, key: &[u8; 32], CachedImage { file, codec, psnr }: &CachedImage) {
        self.store(self.key(&[b"image", key]), &(codec.name(), psnr), file.as_deref().as_slice());
    }
}
