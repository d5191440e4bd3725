//! The words and numbers of OBJ and MTL files.

use std::borrow::Cow;

use crate::text::{self, lines};

/// Joins each line that ends in a backslash to the next. Empty lines after it keep the line numbers true.
pub(super) fn join_continued_lines(text: &str) -> Cow<'_, str> {
    if memchr::memchr(b'\\', text.as_bytes()).is_none() {
        return text.into();
    }
    let mut joined = String::with_capacity(text.len());
    let mut pending_newlines = 0;
    for line in lines(text) {
        // A comment may end in a Windows folder.
        let start = line.trim_ascii_end().strip_suffix('\\').filter(|_| !line.contains('#'));
        joined.extend([start.unwrap_or(line), " "]);
        pending_newlines += 1;
        if start.is_none() {
            joined.extend(std::iter::repeat_n('\n', std::mem::take(&mut pending_newlines)));
        }
    }
    joined.into()
}

/// Returns the first word of a line and the rest, both trimmed.
#[inline]
pub(super) fn split_keyword(line: &str) -> (&str, &str) {
    // Files that were joined have a byte order mark in the middle.
    let line = line.strip_prefix('\u{feff}').unwrap_or(line).trim_ascii();
    let (keyword, rest) = line.split_at(line.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(line.len()));
    (keyword, rest.trim_ascii_start())
}

/// Iterates over the words before any comment. Names cannot be read this way, since 3ds Max writes `Material #25`.
pub(super) fn words(arguments: &str) -> impl Iterator<Item = &str> {
    arguments.split_ascii_whitespace().take_while(|word| !word.starts_with('#'))
}

/// These are the numbers at the start of a statement's arguments.
pub(super) struct Numbers<'a, const N: usize> {
    /// Absent values are zero.
    pub(super) values: [f64; N],
    pub(super) count: usize,
    /// This is the first word that is not purely a number, if it comes before the `N`th number or a comment.
    pub(super) stray: Option<&'a str>,
}

/// Reads up to `N` numbers. A decimal comma is an error, since the digits after it would be lost.
pub(super) fn numbers<const N: usize>(arguments: &str) -> Result<Numbers<'_, N>, String> {
    let mut found = Numbers { values: [0.0; N], count: 0, stray: None };
    for word in words(arguments).take(N) {
        let mut is_last = false;
        found.values[found.count] = match text::number(word)? {
            Some(value) => value,
            None => {
                found.stray.get_or_insert(word);
                is_last = word.contains('#');
                let Some(value) = leading_number(word)? else { break };
                value
            }
        };
        found.count += 1;
        if is_last {
            break;
        }
    }
    Ok(found)
}

/// Parses the number before a comment or a separator, as in `1.5#top` or `1.5,`.
fn leading_number(word: &str) -> Result<Option<f64>, String> {
    text::number(word.split('#').next().unwrap_or_default().trim_end_matches([',', ';', 'f', '\0', '\x1a']))
}
