//! Where bytes come from.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::Bytes;

/// Files up to this size are read at once, which is cheaper than a system call for each accessor.
const SMALL_FILE: u64 = 8 << 20;
/// The share of a large read that one task does.
const READ_CHUNK: usize = 4 << 20;
/// What a model may name outside its own folder.
const SHAREABLE: [&str; 12] =
    ["bin", "gif", "png", "jpg", "jpeg", "webp", "ktx2", "avif", "dds", "tga", "bmp", "basis"];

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
    Memory(Vec<u8>),
    File(File),
}

impl Source {
    /// Opens a regular file. Anything else is refused, since a pipe or a device could block or never end.
    pub fn open(path: &Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other(if metadata.is_dir() {
                "is a folder"
            } else {
                "is not a regular file; a pipe can be read with -i -"
            }));
        }
        let mut file = File::open(path)?;
        if metadata.len() > SMALL_FILE {
            return Ok(Self { backing: Arc::new(Backing::File(file)), range: 0..metadata.len() });
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(bytes.into())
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
        if let Backing::Memory(all) = &*self.backing {
            visit(&all[self.range.start as usize..self.range.end as usize]);
            return Ok(());
        }
        for start in self.range.clone().step_by(READ_CHUNK) {
            let range = start..self.range.end.min(start + READ_CHUNK as u64);
            visit(&Self { backing: self.backing.clone(), range }.read()?);
        }
        Ok(())
    }

    /// Reads all of it.
    pub fn read(&self) -> io::Result<Bytes> {
        let mut bytes = Bytes::zeroed(usize::try_from(self.size()).map_err(io::Error::other)?);
        match &*self.backing {
            Backing::Memory(all) => {
                bytes.make_mut().copy_from_slice(&all[self.range.start as usize..self.range.end as usize]);
            }
            Backing::File(file) => {
                let chunks = bytes.make_mut().par_chunks_mut(READ_CHUNK).enumerate();
                chunks.try_for_each(|(index, chunk)| {
                    read_at(file, chunk, self.range.start + (index * READ_CHUNK) as u64)
                })?;
            }
        }
        Ok(bytes)
    }
}

impl From<Vec<u8>> for Source {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len() as u64, backing: Arc::new(Backing::Memory(bytes)) }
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
    fn open(&self, path: &str) -> io::Result<Source>;
}

impl<F: Fn(&str) -> io::Result<Source> + Sync> Resolver for F {
    fn open(&self, path: &str) -> io::Result<Source> {
        self(path)
    }
}

/// Resolves paths against a folder. Outside it, only images and `.bin` files are read.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    /// Where the model really is, if it is a link. Content-addressed caches keep all files there, without extensions.
    real_path: Option<PathBuf>,
}

impl Folder {
    /// The folder that holds `file`.
    pub fn beside(file: &Path) -> Self {
        let parent = file.parent().filter(|parent| !parent.as_os_str().is_empty());
        let real_path = file.canonicalize().ok().and_then(|real| Some(real.parent()?.to_owned()));
        Self { path: parent.unwrap_or(Path::new(".")).to_owned(), real_path }
    }
}

impl Resolver for Folder {
    fn open(&self, path: &str) -> io::Result<Source> {
        let real = self.path.join(path).canonicalize()?;
        let shareable =
            real.extension().is_some_and(|found| SHAREABLE.iter().any(|known| found.eq_ignore_ascii_case(known)));
        if !shareable && real.parent() != self.real_path.as_deref() && !real.starts_with(self.path.canonicalize()?) {
            return Err(io::Error::other("outside the model's folder, only images and .bin files are read"));
        }
        Source::open(&real)
    }
}
