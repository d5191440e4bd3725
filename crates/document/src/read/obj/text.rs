//! The lines, words and numbers of OBJ and MTL files.

use std::borrow::Cow;

/// Lines that end in LF, CR LF or CR, without their endings.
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
    let (mut joined, mut owed) = (String::with_capacity(text.len()), 0);
    for line in lines(text) {
        // A comment may end in a Windows folder.
        let start = line.trim_ascii_end().strip_suffix('\\').filter(|_| !line.trim_ascii_start().starts_with('#'));
        joined.extend([start.unwrap_or(line), " "]);
        owed += 1;
        if start.is_none() {
            joined.extend(std::iter::repeat_n('\n', std::mem::take(&mut owed)));
        }
    }
    joined.into()
}

/// The first word of a line and the rest, both trimmed.
pub(super) fn split_keyword(line: &str) -> (&str, &str) {
    let line = line.trim_ascii();
    let (keyword, rest) = line.split_at(line.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(line.len()));
    (keyword, rest.trim_ascii_start())
}

/// The words before any comment. Names cannot be read this way: 3ds Max writes `Material #25`.
pub(super) fn words(arguments: &str) -> impl Iterator<Item = &str> {
    arguments.split_ascii_whitespace().take_while(|word| !word.starts_with('#'))
}

/// Up to `N` numbers, of which there must be `least`. Those that are absent are zero. Also returns their count.
pub(super) fn numbers<const N: usize>(arguments: &str, least: usize) -> Result<([f64; N], usize), String> {
    let (mut values, mut count) = ([0.0; N], 0);
    for (value, word) in values.iter_mut().zip(words(arguments)) {
        *value = word.parse().or_else(|_| explain(word))?;
        count += 1;
    }
    if count >= least { Ok((values, count)) } else { Err(format!("expected {least} numbers, but found {count}")) }
}

fn explain(word: &str) -> Result<f64, String> {
    // How Microsoft's C library prints what is not finite.
    if word.contains("1.#") || word.contains("nan(") {
        return Ok(f64::NAN);
    }
    let has_comma = word.replace(',', ".").parse::<f64>().is_ok();
    Err(format!(
        "{word:?} is not a number{}",
        if has_comma { "; export with a decimal point, not a comma" } else { "" }
    ))
}
