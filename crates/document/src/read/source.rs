//! The bytes of input files, and the interface that finds the files which a model references.

use std::fmt::Debug;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::Bytes;

/// One task of a large read reads this many bytes.
const READ_CHUNK: usize = 4 << 20;

/// A Git LFS pointer file starts with these bytes.
pub const GIT_LFS_SIGNATURE: &[u8] = b"version https://git-lfs";

/// A source is an input file, or a byte range of one. A clone shares the storage.
///
/// The bytes are either in memory or read on demand through [`ReadAt`].
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) backing: Arc<Backing>,
    pub(crate) range: Range<u64>,
}

/// This trait is for storage that several threads can read at any offset, such as an open file.
pub trait ReadAt: Debug + Send + Sync {
    /// Fills `destination` with the bytes that start at `offset`.
    fn read_exact_at(&self, destination: &mut [u8], offset: u64) -> io::Result<()>;
}

#[derive(Debug)]
pub(crate) enum Backing {
    /// These bytes are aligned, so a reader can share them without a copy.
    Aligned(Bytes),
    Unaligned(Vec<u8>),
    OnDemand(Box<dyn ReadAt>),
}

/// A key identifies a [`Source`] for as long as the source is alive. Clones have equal keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceKey {
    address: usize,
    pub(crate) size: u64,
}

impl Source {
    /// Creates a source of `size` bytes that are read from `storage` when they are needed.
    pub fn on_demand(storage: impl ReadAt + 'static, size: u64) -> Self {
        Self { backing: Arc::new(Backing::OnDemand(Box::new(storage))), range: 0..size }
    }

    /// Returns a key that tells whether two paths led to the same open file.
    ///
    /// The key may be reused once the source is dropped, so keep the source for as long as the key.
    pub fn key(&self) -> SourceKey {
        SourceKey { address: Arc::as_ptr(&self.backing).addr(), size: self.size() }
    }

    /// Returns the size of the source in bytes.
    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// Returns a byte range of the source, or `None` if the range is out of bounds.
    pub fn slice(&self, offset: u64, len: u64) -> Option<Self> {
        let start = self.range.start.checked_add(offset)?;
        let range = start..start.checked_add(len)?;
        (range.end <= self.range.end).then(|| self.with_range(range))
    }

    fn with_range(&self, range: Range<u64>) -> Self {
        Self { backing: self.backing.clone(), range }
    }

    fn memory_range(&self) -> Range<usize> {
        self.range.start as usize..self.range.end as usize
    }

    /// Calls `visit` with consecutive chunks of the source, so that a large file is never in memory as a whole.
    pub fn scan(&self, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
        match &*self.backing {
            Backing::Aligned(bytes) => visit(&bytes[self.memory_range()]),
            Backing::Unaligned(bytes) => visit(&bytes[self.memory_range()]),
            Backing::OnDemand(_) => {
                for start in self.range.clone().step_by(READ_CHUNK) {
                    visit(&self.with_range(start..self.range.end.min(start + READ_CHUNK as u64)).read()?);
                }
            }
        }
        Ok(())
    }

    /// Reads the first `len` bytes, or the whole source if it is shorter.
    pub fn read_prefix(&self, len: u64) -> io::Result<Bytes> {
        self.with_range(self.range.start..self.range.start + len.min(self.size())).read()
    }

    /// Reads the whole source, and avoids the copy if it is a whole file in aligned memory.
    ///
    /// Do not make a [`Stream`](crate::Stream) of the result: streams that share their bytes are assumed to have the
    /// same format.
    pub fn read_shared(&self) -> io::Result<Bytes> {
        match &*self.backing {
            Backing::Aligned(bytes) if self.size() == bytes.len() as u64 => Ok(bytes.clone()),
            _ => self.read(),
        }
    }

    /// Reads the whole source into new memory.
    pub fn read(&self) -> io::Result<Bytes> {
        match &*self.backing {
            Backing::Aligned(bytes) => Ok(bytes[self.memory_range()].into()),
            Backing::Unaligned(bytes) => Ok(bytes[self.memory_range()].into()),
            Backing::OnDemand(storage) => {
                let mut bytes = Bytes::zeroed(usize::try_from(self.size()).map_err(io::Error::other)?);
                bytes.make_mut().par_chunks_mut(READ_CHUNK).enumerate().try_for_each(|(index, chunk)| {
                    storage.read_exact_at(chunk, self.range.start + (index * READ_CHUNK) as u64)
                })?;
                Ok(bytes)
            }
        }
    }
}

impl From<Vec<u8>> for Source {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len() as u64, backing: Arc::new(Backing::Unaligned(bytes)) }
    }
}

impl From<Bytes> for Source {
    fn from(bytes: Bytes) -> Self {
        Self { range: 0..bytes.len() as u64, backing: Arc::new(Backing::Aligned(bytes)) }
    }
}

/// A resolver opens the files that a model references, such as buffers and images. Any closure with the signature of
/// [`Resolver::open`] is a resolver.
pub trait Resolver: Sync {
    /// Opens `path`, which is percent-decoded, uses `/` as its separator, and is usually relative to the model.
    ///
    /// An error of the kind [`PermissionDenied`](io::ErrorKind::PermissionDenied) always fails the model, whereas a
    /// missing file may only cause a warning.
    fn open(&self, path: &str) -> io::Result<Source>;
}

impl<F: Fn(&str) -> io::Result<Source> + Sync> Resolver for F {
    fn open(&self, path: &str) -> io::Result<Source> {
        self(path)
    }
}

/// Opens a file that a model references, and fails with advice if it is only a Git LFS pointer.
pub fn open_referenced(resolver: &dyn Resolver, path: &str) -> io::Result<Source> {
    let source = resolver.open(path)?;
    if *source.read_prefix(GIT_LFS_SIGNATURE.len() as u64)? == *GIT_LFS_SIGNATURE {
        return Err(io::Error::other("it is a Git LFS pointer; run `git lfs pull`"));
    }
    Ok(source)
}
