//! Shared, word-aligned bytes.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

/// One task hashes this many bytes of a large array.
const HASH_CHUNK: usize = 1 << 20;

/// This byte array is copied on write, and is aligned for any glTF component type.
#[derive(Clone, Default)]
pub struct Bytes {
    words: Arc<Vec<u32>>,
    len: usize,
}

impl Bytes {
    /// Creates an array of `len` zero bytes.
    pub fn zeroed(len: usize) -> Self {
        Self { words: Arc::new(vec![0; len.div_ceil(4)]), len }
    }

    /// Returns the bytes for writing, after copying them if they are shared.
    pub fn make_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(Arc::make_mut(&mut self.words).as_mut_slice())[..self.len]
    }

    /// Returns the address of the storage, which is equal for two arrays exactly when they share it.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.words) as usize
    }

    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.words) > 1
    }

    pub(crate) fn from_words(words: Vec<u32>) -> Self {
        Self { len: words.len() * 4, words: Arc::new(words) }
    }

    pub(crate) fn into_words(self) -> Vec<u32> {
        Arc::unwrap_or_clone(self.words)
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }
}

impl From<&[u8]> for Bytes {
    fn from(source: &[u8]) -> Self {
        let mut bytes = Self::zeroed(source.len());
        bytes.make_mut().copy_from_slice(source);
        bytes
    }
}

impl Eq for Bytes {}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address() || **self == **other
    }
}

impl Hash for Bytes {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Hashing the ends alone would collide for meshes that differ in a few vertices.
        match self.len {
            0..=HASH_CHUNK => xxh3_64(self).hash(state),
            _ => self.par_chunks(HASH_CHUNK).map(xxh3_64).collect::<Vec<_>>().hash(state),
        }
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.len)
    }
}
