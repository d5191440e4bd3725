//! Opens a file on disk as a [`Source`].

use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Weak};

use crate::Bytes;
use crate::read::source::{Backing, ReadAt, Source};

/// Files up to this many bytes are read at once, so that a model with thousands of files does not keep them all open.
///
/// In WebAssembly each read is a message to another thread, so that many small ones would take longer than the run.
const SMALL_FILE: u64 = if cfg!(target_family = "wasm") { 256 << 20 } else { 8 << 20 };

impl Source {
    /// Opens a regular file. Anything else is an error, since a pipe or a device could block or never end.
    ///
    /// A large file is read in chunks and not mapped, because a mapped file that shrinks would kill the process.
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening a device can have side effects, so the type is checked first. It is checked again afterwards, since
        // the file may be replaced by a pipe in between.
        regular_file_size(&path.metadata()?)?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
        let file = options.read(true).open(path)?;
        let size = regular_file_size(&file.metadata()?)?;
        if size > SMALL_FILE {
            return Ok(Self::on_demand(file, size));
        }
        // Only the stated size is read: the files in `/proc` claim to be empty, and some of them never end.
        let mut bytes = Bytes::zeroed(size as usize);
        file.read_exact_at(bytes.make_mut(), 0)?;
        Ok(bytes.into())
    }
}

fn regular_file_size(metadata: &Metadata) -> io::Result<u64> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(metadata.len()),
        kind if kind.is_dir() => Err(io::Error::other("is a folder")),
        _ => Err(io::Error::other("is not a regular file; a pipe can be read with -i -")),
    }
}

impl ReadAt for File {
    #[cfg(unix)]
    fn read_exact_at(&self, destination: &mut [u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, destination, offset)
    }

    /// The positioned reads of WASI are not stable, so threads take turns at the one position that a file has.
    #[cfg(not(any(unix, windows)))]
    fn read_exact_at(mut self: &Self, destination: &mut [u8], offset: u64) -> io::Result<()> {
        static POSITION: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = POSITION.lock();
        io::Seek::seek(&mut self, io::SeekFrom::Start(offset))?;
        io::Read::read_exact(&mut self, destination)
    }

    #[cfg(windows)]
    fn read_exact_at(&self, mut destination: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !destination.is_empty() {
            let count = std::os::windows::fs::FileExt::seek_read(self, destination, offset)?;
            if count == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            destination = &mut destination[count..];
            offset += count as u64;
        }
        Ok(())
    }
}

/// A reference to a [`Source`] that does not keep the file open or in memory.
#[derive(Debug, Default)]
pub(super) struct WeakSource {
    backing: Weak<Backing>,
    range: Range<u64>,
}

impl WeakSource {
    pub(super) fn upgrade(&self) -> Option<Source> {
        Some(Source { backing: self.backing.upgrade()?, range: self.range.clone() })
    }

    /// Returns the source that this refers to. If that has been dropped, `source` replaces it.
    pub(super) fn upgrade_or_replace(&mut self, source: Source) -> Source {
        self.upgrade().unwrap_or_else(|| {
            *self = Self { backing: Arc::downgrade(&source.backing), range: source.range.clone() };
            source
        })
    }
}
