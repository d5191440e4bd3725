//! Texts that wait in a temporary file, so that a batch of any length holds none of them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

#[derive(Default)]
pub(super) struct Spool(Option<File>);

impl Spool {
    pub(super) fn push(&mut self, text: &str) -> io::Result<Range<u64>> {
        let file = match &mut self.0 {
            Some(file) => file,
            empty => empty.insert(tempfile::tempfile()?),
        };
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(text.as_bytes()).map(|()| start..start + text.len() as u64)
    }

    pub(super) fn copy(&self, piece: &Range<u64>, to: &mut dyn Write) -> io::Result<()> {
        let Some(mut file) = self.0.as_ref() else { return Ok(()) };
        file.seek(SeekFrom::Start(piece.start))?;
        io::copy(&mut file.take(piece.end - piece.start), to).map(drop)
    }
}
