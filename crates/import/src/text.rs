//! Text files, which are read in pieces of whole lines.

use encoding_rs::Encoding;
use gltfpack_document::importer::decode_text;
use gltfpack_document::{Result, Source};
use rayon::prelude::*;

use crate::pieces::PIECE_SIZE;

/// The end of a line is looked for in blocks of this many bytes. A format is recognized from the first block.
const BLOCK: u64 = 4 << 10;

/// A text file, in pieces that are UTF-8.
pub(crate) struct Text {
    pub(crate) pieces: Vec<Piece>,
    /// This is the encoding of the file, if that is not Unicode.
    pub(crate) legacy_encoding: Option<&'static Encoding>,
}

/// A piece holds whole lines. Its last line does not end in a backslash, which continues a line of an OBJ.
pub(crate) struct Piece(Source);

impl Text {
    /// Only a file that is not UTF-8 is ever in memory as a whole.
    pub(crate) fn open(source: &Source) -> Result<Self> {
        let pieces = split(source)?;
        if pieces.par_iter().all(|piece| piece.0.read_shared().is_ok_and(|bytes| str::from_utf8(&bytes).is_ok())) {
            return Ok(Self { pieces, legacy_encoding: None });
        }
        let bytes = source.read_shared()?;
        let (text, legacy_encoding) = decode_text(&bytes, None);
        Ok(Self { pieces: split(&text.into_owned().into_bytes().into())?, legacy_encoding })
    }
}

impl Piece {
    /// Calls `parse` with the text of the piece.
    pub(crate) fn read<T>(&self, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        parse(&encoding_rs::UTF_8.decode_with_bom_removal(&self.0.read_shared()?).0)
    }
}

fn split(source: &Source) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut start = 0;
    while start < source.size() {
        let end = next_line(source, start + PIECE_SIZE)?;
        pieces.extend(source.slice(start, end - start).map(Piece));
        start = end;
    }
    Ok(pieces)
}

/// Returns the offset of a line that starts after `offset` and continues no other, or else the size of the file.
fn next_line(source: &Source, offset: u64) -> Result<u64> {
    let mut last_visible = b'\\';
    let mut previous = 0;
    for start in (offset..source.size()).step_by(BLOCK as usize) {
        let Some(block) = source.slice(start, BLOCK.min(source.size() - start)) else { break };
        for (at, &byte) in (start..).zip(block.read()?.iter()) {
            if last_visible != b'\\' && (previous == b'\n' || previous == b'\r' && byte != b'\n') {
                return Ok(at);
            }
            last_visible = if byte.is_ascii_whitespace() { last_visible } else { byte };
            previous = byte;
        }
    }
    Ok(source.size())
}

/// Returns the first few kilobytes of a file as text.
pub(crate) fn start_of(source: &Source) -> Result<String> {
    Ok(decode_text(&source.read_prefix(BLOCK)?, Some(encoding_rs::WINDOWS_1252)).0.into_owned())
}

/// Splits text into lines, which may end in LF, CR LF or CR.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).or((!rest.is_empty()).then_some(rest.len()))?;
        let (line, after) = rest.split_at(end);
        rest = after.get(if let [b'\r', b'\n', ..] = after.as_bytes() { 2 } else { 1 }..).unwrap_or_default();
        Some(line)
    })
}

/// Returns a name without its trailing comment. A `#` that starts a number or a hexadecimal colour belongs to the name.
pub(crate) fn without_comment(name: &str) -> &str {
    let starts_comment = |&(at, _): &(usize, &str)| {
        let after = &name[at + 1..];
        let word = after.split(|letter: char| letter.is_ascii_whitespace()).next().unwrap_or_default();
        let is_number =
            word.starts_with(|first: char| first.is_ascii_digit()) || word.bytes().all(|byte| byte.is_ascii_hexdigit());
        word.is_empty() || at > 0 && !is_number
    };
    let follows_space = |&(at, _): &(usize, &str)| at == 0 || name.as_bytes()[at - 1].is_ascii_whitespace();
    let comment = name.match_indices('#').filter(follows_space).find(starts_comment);
    comment.map_or(name, |(at, _)| name[..at].trim_ascii_end())
}

/// Returns the start of a line, for a message.
pub(crate) fn excerpt(text: &str) -> String {
    text.chars().take(24).collect()
}

/// Returns whether a word is only the Ctrl-Z that old files end in, or the zeros that pad some.
pub(crate) fn is_padding(word: &str) -> bool {
    word.bytes().all(|byte| matches!(byte, 0 | 0x1a) || byte.is_ascii_whitespace())
}

/// Parses a number, or returns `None` for another word. A decimal comma is an error, since it may also separate numbers.
#[inline]
pub(crate) fn number(word: &str) -> Result<Option<f64>, String> {
    word.parse().map(Some).or_else(|_| unusual_number(word))
}

#[cold]
fn unusual_number(word: &str) -> Result<Option<f64>, String> {
    if word.trim_end_matches(',').contains(',') && word.replacen(',', ".", 1).parse::<f64>().is_ok() {
        return Err(format!("{word:?} is not a number; export with a decimal point, not a comma"));
    }
    // This is how Microsoft's C library prints what is not finite.
    Ok(["1.#IN", "1.#QNAN", "1.#SNAN", "nan("].iter().any(|mark| word.contains(mark)).then_some(f64::NAN))
}

/// Parses a word that has to be a number.
#[inline]
pub(crate) fn required_number(word: Option<&str>) -> Result<f64, String> {
    let word = word.ok_or("the line has too few numbers")?;
    number(word)?.ok_or_else(|| format!("{:?} is not a number", excerpt(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_end_with_a_whole_line_that_is_not_continued() {
        for line in ["v 1 2 3\n", "v 1 2 3\r\n", "v 1 2 3\r", "f 1 \\ \r\n 2 3\r\n"] {
            let whole = line.repeat(100_000);
            let text = Text::open(&whole.clone().into_bytes().into()).unwrap();
            let pieces =
                Vec::from_iter(text.pieces.iter().map(|piece| piece.read(|text| Ok(text.to_owned())).unwrap()));
            assert!(pieces.len() > 2 && pieces.iter().all(|piece| piece.len() % line.len() == 0), "{line:?}");
            assert!(pieces.concat() == whole);
        }
    }
}
