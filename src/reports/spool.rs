//! Keeps the parts of the report files in a temporary file, so that a long batch does not hold them in memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

/// The file is created when the first text is stored.
#[derive(Default)]
pub(super) struct Spool(Option<File>);

/// The byte range of one text in a [`Spool`].
#[derive(Default)]
pub(super) struct Fragment {
    offset: u64,
    length: u64,
}

impl Spool {
    pub(super) fn push(&mut self, text: &str) -> io::Result<Fragment> {
        let file = match &mut self.0 {
            Some(file) => file,
            empty => empty.insert(tempfile::tempfile()?),
        };
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(text.as_bytes())?;
        Ok(Fragment { offset, length: text.len() as u64 })
    }

    pub(super) fn copy(&self, fragment: &Fragment, out: &mut dyn Write) -> io::Result<()> {
        let Some(mut file) = self.0.as_ref() else { return Ok(()) };
        file.seek(SeekFrom::Start(fragment.offset))?;
        io::copy(&mut file.take(fragment.length), out).map(drop)
    }
}
