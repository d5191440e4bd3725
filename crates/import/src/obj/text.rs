//! The lines, words and numbers of OBJ and MTL files.

use std::borrow::Cow;

/// Splits text into lines, which may end in LF, CR LF or CR.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).or((!rest.is_empty()).then_some(rest.len()))?;
        let (line, after) = rest.split_at(end);
        rest = after.strip_prefix("\r\n").or(after.get(1..)).unwrap_or_default();
        Some(line)
    })
}

/// Joins each line that ends in a backslash to the next. Empty lines after it keep the line numbers true.
pub(super) fn join_continued_lines(text: &str) -> Cow<'_, str> {
    if !text.as_bytes().contains(&b'\\') {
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

/// Returns a name without its trailing comment. A `#` that starts a number or a hexadecimal colour belongs to the name.
pub(super) fn without_comment(name: &str) -> &str {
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
pub(super) fn excerpt(text: &str) -> String {
    text.chars().take(24).collect()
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
        found.values[found.count] = match word.parse() {
            Ok(value) => value,
            // This is how Microsoft's C library prints what is not finite.
            Err(_) if ["1.#IN", "1.#QNAN", "1.#SNAN", "nan("].iter().any(|mark| word.contains(mark)) => f64::NAN,
            Err(_) => {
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
    let digits = word.split('#').next().unwrap_or_default().trim_end_matches([',', ';', 'f', '\0', '\x1a']);
    if digits.contains(',') && digits.replace(',', ".").parse::<f64>().is_ok() {
        return Err(format!("{word:?} is not a number; export with a decimal point, not a comma"));
    }
    Ok(digits.parse().ok())
}
