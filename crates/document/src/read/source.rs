//! Where bytes come from.

use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Weak};

use rayon::prelude::*;

use crate::Bytes;

/// Files up to this size are read at once, so that a model of thousands does not keep them all open.
const SMALL_FILE: u64 = 8 << 20;
/// The share of a large read that one task does.
const READ_CHUNK: usize = 4 << 20;

/// A file, or part of one, that is read in pieces.
///
/// Files are not mapped: a mapped file that shrinks would kill the process.
#[derive(Clone, Debug)]
pub struct Source {
    backing: Arc<Backing>,
    range: Range<u64>,
}

#[derive(Debug)]
enum Backing {
    /// A small file.
    Loaded(Bytes),
    Given(Vec<u8>),
    File(File),
}

impl Backing {
    fn content(&self) -> Result<&[u8], &File> {
        match self {
            Self::Loaded(bytes) => Ok(bytes),
            Self::Given(bytes) => Ok(bytes),
            Self::File(file) => Err(file),
        }
    }
}

impl Source {
    /// Opens a regular file. Anything else is refused, since a pipe or a device could block or never end.
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening a device can have effects, so it is not tried. The file may become a pipe in between, too.
        regular_size(&path.metadata()?)?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
        let file = options.read(true).open(path)?;
        let size = regular_size(&file.metadata()?)?;
        if size > SMALL_FILE {
            return Ok(Self { backing: Arc::new(Backing::File(file)), range: 0..size });
        }
        // The files in `/proc` claim to be empty, and some of them never end.
        let mut bytes = Bytes::zeroed(size as usize);
        read_at(&file, bytes.make_mut(), 0)?;
        Ok(bytes.into())
    }

    /// A number that is the same for all parts of one open file, and the size of this part.
    pub(crate) fn file(&self) -> (usize, u64) {
        (Arc::as_ptr(&self.backing).addr(), self.size())
    }

    /// In bytes.
    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// A part of the source, if it lies inside.
    pub(crate) fn slice(&self, offset: u64, len: u64) -> Option<Self> {
        let start = self.range.start.checked_add(offset)?;
        let range = start..start.checked_add(len)?;
        (range.end <= self.range.end).then(|| Self { backing: self.backing.clone(), range })
    }

    /// Shows all of it to `visit`, piece by piece and in order.
    pub fn scan(&self, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
        if let Ok(all) = self.backing.content() {
            visit(&all[self.range.start as usize..self.range.end as usize]);
            return Ok(());
        }
        for start in self.range.clone().step_by(READ_CHUNK) {
            let range = start..self.range.end.min(start + READ_CHUNK as u64);
            visit(&Self { backing: self.backing.clone(), range }.read()?);
        }
        Ok(())
    }

    /// [`Source::read`] without a copy, if this is a whole small file. Not for streams: two that share their bytes are
    /// taken to have one format.
    pub(super) fn read_shared(&self) -> io::Result<Bytes> {
        match &*self.backing {
            Backing::Loaded(all) if self.size() == all.len() as u64 => Ok(all.clone()),
            _ => self.read(),
        }
    }

    /// Reads all of it.
    pub fn read(&self) -> io::Result<Bytes> {
        let mut bytes = Bytes::zeroed(usize::try_from(self.size()).map_err(io::Error::other)?);
        match self.backing.content() {
            Ok(all) => {
                bytes.make_mut().copy_from_slice(&all[self.range.start as usize..self.range.end as usize]);
            }
            Err(file) => {
                let chunks = bytes.make_mut().par_chunks_mut(READ_CHUNK).enumerate();
                chunks.try_for_each(|(index, chunk)| {
                    read_at(file, chunk, self.range.start + (index * READ_CHUNK) as u64)
                })?;
            }
        }
        Ok(bytes)
    }
}

fn regular_size(metadata: &Metadata) -> io::Result<u64> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(metadata.len()),
        kind if kind.is_dir() => Err(io::Error::other("is a folder")),
        _ => Err(io::Error::other("is not a regular file; a pipe can be read with -i -")),
    }
}

/// A [`Source`], for as long as someone else holds it.
#[derive(Debug, Default)]
pub(super) struct SharedSource(Weak<Backing>, Range<u64>);

impl SharedSource {
    pub(super) fn get(&self) -> Option<Source> {
        Some(Source { backing: self.0.upgrade()?, range: self.1.clone() })
    }

    pub(super) fn get_or_keep(&mut self, source: Source) -> Source {
        self.get().unwrap_or_else(|| {
            *self = Self(Arc::downgrade(&source.backing), source.range.clone());
            source
        })
    }
}

impl From<Vec<u8>> for Source {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len() as u64, backing: Arc::new(Backing::Given(bytes)) }
    }
}

impl From<Bytes> for Source {
    fn from(bytes: Bytes) -> Self {
        Self { range: 0..bytes.len() as u64, backing: Arc::new(Backing::Loaded(bytes)) }
    }
}

#[cfg(unix)]
fn read_at(file: &File, destination: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, destination, offset)
}

#[cfg(windows)]
fn read_at(file: &File, mut destination: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !destination.is_empty() {
        match std::os::windows::fs::FileExt::seek_read(file, destination, offset)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => (destination, offset) = (&mut destination[count..], offset + count as u64),
        }
    }
    Ok(())
}

/// Finds the files that a model names.
pub trait Resolver: Sync {
    /// Opens `path`, which is unescaped, uses `/` and is usually relative to the model.
    ///
    /// An error of the kind [`PermissionDenied`](io::ErrorKind::PermissionDenied) is a refusal. It fails the model,
    /// where a missing file may only be a warning.
    fn open(&self, path: &str) -> io::Result<Source>;
}

impl<F: Fn(&str) -> io::Result<Source> + Sync> Resolver for F {
    fn open(&self, path: &str) -> io::Result<Source> {
        self(path)
    }
}
